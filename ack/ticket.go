package ack

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluice/sluice/reactive"
)

// ErrLateCopy ends a source when an envelope is derived from a record whose
// other copies have all finished, as the record may be committed by then.
var ErrLateCopy = errors.New("ack: a record was used again after its last copy had finished; make all copies first, with ack.Split")

// A Ticket is the right to finish one copy of a record. Its methods are safe
// from any goroutine. The zero Ticket belongs to no record, and acks nothing.
type Ticket struct {
	cell *cell
	turn uint32
}

// An Envelope is a value, with the ticket of the record that it came from.
type Envelope[T any] struct {
	Value T
	Ticket
}

// With returns an envelope of value that takes over e's ticket, after which
// acking e does nothing. Each further call on e adds a copy that must be acked too.
func (e Envelope[T]) With[R any](value R) Envelope[R] {
	e.Branch()
	return Envelope[R]{value, e.Ticket}
}

// Ack says that this copy of the record is finished. A second Ack does nothing,
// and neither does one that comes after the partition has been lost.
func (t Ticket) Ack() {
	if t.cell != nil && t.cell.spend(t.turn, acked) {
		t.cell.entry.claim.changed()
	}
}

// All acks each of batch, and wakes the source once per run of one partition.
func All[E interface{ ticket() Ticket }](batch []E) {
	var last *Claim
	for i := range batch {
		t := batch[i].ticket()
		if t.cell == nil || !t.cell.spend(t.turn, acked) {
			continue
		}
		if claim := t.cell.entry.claim; claim != last {
			last.changed()
			last = claim
		}
	}
	last.changed()
}

func (t Ticket) ticket() Ticket { return t }

func (t *Ticket) address() *Ticket { return t }

// TicketOf returns a function that finds the ticket in a T, or nil if T is not
// an [Envelope] or another struct that embeds a [Ticket].
func TicketOf[T any]() func(*T) *Ticket {
	type carrier interface{ address() *Ticket }
	if _, ok := any((*T)(nil)).(carrier); !ok {
		return nil
	}
	return func(item *T) *Ticket { return any(item).(carrier).address() }
}

// Origin returns the record that the ticket belongs to, or nil.
func (t Ticket) Origin() *Record {
	if t.cell == nil {
		return nil
	}
	return t.cell.entry.record
}

// Claim returns the claim under which the record was read, or nil.
func (t Ticket) Claim() *Claim {
	if t.cell == nil {
		return nil
	}
	return t.cell.entry.claim
}

// SameRecord reports whether both tickets are for copies of one record.
func (t Ticket) SameRecord(other Ticket) bool {
	return t.cell != nil && other.cell != nil && t.cell.entry == other.cell.entry
}

// Fenced reports whether the record's claim has ended. The partition's next
// owner reads the record again, so work on it is best dropped.
func (t Ticket) Fenced() bool { return t.cell != nil && t.cell.entry.claim.Fenced() }

// Blame returns cause as a [*RecordError] that names the record.
func (t Ticket) Blame(cause error) error {
	if t.cell == nil || cause == nil {
		return cause
	}
	return t.cell.entry.blame(cause)
}

// Reject gives the record up as bad. It waits for the source's dead-letter
// handler, acks, and returns nil. If there is no handler, or it fails, the
// record stays unfinished and Reject returns a [*RecordError] to stop with.
func (t Ticket) Reject(cause error) error {
	if t.cell == nil {
		return cause
	}
	e := t.cell.entry
	handler := e.claim.ledger.DeadLetter
	if handler == nil {
		return e.blame(cause)
	}
	if e.state.Load()&rejected == 0 && !t.Fenced() {
		done := t.Working()
		err := reactive.Try(func() error { return handler(e.claim.ctx, e.record, cause) })
		done()
		if err != nil && !t.Fenced() {
			return e.blame(fmt.Errorf("%w; dead-lettering it failed too: %w", cause, err))
		}
		e.state.Or(rejected)
	}
	t.Ack()
	return nil
}

// Working tells the source that acks are on their way, until the result is
// called, once. Meanwhile the source takes no record for forgotten. A writer
// calls it around each write and its retries, on any ticket of the batch.
func (t Ticket) Working() (done func()) {
	if t.cell == nil {
		return func() {}
	}
	ledger := t.cell.entry.claim.ledger
	ledger.working.Add(1)
	return ledger.rest
}

// Context returns a context that ends when the record's claim is fenced.
func (t Ticket) Context() context.Context {
	if t.cell == nil {
		return context.Background()
	}
	return t.cell.entry.claim.ctx
}

// Discarded implements [reactive.Discardable]. A drop on purpose finishes this
// copy. Any other keeps the record from being committed.
func (t Ticket) Discarded(reason reactive.Reason) {
	if t.cell == nil {
		return
	}
	e := t.cell.entry
	if !reason.OnPurpose() {
		state := t.cell.state.Load()
		if uint32(state>>turnShift) == t.turn && state&acked != 0 || e.state.Load()&openMask == 0 {
			return // it had finished before
		}
		e.state.Or(abandoned)
	}
	t.cell.spend(t.turn, dropped)
	e.claim.changed()
}

// Hold implements [reactive.Branching]: the record is not done before Release.
func (t Ticket) Hold() {
	if t.cell != nil {
		t.cell.entry.count(1)
	}
}

// Release ends one Hold.
func (t Ticket) Release() {
	if t.cell != nil && t.cell.entry.count(-1) {
		t.cell.entry.claim.changed()
	}
}

// Branch implements [reactive.Branching]. It makes t a ticket that no other
// copy shares: the successor of the old one, or one more if that is gone. An
// acked ticket stays as it is.
func (t *Ticket) Branch() {
	c := t.cell
	if c == nil {
		return
	}
	state := c.state.Load()
	for ; isGood(state, t.turn); state = c.state.Load() {
		if c.state.CompareAndSwap(state, state+1<<turnShift) {
			t.turn++
			return
		}
	}
	switch e := c.entry; {
	case uint32(state>>turnShift) == t.turn && state&acked != 0:
	case e.count(1):
		*t = Ticket{cell: &cell{entry: e}}
	case !e.claim.Fenced():
		e.state.Or(abandoned)
		e.claim.ledger.Fail(e.blame(ErrLateCopy))
	}
}

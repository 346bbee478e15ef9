package ack

import (
	"errors"

	"github.com/sluice/sluice/reactive"
)

var (
	errTwoWriters = errors.New("ack: exactly-once delivery needs one writer per partition, and a second one got this record")
	errUsedUp     = errors.New("ack: the record reached an exactly-once writer after it was acked or written")
)

// An Order puts envelopes back in offset order for the one writer that stores
// their partitions exactly once. It releases a record, with all its copies in a
// row, once each earlier one is released, filtered or dead-lettered. Envelopes
// of other sources pass straight through. It is not safe for concurrent use.
//
// The source's window bounds what is parked here. The writer must not count
// parked envelopes against its demand, or the one they wait for may never come.
type Order[T any] struct {
	bell   *Bell
	lanes  map[*Claim]*lane[T]
	last   *lane[T]
	parked int
}

type lane[T any] struct {
	claim  *Claim
	next   int64 // index of the first record that is not released
	parked map[int64][]Envelope[T]
}

// NewOrder returns an empty Order.
func NewOrder[T any]() *Order[T] {
	return &Order[T]{bell: NewBell(), lanes: map[*Claim]*lane[T]{}}
}

// Add takes e and appends to out all that this releases. Released envelopes
// have new tickets, and those are the ones to ack. An envelope of a fenced
// claim is dropped. After an error, e is the caller's to discard.
func (o *Order[T]) Add(out []Envelope[T], e Envelope[T]) ([]Envelope[T], error) {
	claim := e.Claim()
	if claim.Store() == nil {
		return append(out, e), nil
	}
	if claim.Fenced() {
		return out, nil
	}
	l := o.laneOf(claim)
	if l == nil {
		return out, e.Blame(errTwoWriters)
	}
	e.Branch() // so that the same ticket, sent twice, counts twice
	entry := e.cell.entry
	if entry.index < l.next || !isGood(e.cell.state.Load(), e.turn) {
		return out, e.Blame(errUsedUp)
	}
	if len(l.parked) == 0 && entry.state.Load()&(openMask|abandoned) == 1 {
		if entry.index > l.next {
			out = o.release(out, l) // passes filtered records
		}
		if entry.index == l.next {
			l.next++
			return append(out, e), nil
		}
	}
	l.parked[entry.index] = append(l.parked[entry.index], e)
	o.parked++
	o.bell.Arm()
	return o.release(out, l), nil
}

func (o *Order[T]) laneOf(claim *Claim) *lane[T] {
	if o.last != nil && o.last.claim == claim {
		return o.last
	}
	l := o.lanes[claim]
	if l == nil {
		if !claim.writer.CompareAndSwap(nil, o.bell) {
			return nil
		}
		o.dropFenced()
		l = &lane[T]{claim: claim, parked: map[int64][]Envelope[T]{}}
		o.lanes[claim] = l
	}
	o.last = l
	return l
}

// release passes each record whose outstanding tickets are all parked here.
func (o *Order[T]) release(out []Envelope[T], l *lane[T]) []Envelope[T] {
	c := l.claim
	c.mu.Lock()
	defer c.mu.Unlock()
	l.next = max(l.next, c.head)
	for e := range c.between(l.next, c.issued) {
		copies := l.parked[e.index]
		if e.state.Load()&(openMask|abandoned) != uint64(len(copies)) {
			break
		}
		out = append(out, copies...)
		o.parked -= len(copies)
		delete(l.parked, e.index)
		l.next++
	}
	return out
}

func (o *Order[T]) dropFenced() {
	for claim, l := range o.lanes {
		if claim.Fenced() {
			for _, copies := range l.parked {
				o.parked -= len(copies)
			}
			delete(o.lanes, claim)
			o.last = nil
		}
	}
}

// Wake returns the channel, always the same, that receives when Ready may have
// something new.
func (o *Order[T]) Wake() <-chan struct{} { return o.bell.rung }

// Ready appends to out what was released by records that finished elsewhere,
// and drops what is parked for fenced claims.
func (o *Order[T]) Ready(out []Envelope[T]) []Envelope[T] {
	if o.parked == 0 {
		return out
	}
	o.bell.Arm()
	o.dropFenced()
	for _, l := range o.lanes {
		if len(l.parked) > 0 {
			out = o.release(out, l)
		}
	}
	return out
}

// Parked returns how many envelopes wait for an earlier record. After the
// stream has completed it falls to zero, as the source fences what it gives up.
func (o *Order[T]) Parked() int { return o.parked }

// Discard gives up all that is parked, when the writer stops early.
func (o *Order[T]) Discard(reason reactive.Reason) {
	for _, l := range o.lanes {
		for _, copies := range l.parked {
			for _, e := range copies {
				e.Discarded(reason)
			}
		}
		clear(l.parked)
	}
	o.parked = 0
}

package ack

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// NoOffset is the offset of a partition that a store does not know.
const NoOffset = -1

// ErrMoved is a lost compare-and-set: somebody else has moved the stored offset.
var ErrMoved = errors.New("ack: the stored offset was moved by another writer")

// An OffsetStore keeps offsets beside the data, where one transaction can
// change both. It is keyed by group, topic and partition, and is safe from many
// goroutines. Its methods retry through an outage until their context ends, so
// any other error than [ErrMoved] is final.
type OffsetStore interface {
	// Load returns the next offset to read, or NoOffset, and the topic id that
	// was stored with it.
	Load(ctx context.Context, p Partition) (next int64, topicID string, err error)
	// Advance moves the offset where no data goes with it: at the start, from
	// NoOffset, and past records that leave no row. It succeeds if the offset
	// was from or is already to, and else returns ErrMoved.
	Advance(ctx context.Context, p Partition, from, to int64) error
}

type storeKey struct{}

// WithStore returns a context whose sources take their offsets from store. A
// writer subscribes with it to turn on exactly-once delivery, and refuses a
// record whose [Claim.Store] is another.
func WithStore(ctx context.Context, store OffsetStore) context.Context {
	return context.WithValue(ctx, storeKey{}, store)
}

// StoreOf returns the store of the run that ctx belongs to, or nil.
func StoreOf(ctx context.Context) OffsetStore {
	store, _ := ctx.Value(storeKey{}).(OffsetStore)
	return store
}

// A Move is the change of one stored offset that goes with a transaction.
type Move struct {
	Claim    *Claim
	From, To int64
}

// Moves are all the offset changes of one transaction.
type Moves []Move

// Begin returns the moves that belong in the transaction that stores batch: one
// for each exactly-once claim in it, sorted by topic and partition so that
// writers lock rows in one order. The batch is the oldest part of what an
// [Order] released that is not yet stored or rejected, and does not end between
// two tickets of the [Ticket.SameRecord]. The source leaves these offsets alone
// until [Moves.End], which must follow.
func Begin[E interface{ ticket() Ticket }](batch []E) Moves {
	var moves Moves
	var last *Claim
	for i := len(batch) - 1; i >= 0; i-- {
		t := batch[i].ticket()
		claim := t.Claim()
		if claim == last || claim.Store() == nil {
			continue
		}
		last = claim
		if !slices.ContainsFunc(moves, func(m Move) bool { return m.Claim == claim }) {
			claim.moving.Lock()
			from := claim.Stored()
			moves = append(moves, Move{claim, from, max(from, t.cell.entry.offset+1)})
		}
	}
	slices.SortFunc(moves, func(a, b Move) int {
		p, q := a.Claim.partition, b.Claim.partition
		return cmp.Or(cmp.Compare(p.Topic, q.Topic), cmp.Compare(p.Partition, q.Partition))
	})
	return moves
}

// Lost reports that the store does not hold From. It fences the claim, so the
// writer must leave its rows out. If the source still owns the partition, it
// starts a new claim at the stored offset.
func (m Move) Lost() { m.Claim.Fence() }

// End closes the transaction's moves. If it committed, those of claims that are
// not fenced took place. Call it before acking the batch.
func (moves Moves) End(committed bool) {
	for _, m := range moves {
		if committed && !m.Claim.Fenced() {
			m.Claim.stored.Store(m.To)
		}
		m.Claim.moving.Unlock()
	}
}

// Stored returns the offset that the store is known to have reached.
func (c *Claim) Stored() int64 { return c.stored.Load() }

// Advance moves the stored offset past records that are done and left no row,
// and past gaps in the log. It does nothing while a writer is moving the
// offset, and fences the claim if somebody else has.
func (c *Claim) Advance(ctx context.Context) error {
	if !c.moving.TryLock() {
		return nil
	}
	defer c.moving.Unlock()
	from, to := c.Stored(), c.Collect().Position
	if to <= from || c.Fenced() {
		return nil
	}
	err := c.ledger.Store.Advance(ctx, c.partition, from, to)
	switch {
	case err == nil:
		c.stored.Store(to)
	case errors.Is(err, ErrMoved):
		c.Fence()
		return nil
	}
	return err
}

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
// change both. It is keyed by cluster, group, topic and partition, and is safe from
// many goroutines. Its methods take the partitions of one cluster and group, and retry
// through an outage until their context ends, so any other error than [ErrMoved] is final.
type OffsetStore interface {
	// Load returns what is stored for each of the partitions. It comes before any other use of them.
	Load(ctx context.Context, partitions []Partition) ([]Stored, error)
	// Start sets the offsets from which a destination goes on, or else returns
	// ErrMoved, as one has changed since it was loaded.
	Start(ctx context.Context, to Destination, starts []Start) error
	// Advance makes moves that no data goes with, past records that leave no row. It
	// reports each as [Move.Lost] whose offset is neither its From nor its To.
	Advance(ctx context.Context, moves Moves) error
}

// Stored is a store's entry for one partition.
type Stored struct {
	Next    int64 // the offset to read, or NoOffset
	Version int64 // grows with each change
	TopicID string
	// Destination and its first id, as given to Start. They are empty in an entry that has none.
	Destination, DestinationID string
}

// A Start replaces a partition's entry.
type Start struct {
	Partition Partition
	Was       Stored
	Next      int64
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
	seen := map[*Claim]bool{}
	for i := len(batch) - 1; i >= 0; i-- {
		t := batch[i].ticket()
		claim := t.Claim()
		if claim == last || claim.Store() == nil {
			continue
		}
		last = claim
		if !seen[claim] {
			seen[claim] = true
			claim.moving.Lock()
			from := claim.Stored()
			moves = append(moves, Move{claim, from, max(from, t.cell.entry.offset+1)})
		}
	}
	return moves.sorted()
}

func (moves Moves) sorted() Moves {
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

// Advance moves the stored offsets of claims past records that are done and left no
// row, and past gaps in the log. It leaves out a claim whose offset a writer is
// moving, and fences one whose offset somebody else has moved.
func (l *Ledger) Advance(ctx context.Context, claims ...*Claim) error {
	var moves Moves
	for _, c := range claims {
		if !c.moving.TryLock() {
			continue
		}
		if from, to := c.Stored(), c.Collect().Position; to > from && !c.Fenced() {
			moves = append(moves, Move{c, from, to})
		} else {
			c.moving.Unlock()
		}
	}
	if len(moves) == 0 {
		return nil
	}
	err := l.Store.Advance(ctx, moves.sorted())
	moves.End(err == nil)
	return err
}

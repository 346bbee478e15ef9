package ack_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/reactive"
)

type oneOffset struct {
	ack.OffsetStore
	next int64
}

func (o *oneOffset) Advance(_ context.Context, moves ack.Moves) error {
	if m := moves[0]; o.next != m.From && o.next != m.To {
		m.Lost()
	} else {
		o.next = m.To
	}
	return nil
}

// Records split into 0 to 3 rows, of which some are filtered, and all arrive in
// random order. The writer stores what is released, at random moments.
func TestOrderStoresEveryRowOnceAndInOrder(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		store := &oneOffset{}
		s := newSource(store, upTo(30)...)
		var rows, released []ack.Envelope[int64]
		for _, e := range s.records {
			rows = append(rows, ack.Split(e, slices.Repeat([]int64{e.Value.Offset}, random.IntN(4)))...)
		}
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })

		order := ack.NewOrder[int64]()
		var want, stored []int64
		write := func() {
			select {
			case <-order.Wake():
				released = order.Ready(released)
			default:
			}
			moves := ack.Begin(released)
			for _, m := range moves {
				if m.From != store.next {
					t.Fatalf("seed %d: move from %d, and the store has %d", seed, m.From, store.next)
				}
				for _, e := range released {
					if stored = append(stored, e.Value); e.Value < m.From || e.Value >= m.To {
						t.Fatalf("seed %d: offset %d is outside %+v", seed, e.Value, m)
					}
				}
				store.next = m.To
			}
			moves.End(true)
			ack.All(released)
			released = nil
			if err := s.ledger.Advance(t.Context(), s.Claim); err != nil {
				t.Fatal(err)
			}
		}
		for _, row := range rows {
			var err error
			if random.IntN(4) == 0 {
				row.Discarded(reactive.Filtered)
			} else if released, err = order.Add(released, row); err != nil {
				t.Fatal(err)
			} else {
				want = append(want, row.Value)
			}
			if random.IntN(3) == 0 {
				write()
			}
		}
		write()
		if slices.Sort(want); !slices.Equal(stored, want) || store.next != 30 || order.Parked() != 0 {
			t.Fatalf("seed %d: stored %v up to %d, want %v", seed, stored, store.next, want)
		}
	}
}

func TestOrderRefuses(t *testing.T) {
	s := newSource(&oneOffset{}, 0, 1)
	order := ack.NewOrder[*ack.Record]()
	if _, err := order.Add(nil, s.records[0]); err != nil {
		t.Fatal(err)
	}
	if _, err := order.Add(nil, s.records[0]); err == nil {
		t.Error("a record was released twice")
	}
	if _, err := ack.NewOrder[*ack.Record]().Add(nil, s.records[1]); err == nil {
		t.Error("a second writer got the partition")
	}
}

func TestFenceEmptiesTheOrder(t *testing.T) {
	s := newSource(&oneOffset{}, 0, 1)
	order := ack.NewOrder[*ack.Record]()
	if out, err := order.Add(nil, s.records[1]); len(out) != 0 || err != nil {
		t.Fatal(out, err)
	}
	s.Fence()
	<-order.Wake()
	if out := order.Ready(nil); len(out) != 0 || order.Parked() != 0 {
		t.Fatal(out, order.Parked())
	}
}

func TestAdvanceFencesAClaimThatLost(t *testing.T) {
	s := newSource(&oneOffset{next: 5}, 0)
	s.records[0].Discarded(reactive.Filtered)
	if err := s.ledger.Advance(t.Context(), s.Claim); err != nil || !s.Fenced() || s.Stored() != 0 {
		t.Fatal(err, s.Fenced(), s.Stored())
	}
}

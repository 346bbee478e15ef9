package ack_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/reactive"
)

type message = ack.Envelope[*ack.Record]

// A source is a claim with records issued, and what its ledger was told.
type source struct {
	*ack.Claim
	ledger  *ack.Ledger
	records []message
	failure error
}

func newSource(store ack.OffsetStore, offsets ...int64) *source {
	s := &source{}
	s.ledger = ack.NewLedger(func(err error) { s.failure = err })
	s.ledger.Store = store
	s.Claim = s.ledger.Claim(context.Background(), ack.Partition{Group: "g", Topic: "t", Partition: 2}, 0)
	records := make([]ack.Record, len(offsets))
	for i, offset := range offsets {
		records[i].Offset = offset
	}
	s.Append(records, offsets[len(offsets)-1]+1, 100)
	s.records = s.Issue(nil, len(offsets))
	return s
}

func upTo(n int) []int64 {
	offsets := make([]int64, n)
	for i := range offsets {
		offsets[i] = int64(i)
	}
	return offsets
}

func (s *source) wantPosition(t *testing.T, want int64) {
	t.Helper()
	if got := s.Collect().Position; got != want {
		t.Fatalf("position is %d, want %d", got, want)
	}
}

func TestPositionIsTheFirstRecordNotDone(t *testing.T) {
	s := newSource(nil, 0, 1, 5, 9)
	for _, step := range [][2]int64{{1, 0}, {3, 0}, {0, 5}, {2, 10}} {
		s.records[step[0]].Ack()
		s.wantPosition(t, step[1])
	}
	s.Append(nil, 12, 0)
	if got := s.Collect(); got != (ack.Progress{Position: 12, Done: 4}) {
		t.Fatalf("%+v", got)
	}
}

func TestAcksFromManyGoroutines(t *testing.T) {
	s := newSource(nil, upTo(2000)...)
	var workers sync.WaitGroup
	for seed := range uint64(4) {
		workers.Go(func() {
			for _, i := range rand.New(rand.NewPCG(seed, 1)).Perm(2000) {
				if i != 1500 {
					s.records[i].Ack()
				}
				s.Collect()
			}
		})
	}
	workers.Wait()
	s.wantPosition(t, 1500)
}

// Each case does something wrong or unusual, and returns the one ticket that
// the record must still be waiting for.
func TestNoMistakeAcksEarly(t *testing.T) {
	for name, misuse := range map[string]func(message) ack.Ticket{
		"ack after deriving": func(e message) ack.Ticket {
			derived := e.With(1)
			e.Ack()
			return derived.Ticket
		},
		"derive twice, ack one twice": func(e message) ack.Ticket {
			a, b := e.With(1), e.With(2)
			a.Ack()
			a.Ack()
			return b.Ticket
		},
		"split, filter one and ack it too": func(e message) ack.Ticket {
			parts := ack.Split(e, []int{1, 2, 3})
			parts[1].Discarded(reactive.Filtered)
			ack.All(parts[:2])
			return parts[2].Ticket
		},
		"one envelope thrice through a flattening stage": func(e message) ack.Ticket {
			reactive.Hold(e)
			reactive.Branch(e).Ack()
			reactive.Branch(e).Ack()
			last := reactive.Branch(e)
			reactive.Release(e)
			return last.Ticket
		},
		"a batch through a multicast": func(e message) ack.Ticket {
			batch := []message{e}
			reactive.Hold(batch)
			first := reactive.Branch(batch)
			ack.All(first)
			ack.All(first)
			second := reactive.Branch(batch)
			reactive.Release(batch)
			return second[0].Ticket
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSource(nil, 0)
			last := misuse(s.records[0])
			s.wantPosition(t, 0)
			last.Ack()
			s.wantPosition(t, 1)
			if s.failure != nil {
				t.Fatal(s.failure)
			}
		})
	}
}

func TestCopyAfterTheLastIsRefused(t *testing.T) {
	s := newSource(nil, 0)
	s.records[0].With(1).Ack()
	s.records[0].With(2).Ack()
	if !errors.Is(s.failure, ack.ErrLateCopy) {
		t.Fatal(s.failure)
	}
	s.wantPosition(t, 0)
}

func TestOnlyDropsOnPurposeCountAsDone(t *testing.T) {
	for reason, want := range map[reactive.Reason]int64{reactive.Filtered: 1, reactive.Overflow: 1, reactive.Cancelled: 0, reactive.Failed: 0} {
		s := newSource(nil, 0)
		reactive.Settle(s.records, reason)
		s.records[0].Ack()
		s.wantPosition(t, want)
	}
}

func TestFailureAfterTheAckChangesNothing(t *testing.T) {
	s := newSource(nil, 0)
	s.records[0].Ack()
	s.records[0].Discarded(reactive.Failed)
	s.wantPosition(t, 1)
}

func TestLateAckIsFenced(t *testing.T) {
	s := newSource(nil, 0)
	s.Fence()
	s.records[0].Ack()
	s.wantPosition(t, 0)
	if !s.records[0].Fenced() || s.records[0].Context().Err() == nil {
		t.Fatal("the ticket does not show the fence")
	}
}

func TestLiftedErrors(t *testing.T) {
	cause, full := errors.New("no good"), errors.New("disk full")
	accept := func(context.Context, *ack.Record, error) error { return nil }
	for name, c := range map[string]struct {
		err      error
		handler  func(context.Context, *ack.Record, error) error
		want     error
		position int64
	}{
		"bad, dead-lettered": {ack.Bad(cause), accept, reactive.ErrSkip, 8},
		"bad, no handler":    {ack.Bad(cause), nil, cause, 7},
		"bad, handler fails": {ack.Bad(cause), func(context.Context, *ack.Record, error) error { return full }, full, 7},
		"an outage":          {cause, accept, cause, 7},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSource(nil, 7)
			s.ledger.DeadLetter = c.handler
			_, err := ack.TryMap(func(*ack.Record) (int, error) { return 0, c.err })(s.records[0])
			if !errors.Is(err, c.want) || c.position == 7 && !strings.Contains(err.Error(), "topic t partition 2 offset 7: no good") {
				t.Fatal(err)
			}
			s.wantPosition(t, c.position)
		})
	}
}

func TestFenceStopsAsyncWork(t *testing.T) {
	s := newSource(nil, 0)
	_, err := ack.MapAsync(func(ctx context.Context, _ *ack.Record) (int, error) {
		if !s.ledger.Worked() {
			t.Error("a running call does not count as work")
		}
		s.Fence()
		<-ctx.Done()
		return 0, ctx.Err()
	})(t.Context(), s.records[0])
	if !errors.Is(err, reactive.ErrSkip) {
		t.Fatal(err)
	}
}

func TestJournalledClaimCollectsAroundASlowRecord(t *testing.T) {
	ledger := ack.NewLedger(func(error) {})
	ledger.Journalled = true
	claim := ledger.Claim(t.Context(), ack.Partition{}, 0)
	for offset := range int64(4) {
		claim.Append([]ack.Record{{Offset: offset}}, offset+1, 10)
	}
	ack.All(claim.Issue(nil, 3)[1:])
	if got := claim.Collect(); got != (ack.Progress{Done: 2, InFlight: 1, Queued: 1, Bytes: 20}) || len(claim.Finished()) != 2 {
		t.Fatalf("%+v", got)
	}
	if next := claim.Issue(nil, 9); len(next) != 1 || next[0].Value.Offset != 3 {
		t.Fatal(next)
	}
}

func TestDeriveAndAckAllocateNothing(t *testing.T) {
	s := newSource(nil, upTo(200)...)
	offset, i := ack.Map(func(r *ack.Record) int64 { return r.Offset }), 0
	if allocs := testing.AllocsPerRun(100, func() { offset(s.records[i]).Ack(); i++ }); allocs > 0 {
		t.Fatalf("%v allocations", allocs)
	}
}

func BenchmarkIssueDeriveAck(b *testing.B) {
	claim := ack.NewLedger(func(error) {}).Claim(b.Context(), ack.Partition{}, 0)
	records := make([]ack.Record, 1000)
	var batch []message
	for n := 0; n < b.N; n += len(records) {
		claim.Append(records, 0, 0)
		batch = claim.Issue(batch[:0], len(records))
		for _, e := range batch {
			e.With(1).Ack()
		}
		claim.Collect()
	}
}

package sink_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxtest"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/scheduler"
	"github.com/sluice/sluice/sink"
)

func offering(strategy sink.Strategy, n int, offered *atomic.Int64) flux.Flux[int] {
	return flux.Create(strategy, func(_ context.Context, s *sink.Sink[int]) error {
		for i := 1; i <= n && s.Next(i); i++ {
			offered.Add(1)
		}
		return nil
	})
}

func TestStrategiesWithoutDemand(t *testing.T) {
	for name, c := range map[string]struct {
		strategy  sink.Strategy
		accepted  int64
		delivered []int
		discarded []int
		reason    reactive.Reason
		end       error
	}{
		"Buffer(0)":  {strategy: sink.Buffer(0), accepted: 0, delivered: []int{1, 2, 3, 4, 5}},
		"Buffer(3)":  {strategy: sink.Buffer(3), accepted: 3, delivered: []int{1, 2, 3, 4, 5}},
		"huge":       {strategy: sink.Buffer(1 << 50), accepted: 5, delivered: []int{1, 2, 3, 4, 5}},
		"Unbounded":  {strategy: sink.Unbounded(), accepted: 5, delivered: []int{1, 2, 3, 4, 5}},
		"Latest":     {sink.Latest(), 5, []int{5}, []int{1, 2, 3, 4}, reactive.Overflow, nil},
		"Drop":       {sink.Drop(), 5, nil, []int{1, 2, 3, 4, 5}, reactive.Overflow, nil},
		"DropOldest": {sink.DropOldest(3), 5, []int{3, 4, 5}, []int{1, 2}, reactive.Overflow, nil},
		"Error":      {sink.Error(3), 3, []int{1, 2, 3}, []int{4}, reactive.Failed, reactive.ErrOverflow},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var accepted atomic.Int64
				steps := fluxtest.Steps(offering(c.strategy, 5, &accepted)).Wait(time.Second).Then(func() {
					if got := accepted.Load(); got != c.accepted {
						t.Errorf("Next returned true %d times, want %d", got, c.accepted)
					}
				})
				if c.discarded != nil {
					steps = steps.ExpectDiscards(c.reason, c.discarded...)
				}
				if c.delivered != nil {
					steps = steps.Request(9).ExpectNext(c.delivered...)
				}
				if c.end != nil {
					steps.ExpectError(c.end).Verify(t)
				} else {
					steps.ExpectComplete().Verify(t)
				}
			})
		})
	}
}

func TestRequestedItemsOfManyProducersAreNeverDropped(t *testing.T) {
	const producers, each = 4, 2000
	for _, strategy := range []sink.Strategy{sink.Buffer(0), sink.Buffer(7), sink.Buffer(64), sink.Unbounded(), sink.Latest(), sink.Drop(), sink.DropOldest(2), sink.Error(0)} {
		synctest.Test(t, func(t *testing.T) {
			got, err := flux.Create(strategy, func(_ context.Context, s *sink.Sink[int]) error {
				var group sync.WaitGroup
				for p := range producers {
					group.Go(func() {
						for i := range each {
							s.Next(p*each + i)
						}
					})
				}
				group.Wait()
				return nil
			}).ToSlice(t.Context())
			var seen [producers]int
			for _, item := range got {
				if item%each != seen[item/each] {
					t.Fatalf("%v: item %d is out of its producer's order", strategy, item)
				}
				seen[item/each]++
			}
			if err != nil || len(got) != producers*each {
				t.Fatalf("%v: %d items, %v", strategy, len(got), err)
			}
		})
	}
}

func TestProducerThatFollowsDemandNeverOverflows(t *testing.T) {
	const n = 2000
	polling := func(_ context.Context, s *sink.Sink[int]) error {
		for i := 0; i < n; {
			wanted, open := s.AwaitDemand()
			if !open {
				break
			}
			for ; wanted > 0 && i < n; wanted, i = wanted-1, i+1 {
				s.Next(i)
			}
		}
		return nil
	}
	hooked := func(_ context.Context, s *sink.Sink[int]) error {
		i, done := 0, make(chan struct{})
		s.OnRequest(func(wanted int64) {
			for ; wanted > 0 && i < n; wanted-- {
				s.Next(i)
				if i++; i == n {
					close(done)
				}
			}
		})
		<-done
		return nil
	}
	for _, produce := range []func(context.Context, *sink.Sink[int]) error{polling, hooked} {
		synctest.Test(t, func(t *testing.T) {
			got, err := flux.Create(sink.Error(0), produce).
				Filter(func(i int) bool { return i%3 == 0 }).
				PublishOn(scheduler.Single(), flux.Prefetch(4)).
				ToSlice(t.Context())
			if err != nil || len(got) != (n+2)/3 || !slices.IsSorted(got) {
				t.Fatalf("%d items, %v", len(got), err)
			}
		})
	}
}

func TestRequestedCountsOfferedItems(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen []int64
		fluxtest.Steps(flux.Create(sink.Buffer(5), func(_ context.Context, s *sink.Sink[int]) error {
			s.AwaitDemand()
			for i := range 3 {
				seen = append(seen, s.Requested())
				s.Next(i)
			}
			return nil
		})).Request(2).ExpectNext(0, 1).Wait(time.Second).Cancel().ExpectDiscards(reactive.Cancelled, 2).Verify(t)
		if !slices.Equal(seen, []int64{2, 1, 0}) {
			t.Fatal(seen)
		}
	})
}

func TestOnCancelRunsOnlyOnCancellation(t *testing.T) {
	for take, want := range map[int]int64{1: 1, 5: 0} {
		synctest.Test(t, func(t *testing.T) {
			var calls atomic.Int64
			_, err := flux.Create(sink.Buffer(1), func(_ context.Context, s *sink.Sink[int]) error {
				s.OnCancel(func() { calls.Add(1) })
				s.Next(1)
				s.Next(2)
				return nil
			}).Take(take).ToSlice(t.Context())
			if err != nil || calls.Load() != want {
				t.Fatalf("Take(%d): %d calls, %v", take, calls.Load(), err)
			}
		})
	}
}

func TestErrorAfterCompleteJoinsTheResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		errCommit := errors.New("commit failed")
		got, err := flux.Create(sink.Buffer(1), func(_ context.Context, s *sink.Sink[int]) error {
			s.Next(1)
			s.Complete()
			time.Sleep(time.Second)
			return errCommit
		}).ToSlice(t.Context())
		if !errors.Is(err, errCommit) || !slices.Equal(got, []int{1}) {
			t.Fatal(got, err)
		}
	})
}

// PublishOn collects a large buffer's items itself.
func TestCollectedItemsNeitherWaitNorExceedTheBound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lone := flux.Create(sink.Buffer(64), func(ctx context.Context, s *sink.Sink[int]) error {
			s.Next(1)
			<-ctx.Done()
			return nil
		})
		fluxtest.Steps(lone.PublishOn(scheduler.Single())).Request(5).ExpectNext(1).At(0).Cancel().Verify(t)

		var accepted, discarded atomic.Int64
		ctx, cancel := context.WithCancel(reactive.WithDiscard(t.Context(), func(int, reactive.Reason) { discarded.Add(1) }))
		offering(sink.Buffer(64), 1000, &accepted).PublishOn(scheduler.Single(), flux.Prefetch(100)).Subscribe(ctx, fluxtest.NewRecorder[int]())
		synctest.Wait()
		cancel()
		synctest.Wait()
		if accepted.Load() != 164 || discarded.Load() != 165 {
			t.Fatalf("%d accepted and %d discarded, want 164 and the one that waited too", accepted.Load(), discarded.Load())
		}
	})
}

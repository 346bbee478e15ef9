package flux_test

import (
	"context"
	"errors"
	"slices"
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

func TestBackpressureTimelines(t *testing.T) {
	late := func(strategy sink.Strategy) fluxtest.Verifier[int] {
		return fluxtest.Steps(flux.Range(1, 4).OnBackpressure(strategy)).Request(9)
	}
	timelines(t, map[string]func(*testing.T){
		"each strategy, with demand that comes late": func(t *testing.T) {
			late(sink.Buffer(2)).ExpectNext(1, 2, 3, 4).ExpectComplete().Verify(t)
			late(sink.Unbounded()).ExpectNext(1, 2, 3, 4).ExpectComplete().Verify(t)
			late(sink.Latest()).ExpectNext(4).ExpectComplete().ExpectDiscards(reactive.Overflow, 1, 2, 3).Verify(t)
			late(sink.Drop()).ExpectComplete().ExpectDiscards(reactive.Overflow, 1, 2, 3, 4).Verify(t)
			late(sink.DropOldest(2)).ExpectNext(3, 4).ExpectComplete().ExpectDiscards(reactive.Overflow, 1, 2).Verify(t)
			late(sink.Error(2)).ExpectNext(1, 2).ExpectError(reactive.ErrOverflow).ExpectDiscards(reactive.Failed, 3).Verify(t)
		},
		"Buffer requests only its free room": func(t *testing.T) {
			src := scripted().Next(make([]int, 100)...)
			fluxtest.Steps(flux.From(src).OnBackpressure(sink.Buffer(20))).Request(2).ExpectCount(2).Cancel().Verify(t)
			if run := src.Last(); len(run.Emitted) != 22 || run.Demand != 0 {
				t.Errorf("upstream got the requests %v", run.Requests)
			}
		},
		"LimitRate": func(t *testing.T) {
			src := scripted().Next(make([]int, 13)...).Complete()
			unbounded(flux.From(src).LimitRate(8)).ExpectCount(13).ExpectComplete().Verify(t)
			if requests := src.Last().Requests; !slices.Equal(requests[:2], []int64{8, 6}) {
				t.Errorf("upstream got the requests %v", requests)
			}
		},
		"fast ticks, Latest and PublishOn give a slow consumer fresh values": func(t *testing.T) {
			slow := flux.Interval(10 * time.Millisecond).Timed().OnBackpressure(sink.Latest()).PublishOn(scheduler.Single()).Take(5)
			err := slow.ForEach(t.Context(), func(tick flux.Timed[int]) error {
				if age := time.Since(tick.At); age > 10*time.Millisecond {
					t.Errorf("tick %d is %v old", tick.Value, age)
				}
				time.Sleep(second + time.Millisecond)
				return nil
			})
			if err != nil {
				t.Error(err)
			}
		},
	})
}

func TestHandOffTimelines(t *testing.T) {
	timelines(t, map[string]func(*testing.T){
		"an item, then an error, through PublishOn": func(t *testing.T) {
			fluxtest.Steps(flux.From(scripted().Next(1).Error(errUpstream)).PublishOn(scheduler.Single())).
				ExpectNothingFor(second).Request(1).ExpectNext(1).ExpectError(errUpstream).Verify(t)
		},
		"five items behind a busy worker are each discarded once": func(t *testing.T) {
			busy, done := scheduler.Single(), make(chan struct{})
			defer close(done)
			busy.Schedule(func(scheduler.Worker) { <-done })
			unbounded(flux.Range(1, 5).PublishOn(busy)).Cancel().ExpectDiscards(reactive.Cancelled, 1, 2, 3, 4, 5).Verify(t)
		},
		"two endless loops with SubscribeOn both end": func(t *testing.T) {
			var running atomic.Int64
			endless := flux.Create(sink.Buffer(8), func(_ context.Context, s *sink.Sink[int]) error {
				running.Add(1)
				defer running.Add(-1)
				for s.Next(1) {
				}
				return nil
			}).SubscribeOn(scheduler.Single())
			if items, err := flux.Merge(endless, endless).Take(1000).ToSlice(t.Context()); len(items) != 1000 || err != nil || running.Load() != 0 {
				t.Errorf("got %d items and %v, with %d loops running", len(items), err, running.Load())
			}
		},
		"when one of five unordered calls fails, the others see their context end": func(t *testing.T) {
			var ended atomic.Int64
			_, err := flux.Range(0, 5).MapAsync(5, func(ctx context.Context, v int) (int, error) {
				if v == 2 {
					time.Sleep(second)
					return 0, errUpstream
				}
				<-ctx.Done()
				ended.Add(1)
				return 0, ctx.Err()
			}, flux.Unordered()).ToSlice(t.Context())
			if !errors.Is(err, errUpstream) || ended.Load() != 4 {
				t.Errorf("got %v, and %d calls saw their context end", err, ended.Load())
			}
		},
		"rails get their items in turn and in order, even if one is slow": func(t *testing.T) {
			const rails, each = 3, 1000
			got, err := flux.Range(0, rails*each).Parallel(rails, func(rail flux.Flux[int]) flux.Flux[[]int] {
				return rail.DoOnNext(func(v int) {
					if v%(100*rails) == 1 {
						time.Sleep(second)
					}
				}).Buffer(each)
			}).ToSlice(t.Context())
			if err != nil || len(got) != rails {
				t.Fatalf("got %d rails and %v", len(got), err)
			}
			for _, items := range got {
				for i, v := range items {
					if v != items[0]+i*rails {
						t.Fatalf("the rail of %d has %d in place %d", items[0], v, i)
					}
				}
			}
		},
		"rails run at once": func(t *testing.T) {
			work := func(v int) int { time.Sleep(second); return v }
			unbounded(flux.Range(0, 6).MapParallel(3, work)).ExpectNext(0, 1, 2, 3, 4, 5).At(2 * second).ExpectComplete().Verify(t)
			unbounded(flux.Range(0, 6).Parallel(3, func(rail flux.Flux[int]) flux.Flux[int] { return rail.Map(work).Count().Flux() })).
				ExpectNext(2, 2, 2).At(2 * second).ExpectComplete().Verify(t)
		},
	})
}

// rxItem and rxObserve stand in for RxGo's Item and Observable.Observe.
type rxItem struct {
	V any
	E error
}

func rxObserve(items ...rxItem) func(context.Context) <-chan rxItem {
	return func(ctx context.Context) <-chan rxItem {
		ch := make(chan rxItem)
		go func() { // the bubble fails if this is left behind
			defer close(ch)
			for _, item := range items {
				select {
				case ch <- item:
				case <-ctx.Done():
					return
				}
			}
		}()
		return ch
	}
}

func TestBridgeTimelines(t *testing.T) {
	failing := func() flux.Flux[int] { return flux.From(scripted().Next(1, 2).Error(errUpstream)) }
	timelines(t, map[string]func(*testing.T){
		"items and the error survive a round trip": func(t *testing.T) {
			unbounded(flux.FromSeq2(failing().All(t.Context()))).ExpectNext(1, 2).ExpectError(errUpstream).Verify(t)
			unbounded(flux.FromRxGo[int](failing().ToRxGo[rxItem])).ExpectNext(1, 2).ExpectError(errUpstream).Verify(t)
		},
		"cancellation reaches RxGo": func(t *testing.T) {
			unbounded(flux.FromRxGo[int](rxObserve(rxItem{V: 1}, rxItem{V: 2})).Take(1)).ExpectNext(1).ExpectComplete().Verify(t)
		},
		"a value of another type is named": func(t *testing.T) {
			unbounded(flux.FromRxGo[int](rxObserve(rxItem{V: "one"}))).
				ExpectErrorMatch("types", func(err error) bool { return err.Error() == "sluice: FromRxGo: got a string, want a int" }).Verify(t)
			unbounded(flux.FromRxGo[error](rxObserve(rxItem{}))).ExpectNext(nil).ExpectComplete().Verify(t)
		},
		"a cancelled channel ends with the error, even if nobody receives": func(t *testing.T) {
			var discarded []int
			ctx, cancel := context.WithCancel(reactive.WithDiscard(t.Context(), func(v int, _ reactive.Reason) { discarded = append(discarded, v) }))
			results := flux.Range(0, 9).ToChan(ctx)
			<-results
			synctest.Wait()
			cancel()
			synctest.Wait()
			last := <-results
			if _, open := <-results; open || !errors.Is(last.Err, context.Canceled) || !slices.Equal(discarded, []int{2, 1}) {
				t.Errorf("got %v, with %v discarded", last, discarded)
			}
		},
		"SendTo": func(t *testing.T) {
			ch := make(chan int, 2)
			if err := failing().SendTo(t.Context(), ch); !errors.Is(err, errUpstream) || <-ch != 1 || <-ch != 2 {
				t.Errorf("got %v", err)
			}
		},
	})
}

package flux_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxtest"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/scheduler"
)

const second = time.Second

var errUpstream = errors.New("upstream broke")

// timelines runs each case in a bubble of its own.
func timelines(t *testing.T, cases map[string]func(*testing.T)) {
	for name, test := range cases {
		t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
	}
}

func scripted(modes ...fluxtest.Mode) *fluxtest.Script[int] { return fluxtest.NewScript[int](modes...) }

// unbounded starts a verifier that has requested everything.
func unbounded[T any](p reactive.Publisher[T]) fluxtest.Verifier[T] {
	return fluxtest.Steps(p).Request(reactive.Unbounded)
}

// bursts is 1 and 2 at once, 3 at 3 s, and 4 and the end at 10 s.
func bursts() flux.Flux[int] {
	return flux.From(scripted().Next(1, 2).Pause(3 * second).Next(3).Pause(7 * second).Next(4).Complete())
}

// A stage that reads ahead must not sit on the items, deaf to a cancellation, while
// the stages before it make the rest inside its request.
func TestSlowStagesBeforeAReadAhead(t *testing.T) {
	slow := flux.Range(0, 1000).Map(func(v int) int { time.Sleep(second); return v }).Retry(1)
	first := func(a, _ int) int { return a }
	for name, c := range map[string]struct {
		stream ints
		flows  bool
	}{
		"Window":        {slow.Window(3).ConcatMap(selfOf), true},
		"GroupBy":       {slow.GroupBy(modulo(3)).FlatMap(func(g intGroup) ints { return g.Flux }), true},
		"Zip":           {slow.ZipWith(flux.Range(0, 1000), first), true},
		"SubscribeOn":   {slow.FlatMap(func(v int) ints { return flux.Just(v) }).SubscribeOn(scheduler.Single()), true},
		"Share":         {slow.Share(), true},
		"Cache":         {slow.Cache(), true},
		"PublishWith":   {slow.PublishWith(selfOf), true},
		"MergeSorted":   {flux.MergeSorted([]ints{slow, slow}, cmp.Compare[int]), false},
		"CombineLatest": {flux.CombineLatest(slow, slow, first), false},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 5*second+second/2)
			defer cancel()
			start := time.Now()
			got, _ := c.stream.ToSlice(ctx)
			if took := time.Since(start); took > 6*second || c.flows && len(got) < 5 {
				t.Errorf("%s: got %v in %v", name, got, took)
			}
		})
	}
}

func TestRangeLoopStartsWhileASlowSourceIsReadAhead(t *testing.T) {
	slow := flux.Range(0, 1000).Map(func(v int) int { time.Sleep(second); return v })
	for name, assemble := range map[string]func() ints{
		"PublishOn": func() ints { return slow.PublishOn(scheduler.Single()) },
		"MapAsync": func() ints {
			return slow.MapAsync(4, func(_ context.Context, v int) (int, error) { return v, nil })
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			start, seen := time.Now(), 0
			for _, err := range assemble().All(t.Context()) {
				if seen++; err != nil || time.Since(start) != time.Duration(seen)*second {
					t.Fatalf("%s: item %d came after %v, with %v", name, seen, time.Since(start), err)
				}
			}
			if seen != 1000 {
				t.Errorf("%s: got %d items", name, seen)
			}
		})
	}
}

func TestZipStartsACallBeforeItWaitsForASlowInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := flux.Value(1).Map(func(v int) int { time.Sleep(second); return v })
		unbounded(answerAfter(1, nil).ZipWith(slow, digits)).ExpectNext(11).At(second).ExpectComplete().Verify(t)
	})
}

func TestIntervalTimelines(t *testing.T) {
	timelines(t, map[string]func(*testing.T){
		"Take 3 gives three items, and the timer is gone": func(t *testing.T) {
			unbounded(flux.Interval(second).Take(3)).ExpectNext(0).At(second).ExpectNext(1, 2).At(3 * second).ExpectComplete().Verify(t)
		},
		"ticks without demand are skipped": func(t *testing.T) {
			fluxtest.Steps(flux.Interval(2*second, flux.FirstAfter(0))).Request(1).ExpectNext(0).At(0).
				ExpectNothingFor(7 * second).Request(2).ExpectNext(1).At(8 * second).ExpectNext(2).At(10 * second).Cancel().Verify(t)
		},
		"ticks that find the consumer busy are skipped": func(t *testing.T) {
			slow := flux.Interval(2 * second).DoOnNext(func(int) { time.Sleep(5 * second) }).Take(3)
			unbounded(slow).ExpectNext(0).At(7 * second).ExpectNext(1).At(13 * second).ExpectNext(2).At(19 * second).ExpectComplete().Verify(t)
		},
	})
}

func TestTimeoutTimelines(t *testing.T) {
	timelines(t, map[string]func(*testing.T){
		"each item restarts the time": func(t *testing.T) {
			unbounded(bursts().Timeout(4*second)).ExpectNext(1, 2, 3).ExpectError(flux.ErrTimeout).At(7 * second).Verify(t)
		},
		"the first item has a limit of its own": func(t *testing.T) {
			src := scripted().Pause(5 * second).Next(1)
			unbounded(flux.From(src).Timeout(second, flux.FirstAfter(6*second))).ExpectNext(1).ExpectError(flux.ErrTimeout).At(6 * second).Verify(t)
		},
		"time does not run without demand": func(t *testing.T) {
			fluxtest.Steps(flux.From(scripted().Next(1)).Timeout(second)).ExpectNothingFor(time.Minute).Request(1).ExpectNext(1).
				ExpectNothingFor(time.Minute).Request(1).ExpectError(flux.ErrTimeout).At(2*time.Minute + second).Verify(t)
		},
		"time does not run while downstream works": func(t *testing.T) {
			unbounded(flux.Range(0, 3).Timeout(second).DoOnNext(func(int) { time.Sleep(time.Minute) })).ExpectNext(0, 1, 2).ExpectComplete().Verify(t)
		},
		"an item just after the expiry is discarded once": func(t *testing.T) {
			late := flux.Just(7).DoOnNext(func(int) { time.Sleep(second + 1) })
			unbounded(late.Timeout(second)).ExpectError(flux.ErrTimeout).At(second).ExpectDiscards(reactive.Failed, 7).Verify(t)
		},
		"a fallback does not wait for a call that ignores its context": func(t *testing.T) {
			stuck := flux.Call(func(context.Context) (int, error) { time.Sleep(time.Minute); return 1, nil })
			unbounded(stuck.Flux().Timeout(second).OnErrorReturn(2)).ExpectNext(2).At(second).ExpectComplete().Verify(t)
		},
	})
}

func TestDelayTimelines(t *testing.T) {
	timelines(t, map[string]func(*testing.T){
		"DelayElements spaces items, and the error follows them": func(t *testing.T) {
			unbounded(flux.From(scripted().Next(1, 2).Error(errUpstream)).DelayElements(second)).
				ExpectNext(1).At(second).ExpectNext(2).At(2 * second).ExpectError(errUpstream).Verify(t)
		},
		"DelaySequence keeps the gaps": func(t *testing.T) {
			unbounded(bursts().DelaySequence(5*second)).ExpectNext(1, 2).At(5*second).ExpectNext(3).At(8*second).
				Wait(3*second).Cancel().ExpectDiscards(reactive.Cancelled, 4).Verify(t)
		},
		"DelaySubscription": func(t *testing.T) {
			unbounded(bursts().DelaySubscription(second)).ExpectNext(1, 2).At(second).ExpectNext(3).At(4 * second).Cancel().Verify(t)
		},
		"RateLimit holds in every stretch of time": func(t *testing.T) {
			src := scripted().Next(1).Pause(9*second).Next(2, 3, 4, 5).Complete()
			unbounded(flux.From(src).RateLimit(2, 10*second)).ExpectNext(1, 2).At(9 * second).ExpectNext(3).At(10 * second).
				ExpectNext(4).At(19 * second).ExpectNext(5).At(20 * second).ExpectComplete().Verify(t)
		},
	})
}

func TestThinningTimelines(t *testing.T) {
	timelines(t, map[string]func(*testing.T){
		"Sample": func(t *testing.T) {
			unbounded(bursts().Sample(2*second)).ExpectNext(2).At(2*second).ExpectNext(3).At(4*second).ExpectNext(4).At(10*second).
				ExpectComplete().ExpectDiscards(reactive.Filtered, 1).Verify(t)
		},
		"Sample waits for demand, and stays fresh": func(t *testing.T) {
			fluxtest.Steps(bursts().Sample(second)).Wait(5 * second).Request(1).ExpectNext(3).At(5 * second).
				ExpectNothingFor(time.Minute).Request(1).ExpectNext(4).ExpectComplete().Verify(t)
		},
		"Debounce": func(t *testing.T) {
			unbounded(bursts().Debounce(4*second)).ExpectNext(3).At(7*second).ExpectNext(4).At(10*second).
				ExpectComplete().ExpectDiscards(reactive.Filtered, 1, 2).Verify(t)
		},
		"SampleFirst": func(t *testing.T) {
			unbounded(bursts().SampleFirst(4*second)).ExpectNext(1, 4).ExpectComplete().ExpectDiscards(reactive.Filtered, 2, 3).Verify(t)
		},
		"Timed": func(t *testing.T) {
			start := time.Now()
			unbounded(bursts().Timed().Skip(3)).ExpectMatch("4 at 10 s, after 7 s", func(got flux.Timed[int]) bool {
				return got.Value == 4 && got.At.Sub(start) == 10*second && got.Elapsed == 7*second
			}).ExpectComplete().Verify(t)
		},
	})
}

// Real time, so that the timer takes batches while upstream is adding to them.
func TestBufferTimeoutRacesWithItsTimer(t *testing.T) {
	const n = 200_000
	next := 0
	err := flux.Range(0, n).Map(unchanged).BufferTimeout(1000, time.Microsecond).ForEach(t.Context(), func(batch []int) error {
		for _, item := range batch {
			if item != next {
				return fmt.Errorf("got item %d, want %d", item, next)
			}
			next++
		}
		_ = append(batch, -1) // must not reach the slot that upstream writes
		return nil
	})
	if err != nil || next != n {
		t.Fatalf("got %d of %d items, and %v", next, n, err)
	}
}

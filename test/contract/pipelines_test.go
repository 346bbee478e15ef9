package contract

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxtest"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/scheduler"
	"github.com/sluice/sluice/sink"
)

// These tests cover the rules that speak of exact numbers or of several stages,
// which no check of one row can see.

func eachUpstream(t *testing.T, test func(*testing.T, *env)) {
	for _, u := range upstreams {
		t.Run(string(u), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, newEnv(scenario{upstream: u, items: size})) })
		})
	}
}

func TestRule2CapacityIsExact(t *testing.T) {
	for name, c := range map[string]struct {
		stage func(ints) ints
		holds int
	}{
		"PublishOn": {func(f ints) ints { return f.PublishOn(scheduler.Single(), flux.Prefetch(3)) }, 3},
		"MapAsync":  {func(f ints) ints { return f.MapAsync(2, newEnv(scenario{}).slow, flux.Prefetch(3)) }, 5},
		"FlatMap":   {func(f ints) ints { return flux.Just(0).FlatMap(func(int) ints { return f }, flux.Prefetch(3)) }, 3},
	} {
		synctest.Test(t, func(t *testing.T) {
			input := fluxtest.NewScript[int]().Next(madeUp(size)...)
			fluxtest.Steps(c.stage(flux.From(input))).ExpectNothingFor(time.Minute).Verify(t)
			if got := len(input.Last().Emitted); got != c.holds {
				t.Errorf("%s holds %d items, want %d", name, got, c.holds)
			}
		})
	}
}

func TestRule2HugeCapacityIsNotAllocated(t *testing.T) {
	const huge = 1 << 50
	eachUpstream(t, func(t *testing.T, e *env) {
		got, err := e.in().
			PublishOn(scheduler.Parallel(huge), flux.Prefetch(huge)).
			MapAsync(huge, e.slow, flux.Prefetch(huge)).
			FlatMap(e.inner, flux.Concurrency(huge), flux.Prefetch(huge)).
			BufferTimeout(huge, time.Hour).Buffer(huge).
			ToSlice(t.Context())
		if len(got) != 1 || err != nil {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func TestRule8FunctionsRunDepthFirst(t *testing.T) {
	eachUpstream(t, func(t *testing.T, e *env) {
		var calls, want []string
		note := func(stage string, item int) int {
			calls = append(calls, fmt.Sprint(stage, item))
			return item
		}
		err := e.in().
			Map(func(v int) int { return note("a", v) }).
			Filter(func(v int) bool { return note("b", v) >= 0 }).
			Map(func(v int) int64 { return int64(note("c", v)) }).
			ConcatMap(func(v int64) ints { return flux.Just(note("d", int(v))) }).
			ForEach(t.Context(), func(v int) error { note("e", v); return nil })
		for item := range size {
			for _, stage := range []string{"a", "b", "c", "d", "e"} {
				want = append(want, fmt.Sprint(stage, item))
			}
		}
		if err != nil || !slices.Equal(calls, want) {
			t.Errorf("got %v, %v", calls, err)
		}
	})
}

func TestRule9BatchIsTimedFromItsFirstItemAndWaitsForDemand(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		input := fluxtest.NewScript[int]().Pause(3 * tick).Next(1).Pause(tick).Next(2).Pause(2 * tick).Next(3)
		fluxtest.Steps(flux.From(input).BufferTimeout(9, 2*tick)).
			Request(1).ExpectNext([]int{1, 2}).At(5 * tick).
			ExpectNothingFor(time.Hour).
			Request(1).ExpectNext([]int{3}).
			Verify(t)
	})
}

func TestRule10EndlessDrainGivesWay(t *testing.T) {
	s, endless := scheduler.Single(), flux.Range(1, reactive.Unbounded-1)
	for name, busy := range map[string]ints{"PublishOn": endless.PublishOn(s), "SubscribeOn": endless.SubscribeOn(s)} {
		started := false
		for item, err := range flux.Just(busy, flux.Just(-1).PublishOn(s)).FlatMap(func(f ints) ints { return f }).All(t.Context()) {
			if started = item < 0; started || err != nil {
				break
			}
		}
		if !started {
			t.Errorf("%s: the other stream never ran", name)
		}
	}
}

func TestRule11LatestIsFresh(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock := flux.Create(sink.Latest(), func(_ context.Context, s *sink.Sink[time.Time]) error {
			for s.Next(time.Now()) {
				time.Sleep(tick)
			}
			return nil
		})
		const work = 100 * tick
		err := clock.PublishOn(scheduler.Single()).Take(10).ForEach(t.Context(), func(made time.Time) error {
			if age := time.Since(made); age > tick {
				return fmt.Errorf("an item is %v old", age)
			}
			time.Sleep(work)
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	})
}

// From subscribes to publishers that are not Sluice's, so it has a Subscriber's duties.
func TestRule1FromKeepsTheSubscriberRules(t *testing.T) {
	fluxtest.CheckSubscriber(t, func() (subscriber reactive.Subscriber[int]) {
		r := fluxtest.NewRecorder[int]()
		flux.From(publisherFunc(func(_ context.Context, s reactive.Subscriber[int]) { subscriber = s })).Subscribe(context.Background(), r)
		r.Request(3)
		return subscriber
	}, func(i int) int { return i })
}

// A source can see the context end before the cancellation has come up from the consumer.
func TestRule5ContextEndFlushesNoPartialBatch(t *testing.T) {
	for name, batch := range map[string]func(ints) batches{
		"Buffer":        func(f ints) batches { return f.Buffer(9) },
		"BufferTimeout": func(f ints) batches { return f.BufferTimeout(9, time.Hour) },
		"BufferUntil":   func(f ints) batches { return f.BufferUntil(func(int) bool { return false }) },
		"BufferSliding": func(f ints) batches { return f.BufferSliding(9, 2) },
	} {
		for range 20 {
			ctx, cancel := context.WithCancel(t.Context())
			got, err := batch(flux.Create(sink.Buffer(0), func(_ context.Context, s *sink.Sink[int]) error {
				s.Next(1)
				cancel()
				return nil
			})).ToSlice(ctx)
			if len(got) > 0 || !errors.Is(err, context.Canceled) {
				t.Errorf("%s: got %v, %v", name, got, err)
				break
			}
		}
	}
}

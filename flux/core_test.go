package flux_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/scheduler"
	"github.com/sluice/sluice/sink"
)

func countTo(strategy sink.Strategy, n int) flux.Flux[int] {
	return flux.Create(strategy, func(_ context.Context, s *sink.Sink[int]) error {
		for i := 0; i < n && s.Next(i); i++ {
		}
		return nil
	})
}

func echo(_ context.Context, v int) (int, error) { return v, nil }

// Every way of reading an inner stream and every boundary, in every pairing.
func TestStagesComposeWithoutLoss(t *testing.T) {
	const n = 3000
	want := make([]int, n)
	for i := range want {
		want[i] = i
	}
	type stage = func(flux.Flux[int]) flux.Flux[int]
	same := func(v int) int { return v }
	stages := map[string]stage{
		"none":        func(f flux.Flux[int]) flux.Flux[int] { return f },
		"publishOn":   func(f flux.Flux[int]) flux.Flux[int] { return f.PublishOn(scheduler.Single()) },
		"prefetch2":   func(f flux.Flux[int]) flux.Flux[int] { return f.PublishOn(scheduler.Parallel(2), flux.Prefetch(2)) },
		"subscribeOn": func(f flux.Flux[int]) flux.Flux[int] { return f.SubscribeOn(scheduler.Single()) },
		"mapAsync":    func(f flux.Flux[int]) flux.Flux[int] { return f.MapAsync(4, echo) },
		"mapByKey":    func(f flux.Flux[int]) flux.Flux[int] { return f.MapByKey(4, func(int) int { return 0 }, echo) },
		"scalar": func(f flux.Flux[int]) flux.Flux[int] {
			return f.ConcatMap(func(v int) flux.Flux[int] { return flux.Just(v) })
		},
		"known": func(f flux.Flux[int]) flux.Flux[int] { return f.Buffer(70).ConcatMap(flux.FromSlice) },
		"sync": func(f flux.Flux[int]) flux.Flux[int] {
			return f.BufferTimeout(70, time.Hour).FlatMap(func(b []int) flux.Flux[int] { return flux.FromSlice(b).Map(same) }, flux.Ordered())
		},
		"async": func(f flux.Flux[int]) flux.Flux[int] {
			return f.Buffer(70).FlatMap(func(b []int) flux.Flux[int] { return flux.FromSeq(slices.Values(b)) }, flux.Ordered())
		},
		"unordered": func(f flux.Flux[int]) flux.Flux[int] {
			return flux.Just(f).FlatMap(func(f flux.Flux[int]) flux.Flux[int] { return f })
		},
		"foreign": func(f flux.Flux[int]) flux.Flux[int] { return flux.From(struct{ reactive.Publisher[int] }{f}) },
	}
	for _, source := range []flux.Flux[int]{flux.Range(0, n), countTo(sink.Buffer(8), n), countTo(sink.Buffer(40), n)} {
		for a, first := range stages {
			for b, second := range stages {
				synctest.Test(t, func(t *testing.T) {
					pipeline := second(first(source))
					if got, err := pipeline.ToSlice(t.Context()); err != nil || !slices.Equal(got, want) {
						t.Fatalf("%s, %s: %d items, %v", a, b, len(got), err)
					}
					var got []int
					for v, err := range pipeline.Take(500).All(t.Context()) {
						if err != nil {
							t.Fatal(a, b, err)
						}
						got = append(got, v)
					}
					if !slices.Equal(got, want[:500]) {
						t.Fatalf("%s, %s: All gave %d items", a, b, len(got))
					}
				})
			}
		}
	}
}

func TestPanicOnProducersGoroutineFailsTheStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := countTo(sink.Buffer(1), 5).Map(func(int) int { panic("boom") }).ToSlice(t.Context())
		if panicked, ok := errors.AsType[*reactive.PanicError](err); !ok || panicked.Value != "boom" {
			t.Fatal(err)
		}
	})
}

func TestPanicInRangeBodyGoesOnAfterCleanUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running atomic.Int64
		endless := flux.Create(sink.Buffer(1), func(_ context.Context, s *sink.Sink[int]) error {
			running.Add(1)
			defer running.Add(-1)
			for s.Next(0) {
			}
			return nil
		})
		for _, f := range []flux.Flux[int]{endless, flux.Range(0, 9), flux.Range(0, 1).Buffer(5).Map(slices.Max)} {
			func() {
				defer func() {
					if value := recover(); value != "boom" || running.Load() != 0 {
						t.Errorf("recovered %v with %d producers running", value, running.Load())
					}
				}()
				for range f.All(t.Context()) { //nolint:errcheck // the first item ends the loop
					panic("boom")
				}
			}()
		}
	})
}

// ForEach is fused into the source's loop, which must still stop at each slice.
func TestLongSynchronousRunsShareOneWorker(t *testing.T) {
	for _, source := range []flux.Flux[int]{flux.Range(0, 1000), flux.Range(0, 1000).Map(func(v int) int { return v })} {
		synctest.Test(t, func(t *testing.T) {
			single := scheduler.Single()
			var seen [2]atomic.Int64
			var group sync.WaitGroup
			for me := range seen {
				group.Go(func() {
					err := source.SubscribeOn(single).ForEach(t.Context(), func(int) error {
						time.Sleep(time.Millisecond)
						if ahead := seen[me].Add(1) - seen[1-me].Load(); ahead > 100 {
							return fmt.Errorf("one run is %d items ahead of the other", ahead)
						}
						return nil
					})
					if err != nil {
						t.Error(err)
					}
				})
			}
			group.Wait()
		})
	}
}

// t.Fatal in a callback ends its goroutine, and must not leave the run waiting.
func TestGoexitInUserCodeFailsTheStream(t *testing.T) {
	exit := func(int) int { runtime.Goexit(); return 0 }
	for name, f := range map[string]flux.Flux[int]{
		"Create":    countTo(sink.Buffer(1), 5).Map(exit),
		"FromSeq":   flux.FromSeq(slices.Values([]int{1})).Map(exit),
		"PublishOn": flux.Range(0, 5).PublishOn(scheduler.Single()).Map(exit),
		"MapAsync":  flux.Range(0, 5).MapAsync(2, func(_ context.Context, v int) (int, error) { return exit(v), nil }),
	} {
		synctest.Test(t, func(t *testing.T) {
			if _, err := f.ToSlice(t.Context()); err == nil || !strings.Contains(err.Error(), "Goexit") {
				t.Errorf("%s: %v", name, err)
			}
		})
	}
}

// A worker that is about to run out of items keeps its request back. A slow one must not.
func TestSlowConsumerHasItsQueueRefilledEarly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const n, prefetch = 1000, 32
		var produced atomic.Int64
		source := flux.Range(0, n).DoOnNext(func(int) { produced.Add(1) }).SubscribeOn(scheduler.Single())
		err := source.PublishOn(scheduler.Single(), flux.Prefetch(prefetch)).ForEach(t.Context(), func(v int) error {
			time.Sleep(time.Millisecond)
			if ahead := int(produced.Load()) - v; ahead > prefetch || ahead < min(n-v, prefetch/4) {
				return fmt.Errorf("at item %d the source is %d ahead", v, ahead)
			}
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	})
}

// With no limit on demand, FlatMap leaves the emitting to a synchronous inner stream.
func TestEndsReachAnEndlessInnerStream(t *testing.T) {
	errStop := errors.New("stop")
	for name, stop := range map[string]func(context.CancelFunc) error{
		"stop":     func(context.CancelFunc) error { return errStop },
		"boom":     func(context.CancelFunc) error { panic("boom") },
		"canceled": func(cancel context.CancelFunc) error { cancel(); return nil },
	} {
		ctx, cancel := context.WithCancel(t.Context())
		var ends []error
		record := func(end error) { ends = append(ends, end) }
		endless, seen := flux.Range(0, math.MaxInt).DoFinally(record), 0
		err := flux.Range(0, 3).DoFinally(record).FlatMap(func(int) flux.Flux[int] { return endless }).ForEach(ctx, func(int) error {
			if seen++; seen == 1000 {
				return stop(cancel)
			}
			return nil
		})
		cancel()
		if err == nil || !strings.Contains(err.Error(), name) || seen != 1000 {
			t.Errorf("%s: %d items, then %v", name, seen, err)
		}
		if !slices.Equal(ends, []error{context.Canceled, context.Canceled}) {
			t.Errorf("%s: the inner and outer streams saw %v", name, ends)
		}
	}
}

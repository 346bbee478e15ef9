package flux_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/scheduler"
	"github.com/sluice/sluice/sink"
)

// emittingAtTheEnd are stages that emit while they are told of upstream's end.
var emittingAtTheEnd = map[string]func(ints) ints{
	"Last":             func(f ints) ints { return f.Last().Flux() },
	"TakeLast":         func(f ints) ints { return f.TakeLast(2) },
	"Buffer":           func(f ints) ints { return f.Buffer(9).Map(func(batch []int) int { return len(batch) }) },
	"Buffer.ConcatMap": func(f ints) ints { return f.Buffer(9).ConcatMap(flux.FromSlice) },
}

func TestGoexitBehindAStageThatEmitsAtTheEnd(t *testing.T) {
	for from, source := range map[string]ints{
		"PublishOn": flux.Range(0, 3).DelayElements(second).PublishOn(scheduler.Single()),
		"FromSeq":   flux.FromSeq(slices.Values([]int{1, 2})),
		"Share":     flux.Range(0, 3).DelayElements(second).Share(),
	} {
		for name, stage := range emittingAtTheEnd {
			synctest.Test(t, func(t *testing.T) {
				late := source.DelaySubscription(second) // keeps the items off the test's goroutine
				err := stage(late).ForEach(t.Context(), func(int) error { runtime.Goexit(); return nil })
				if !strings.Contains(fmt.Sprint(err), "Goexit") {
					t.Errorf("%s.%s: %v", from, name, err)
				}
			})
		}
	}
}

func TestPanicOfALoopBodyBehindAStageThatEmitsAtTheEnd(t *testing.T) {
	source := flux.Generate(0, func(i *int) (int, error) {
		if *i++; *i > 3 {
			return 0, flux.ErrDone
		}
		return *i, nil
	})
	for name, stage := range emittingAtTheEnd {
		synctest.Test(t, func(t *testing.T) {
			defer func() {
				if value := recover(); value != "boom" {
					t.Errorf("%s: recovered %v", name, value)
				}
			}()
			for _, err := range stage(source).All(t.Context()) {
				if err == nil {
					panic("boom")
				}
			}
		})
	}
}

func TestPanicAfterACancellationIsReportedOnce(t *testing.T) {
	seq := flux.FromSeq(slices.Values([]int{1, 2}))
	just := func(v int) ints { return flux.Just(v) }
	for name, build := range map[string]func(explode func(int)) ints{
		"FlatMap":   func(explode func(int)) ints { return seq.FlatMap(just).DoOnNext(explode) },
		"ConcatMap": func(explode func(int)) ints { return seq.ConcatMap(just).DoOnNext(explode) },
		"Buffer":    func(explode func(int)) ints { return seq.Buffer(9).ConcatMap(flux.FromSlice).DoOnNext(explode) },
		"LimitRate": func(explode func(int)) ints {
			return seq.Buffer(9).Map(slices.Max[[]int]).LimitRate(2).DoOnNext(explode)
		},
		"Share":     func(explode func(int)) ints { return seq.Share().FlatMap(just).DoOnNext(explode) },
		"PublishOn": func(explode func(int)) ints { return seq.DoOnNext(explode).PublishOn(scheduler.Single()) },
		"Create":    func(explode func(int)) ints { return countTo(sink.Buffer(1), 2).FlatMap(just).DoOnNext(explode) },
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			_, err := build(func(int) {
				cancel()
				time.Sleep(second)
				panic("boom")
			}).ToSlice(ctx)
			if !errors.Is(err, context.Canceled) || strings.Count(err.Error(), "boom") != 1 {
				t.Errorf("%s: %v", name, err)
			}
		})
	}
}

// lateRequester requests from a goroutine that is no part of the run.
type lateRequester struct{}

func (lateRequester) OnSubscribe(up reactive.Subscription) {
	time.AfterFunc(second, func() { up.Request(1) })
}
func (lateRequester) OnNext(int)    {}
func (lateRequester) OnError(error) {}
func (lateRequester) OnComplete()   {}

func TestCancelledRunWaitsForWhatALateRequestStarted(t *testing.T) {
	for name, source := range map[string]ints{"Range": flux.Range(0, 3), "Count": flux.Range(0, 3).Count().Flux()} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 2*second)
			defer cancel()
			start := time.Now()
			slow := source.DoOnNext(func(int) { time.Sleep(4 * second) })
			err := flux.Drain(ctx, slow.Timeout(time.Hour), lateRequester{})
			if took := time.Since(start); took != 5*second || !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%s: %v after %v", name, err, took)
			}
			time.Sleep(time.Minute)
		})
	}
}

// lateCanceller takes one item, and cancels from a goroutine that is no part of the run.
type lateCanceller struct{ lateRequester }

func (lateCanceller) OnSubscribe(up reactive.Subscription) {
	up.Request(1)
	time.AfterFunc(second, up.Cancel)
}

func TestCancelledRunWaitsForTheDiscardsOfASplitter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var discarding atomic.Bool
		windows := flux.FromSlice(make([]int, 1000)).Window(2).DoOnDiscard(func(int, reactive.Reason) {
			discarding.Store(true)
			time.Sleep(second)
			discarding.Store(false)
		})
		err := flux.Drain(t.Context(), windows.ConcatMap(func(window ints) ints { return window }), lateCanceller{})
		if synctest.Wait(); err != nil || discarding.Load() {
			t.Errorf("Drain returned %v while its discard hook ran", err)
		}
		time.Sleep(time.Hour)
	})
}

// slowRequester is still busy with the end when a cancelled upstream sends its last item.
type slowRequester struct{ lateRequester }

func (slowRequester) OnNext(int)    { time.Sleep(2 * second) }
func (slowRequester) OnError(error) { time.Sleep(4 * second) }

func TestCancelledRunWaitsForTheDiscardOfALateItem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 2*second)
		defer cancel()
		var discarded atomic.Bool
		source := countTo(sink.Buffer(1), 2).DoOnNext(func(v int) { time.Sleep(time.Duration(v) * 5 * second) })
		err := flux.Drain(ctx, source.DelaySequence(0).DoOnDiscard(func(int, reactive.Reason) {
			time.Sleep(second)
			discarded.Store(true)
		}), slowRequester{})
		if !discarded.Load() {
			t.Errorf("Drain returned %v before the discard", err)
		}
		time.Sleep(time.Hour)
	})
}

func TestGoexitWhileSubscribing(t *testing.T) {
	exit := func(int) int { runtime.Goexit(); return 0 }
	inMap := flux.Range(0, 3).Map(exit).Timeout(time.Hour)
	inDefer := flux.Defer(func(context.Context) ints { return flux.Just(exit(0)) })
	other, first := flux.Interval(second), func(a, _ int) int { return a }
	var held atomic.Int32
	using := func(use func(int) ints, release func(int) int) ints {
		acquire := func(context.Context) (int, error) { held.Add(1); return 0, nil }
		return flux.Using(acquire, use, func(int, error) error { held.Add(-1); release(0); return nil })
	}
	for name, f := range map[string]ints{
		"Zip":           inMap.ZipWith(other, first),
		"CombineLatest": flux.CombineLatest(inMap, other, first),
		"MergeSorted":   flux.MergeSorted([]ints{inMap, other}, cmp.Compare[int]),
		"Defer":         inDefer,
		"Share":         inDefer.Share(),
		"ContextWrite":  other.ContextWrite(func(ctx context.Context) context.Context { exit(0); return ctx }),
		"Using":         using(func(int) ints { return inMap }, selfOf),
		"use":           using(func(int) ints { return flux.Just(exit(0)) }, selfOf),
		"release":       using(func(int) ints { return ints{} }, exit),
	} {
		synctest.Test(t, func(t *testing.T) {
			_, err := f.SubscribeOn(scheduler.Single()).ToSlice(t.Context())
			if !strings.Contains(fmt.Sprint(err), "Goexit") || held.Load() != 0 {
				t.Errorf("%s: %v, and %d not released", name, err, held.Load())
			}
		})
	}
}

package flux_test

import (
	"context"
	"errors"
	"iter"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxtest"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/sink"
)

var errFlaky = errors.New("flaky")

func failingAfter(items ...int) ints {
	return flux.Just(items...).ConcatWith(flux.Error[int](errFlaky))
}

func TestSequentialTimelines(t *testing.T) {
	const all, s = reactive.Unbounded, time.Second
	steps := fluxtest.Steps[int]
	five, below3 := flux.Range(1, 5), func(v int) bool { return v < 3 }
	exact := []flux.RetryOption{flux.Backoff(s, 3*s), flux.Jitter(0)}
	for name, v := range map[string]fluxtest.Verifier[int]{
		"Concat carries demand over": steps(flux.Concat(flux.Just(1), five)).Request(3).ExpectNext(1, 1, 2).ExpectNothingFor(s).Cancel(),
		"a fallback waits for demand": steps(failingAfter(1).OnErrorReturn(9)).Request(1).ExpectNext(1).ExpectNothingFor(s).
			Request(1).ExpectNext(9).ExpectComplete(),
		"Retry backs off": steps(failingAfter(1).Retry(3, exact...)).Request(all).
			ExpectNext(1, 1).At(s).ExpectNext(1).At(3 * s).ExpectNext(1).At(6 * s).ExpectError(errFlaky),
		"ResetOnItem":    steps(failingAfter(1).Retry(1, flux.ResetOnItem(), exact[0], exact[1])).Request(4).ExpectCount(4).At(3 * s).Cancel(),
		"RetryIf":        steps(failingAfter(1).Retry(5, flux.RetryIf(func(error) bool { return false }))).Request(all).ExpectNext(1).ExpectError(errFlaky),
		"RetryAfter":     steps(flux.Error[int](comeBack(time.Minute)).Retry(1, exact...)).ExpectError(comeBack(time.Minute)).At(time.Minute),
		"Fold waits":     steps(five.Fold(0, user.plus)).ExpectNothingFor(s).Request(1).ExpectNext(15).ExpectComplete(),
		"Reduce of none": steps(flux.Empty[int]().Reduce(user.plus)).ExpectComplete(),
		"Last of none":   steps(flux.Empty[int]().Last()).ExpectError(flux.ErrEmpty),
		"Single of two":  steps(five.Single()).ExpectError(flux.ErrNotSingle).ExpectDiscards(reactive.Failed, 1, 2),
		"TakeLast": steps(five.TakeLast(2)).Request(1).ExpectNext(4).Cancel().
			ExpectDiscards(reactive.Filtered, 1, 2, 3).ExpectDiscards(reactive.Cancelled, 5),
		"TakeWhile":         steps(five.TakeWhile(below3)).Request(all).ExpectNext(1, 2).ExpectComplete().ExpectDiscards(reactive.Cancelled, 3),
		"SkipLast, failing": steps(failingAfter(1, 2, 3).SkipLast(2)).Request(all).ExpectNext(1).ExpectError(errFlaky).ExpectDiscards(reactive.Failed, 2, 3),
		"TakeUntilOther":    steps(flux.Interval(2*s).TakeUntilOther(flux.Interval(5*s))).Request(all).ExpectNext(0, 1).ExpectComplete().At(5 * s),
		"SkipUntilOther":    steps(flux.Interval(2 * s).SkipUntilOther(flux.Interval(5 * s))).Request(1).ExpectNext(2).At(6 * s).Cancel(),
		"the other fails":   steps(flux.Never[int]().SkipUntilOther(failingAfter())).ExpectError(errFlaky),
		"FlatMapSlice":      steps(five.FlatMapSlice(user.parts)).Request(5).ExpectNext(1, 2, 3, 4, 1).Cancel().ExpectDiscards(reactive.Cancelled, 2, 3, 4),
		"FlatMapSeq":        steps(five.FlatMapSeq(user.seq)).Request(5).ExpectNext(1, 2, 3, 4, 1).Cancel().ExpectDiscards(reactive.Cancelled, 2),
		"DelayUntil": steps(five.DelayUntil(func(int) oneInt { return flux.Interval(s).Next() })).Request(all).
			ExpectNext(1, 2).At(2*s).Wait(s/2).Cancel().ExpectDiscards(reactive.Cancelled, 3),
		"a deadline of ContextWrite": steps(flux.Never[int]().ContextWrite(func(ctx context.Context) context.Context {
			ctx, cancel := context.WithTimeout(ctx, s)
			context.AfterFunc(ctx, cancel)
			return ctx
		})).ExpectError(context.DeadlineExceeded).At(s),
		"the nearest name counts": steps(failingAfter().Name("read").Map(user.double).Name("double")).
			ExpectErrorMatch("named read", func(err error) bool { return err.Error() == "read: flaky" && errors.Is(err, errFlaky) }),
	} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { v.Verify(t) }) })
	}
}

type comeBack time.Duration

func (comeBack) Error() string               { return "come back later" }
func (c comeBack) RetryAfter() time.Duration { return time.Duration(c) }

func TestJitterStaysWithinItsShareAndTheLongestWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		waits := map[time.Duration]bool{}
		_, err := failingAfter().Retry(200, flux.Backoff(time.Second, time.Minute), flux.OnRetry(func(_ error, retry int, wait time.Duration) {
			middle := min(time.Second<<min(retry-1, 10), time.Minute)
			if waits[wait] = true; wait < middle/2 || wait > min(middle*3/2, time.Minute) {
				t.Errorf("retry %d waits %v", retry, wait)
			}
		})).ToSlice(t.Context())
		if !errors.Is(err, errFlaky) || len(waits) < 100 {
			t.Fatalf("%d different waits, then %v", len(waits), err)
		}
	})
}

func TestResubscriptionKeepsTheStackFlat(t *testing.T) {
	for _, f := range []ints{flux.Just(1).Repeat(500), failingAfter(1).Retry(500)} {
		var depths []int
		_, _ = f.DoOnNext(func(int) { depths = append(depths, runtime.Callers(0, make([]uintptr, 999))) }).ToSlice(t.Context())
		if len(depths) != 501 || slices.Max(depths) > 2*depths[0] {
			t.Errorf("%d runs, up to %d frames deep", len(depths), slices.Max(depths))
		}
	}
}

// An item that passed each link would make the whole take quadratic time.
func TestChainBuiltInALoopIsOneStage(t *testing.T) {
	const links = 500
	for name, link := range map[string]func(ints, int) ints{
		"ConcatWith": func(f ints, i int) ints { return f.ConcatWith(flux.Just(i)) },
		"StartWith":  func(f ints, i int) ints { return f.StartWith(links - 1 - i) },
		"MergeWith":  func(f ints, i int) ints { return f.MergeWith(flux.Just(i)) },
	} {
		var chain ints
		for i := range links {
			chain = link(chain, i)
		}
		deepest := 0
		got, err := chain.DoOnNext(func(int) { deepest = max(deepest, runtime.Callers(0, make([]uintptr, links))) }).LimitRate(7).ToSlice(t.Context())
		if len(got) != links || !slices.IsSorted(got) || err != nil || deepest == links {
			t.Errorf("%s: %d items, up to %d frames deep, then %v", name, len(got), deepest, err)
		}
	}
}

func TestErrorStagesLeaveAPanicDownstreamAlone(t *testing.T) {
	five := flux.Range(1, 5)
	for i, f := range []ints{five.Retry(3), five.OnErrorReturn(0), five.OnErrorComplete(), five.Name("five"),
		five.DoOnError(func(err error) { t.Error("DoOnError saw", err) })} {
		calls := 0
		_, err := f.Map(func(int) int { calls++; panic("boom") }).ToSlice(t.Context())
		if calls != 1 || err == nil || err.Error() != "sluice: panic: boom" {
			t.Errorf("stream %d: %d calls, then %v", i, calls, err)
		}
	}
}

func TestTakeAsksForNoMoreThanItsCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		src := fluxtest.NewScript[int]().Next(listTo(9)...)
		fluxtest.Steps(flux.From(src).Take(5)).Request(reactive.Unbounded).ExpectCount(5).ExpectComplete().Verify(t)
		if got := src.Last().Requests; !slices.Equal(got, []int64{5}) {
			t.Fatalf("upstream was asked for %d", got)
		}
	})
}

func TestUsingReleasesOnceWheneverItIsCancelled(t *testing.T) {
	for after, want := range map[time.Duration]int{0: 0, time.Second: 1, 3 * time.Second: 1} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), after)
			defer cancel()
			acquired, released, inUse := 0, 0, false
			_, err := flux.Using(
				func(context.Context) (int, error) { time.Sleep(2 * time.Second); acquired++; return 0, nil },
				func(int) ints {
					return flux.Create(sink.Buffer(1), func(ctx context.Context, _ *sink.Sink[int]) error {
						inUse = true
						<-ctx.Done()
						time.Sleep(time.Second)
						inUse = false
						return nil
					})
				},
				func(_ int, end error) error {
					if released++; inUse || !errors.Is(end, context.Canceled) {
						t.Errorf("released after %v, while in use: %v", end, inUse)
					}
					return errFlaky
				}).ToSlice(ctx)
			if acquired != want || released != want || !errors.Is(err, context.DeadlineExceeded) || errors.Is(err, errFlaky) != (want > 0) {
				t.Errorf("cancelled after %v: %d acquired, %d released, %v", after, acquired, released, err)
			}
		})
	}
}

func TestRetryItemRepeatsOneCallWhileOthersGoOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ch := make(chan int, 3)
		ch <- 1
		ch <- 2
		ch <- 3
		close(ch)
		var attempts [4]atomic.Int64
		f := flux.FromChan(ch).MapAsync(2, func(_ context.Context, v int) (int, error) {
			if attempts[v].Add(1); v == 2 {
				return 0, errFlaky
			}
			return v, nil
		}, flux.RetryItem(10, flux.Backoff(time.Second, time.Second), flux.Jitter(0)))
		fluxtest.Steps(f).Request(reactive.Unbounded).ExpectNext(1).Then(func() {
			if attempts[3].Load() != 1 {
				t.Error("3 waits for the retries of 2")
			}
		}).ExpectError(errFlaky).At(10 * time.Second).Verify(t)
		if got := attempts[2].Load(); got != 11 {
			t.Errorf("%d attempts on 2", got)
		}
	})
}

func TestSkipIfNeverSkipsACancelledCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := flux.Just(1).MapAsync(1, func(ctx context.Context, v int) (int, error) { <-ctx.Done(); return v, ctx.Err() },
			flux.SkipIf(func(error) bool { return true }))
		fluxtest.Steps(f).Request(1).Cancel().ExpectDiscards(reactive.Cancelled, 1).Verify(t)
	})
}

// Each stream reads four records, and all that it emits is acked.
func TestOnlyRecordsThatWereDealtWithAreCommitted(t *testing.T) {
	type record = ack.Envelope[*ack.Record]
	type records = flux.Flux[record]
	before := func(offset int64) func(record) bool { return func(r record) bool { return r.Value.Offset < offset } }
	twice := func(r record) []record { return []record{r, r} }
	for name, c := range map[string]struct {
		stages func(records) records
		want   int64
	}{
		"Count":     {func(f records) records { return f.Count().Flux().ThenMany(records{}) }, 0},
		"TakeWhile": {func(f records) records { return f.TakeWhile(before(2)) }, 2},
		"TakeLast":  {func(f records) records { return f.TakeLast(1) }, 4},
		"a failed Sort": {func(f records) records {
			return f.ConcatWith(flux.Error[record](errFlaky)).Sort(func(_, _ record) int { return 0 })
		}, 0},
		"FlatMapSlice":      {func(f records) records { return f.FlatMapSlice(twice) }, 4},
		"FlatMapSlice, cut": {func(f records) records { return f.FlatMapSlice(twice).Take(3) }, 1},
		"FlatMapSeq, cut": {func(f records) records {
			return f.FlatMapSeq(func(r record) iter.Seq[record] { return slices.Values(twice(r)) }).Take(3)
		}, 1},
		"FilterWhen": {func(f records) records {
			return f.FilterWhen(func(r record) flux.Mono[bool] { return flux.Value(before(2)(r)) })
		}, 4},
		"Expand": {func(f records) records {
			return f.Expand(func(record) records { return records{}.Map(func(r record) record { return r }) })
		}, 4},
		"Expand, failing": {func(f records) records { return f.Expand(func(record) records { return flux.Error[record](errFlaky) }) }, 0},
	} {
		claim := ack.NewLedger(func(err error) { t.Error(name, err) }).Claim(t.Context(), ack.Partition{}, 0)
		claim.Append([]ack.Record{{Offset: 0}, {Offset: 1}, {Offset: 2}, {Offset: 3}}, 4, 0)
		_ = c.stages(flux.FromSlice(claim.Issue(nil, 4))).ForEach(t.Context(), func(r record) error { r.Ack(); return nil })
		if got := claim.Collect().Position; got != c.want {
			t.Errorf("%s: committed up to %d, want %d", name, got, c.want)
		}
	}
}

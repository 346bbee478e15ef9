package contract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"maps"
	"math"
	"slices"

	"github.com/sluice/sluice/flux"
)

// failOnce fails the first subscription after two made-up items, and is f for later ones.
func failOnce(f ints) ints {
	return flux.Defer(func(context.Context) ints {
		failed := false
		return flux.Defer(func(context.Context) ints {
			if failed {
				return f
			}
			failed = true
			return broken()
		}).Retry(1, flux.Backoff(tick, tick), flux.Jitter(0), flux.RetryIf(isBroken))
	})
}

var errBroken = errors.New("broken on purpose")

func broken() ints { return flux.Just(-1, -2).ConcatWith(flux.Error[int](errBroken)) }

func isBroken(err error) bool { return errors.Is(err, errBroken) }

// parts uses up v, and gives up to three made-up items.
func (e *env) parts(v int) []int { e.call(); e.use(v); return madeUp((v + 1) % 4) }

func descending(a, b int) int { return b - a }

func init() { // creating
	row("flux.Empty", func(*env) ints { return flux.Empty[int]() })
	row("flux.Never", func(*env) ints { return flux.Never[int]() }, endless)
	row("flux.Generate", func(e *env) ints {
		return flux.Generate(0, func(n *int) (int, error) {
			if *n--; *n < -size {
				return 0, flux.ErrDone
			}
			return *n, e.try()
		})
	})
	row("flux.Defer", func(e *env) ints { return flux.Defer(func(context.Context) ints { e.call(); return e.in() }) })
	row("flux.Using", func(e *env) ints {
		return flux.Using(
			func(context.Context) (ints, error) { return e.in(), e.try() },
			func(f ints) ints { e.call(); return f },
			func(ints, error) error { return e.try() })
	})
	row("Repeat", func(e *env) ints { return e.in().Repeat(2).Map(e.same) }, repeats)

	rejects("flux.Generate", "next", func(ints) { flux.Generate[int, int](0, nil) })
	rejects("flux.Defer", "fn", func(ints) { flux.Defer[int](nil) })
	rejects("flux.Using", "acquire", func(ints) { flux.Using[int, int](nil, nil, nil) })
	rejects("Repeat", "n", func(f ints) { f.Repeat(-1) })
}

func init() { // filtering
	row("TakeWhile", func(e *env) ints { return e.in().TakeWhile(e.below(9)) }, stopsEarly)
	row("TakeUntil", func(e *env) ints { return e.in().TakeUntil(func(v int) bool { return e.same(v) == 9 }) }, stopsEarly)
	row("TakeUntilOther", func(e *env) ints { return e.in().TakeUntilOther(e.other().Skip(5)) }, stopsEarly, lossy)
	row("TakeUntilOther/never", func(e *env) ints { return e.in().TakeUntilOther(flux.Never[int]()) })
	row("TakeLast", func(e *env) ints { return e.in().TakeLast(5).Map(e.same) }, reduces)
	row("Skip", func(e *env) ints { return e.in().Skip(5) })
	row("SkipWhile", func(e *env) ints { return e.in().SkipWhile(e.below(5)) })
	row("SkipUntilOther", func(e *env) ints { return e.in().SkipUntilOther(e.other().Skip(5)) }, lossy)
	row("SkipLast", func(e *env) ints { return e.in().SkipLast(5).Map(e.same) })
	row("Distinct", func(e *env) ints { return e.in().Distinct(func(v int) int { return e.same(v) / 2 }) })
	row("DistinctUntilChanged", func(e *env) ints { return e.in().DistinctUntilChanged(func(v int) int { return e.same(v) / 2 }) })
	row("FilterWhen", func(e *env) ints {
		return e.in().FilterWhen(func(v int) flux.Mono[bool] { return flux.Value(e.even(v)) })
	})
	row("FilterWhen/concurrent", func(e *env) ints {
		return e.in().FilterWhen(func(v int) flux.Mono[bool] {
			return flux.Call(func(ctx context.Context) (bool, error) { _, err := e.slow(ctx, v); return v%2 == 0, err })
		}, flux.Concurrency(3))
	})
	row("Next", func(e *env) oneInt { return e.in().Next() }, stopsEarly)
	row("Last", func(e *env) oneInt { return e.in().Last() }, reduces)
	row("Single", func(e *env) oneInt { return e.mono().Flux().Single() }, reduces)
	row("Single/many", func(e *env) oneInt { return e.in().Single() }, reduces, stopsEarly)
	row("SingleOrEmpty", func(e *env) oneInt { return e.mono().Flux().SingleOrEmpty() }, reduces)
	row("IgnoreElements", func(e *env) oneInt { return e.in().IgnoreElements() }, greedy)

	rejects("TakeWhile", "keep", func(f ints) { f.TakeWhile(nil) })
	rejects("TakeUntil", "last", func(f ints) { f.TakeUntil(nil) })
	rejects("TakeUntilOther", "other", func(f ints) { f.TakeUntilOther[int](nil) })
	rejects("TakeLast", "n", func(f ints) { f.TakeLast(-1) })
	rejects("Skip", "n", func(f ints) { f.Skip(-1) })
	rejects("SkipWhile", "skip", func(f ints) { f.SkipWhile(nil) })
	rejects("SkipUntilOther", "other", func(f ints) { f.SkipUntilOther[int](nil) })
	rejects("SkipLast", "n", func(f ints) { f.SkipLast(-1) })
	rejects("Distinct", "key", func(f ints) { f.Distinct[int](nil) })
	rejects("DistinctUntilChanged", "key", func(f ints) { f.DistinctUntilChanged[int](nil) })
	rejects("FilterWhen", "keep", func(f ints) { f.FilterWhen(nil) })
}

func init() { // transforming
	row("Handle", func(e *env) ints {
		return e.in().Handle(func(v int) (int, bool, error) {
			if v == 15 {
				return v, false, flux.ErrDone
			}
			return v, v%2 == 0, e.try()
		})
	}, stopsEarly)
	row("Index", func(e *env) ints { return e.in().Index(func(_, v int) int { return e.same(v) }) })
	row("Scan", func(e *env) ints { return e.in().Scan(func(_, v int) int { return e.same(v) }).Filter(e.even) })
	row("ScanFrom", func(e *env) ints { return e.in().ScanFrom(-1, e.fold) })
	row("Materialize", func(e *env) ints {
		return e.in().Materialize().Handle(func(s flux.Signal[int]) (int, bool, error) { return s.Value, !s.End, s.Err })
	})
	row("TransformDeferred", func(e *env) ints {
		return e.in().TransformDeferred(func(_ context.Context, f ints) ints { e.call(); return f })
	})
	row("ContextWrite", func(e *env) ints {
		return e.in().ContextWrite(func(ctx context.Context) context.Context {
			e.call()
			ctx, cancel := context.WithCancel(ctx)
			_ = cancel // the run's own context ends it
			return ctx
		})
	})

	rejects("Handle", "fn", func(f ints) { f.Handle[int](nil) })
	rejects("Index", "fn", func(f ints) { f.Index[int](nil) })
	rejects("Scan", "fn", func(f ints) { f.Scan(nil) })
	rejects("ScanFrom", "fn", func(f ints) { f.ScanFrom(0, nil) })
	rejects("Transform", "fn", func(f ints) { f.Transform[int](nil) })
	rejects("TransformDeferred", "fn", func(f ints) { f.TransformDeferred[int](nil) })
	rejects("ContextWrite", "fn", func(f ints) { f.ContextWrite(nil) })
}

func init() { // peeking
	row("DoOnSubscribe", func(e *env) ints { return e.in().DoOnSubscribe(func() { e.call() }) })
	row("DoOnComplete", func(e *env) ints { return e.in().DoOnComplete(func() { e.call() }) })
	row("DoOnError", func(e *env) ints { return e.in().DoOnError(func(error) { e.call() }).Map(e.same) })
	row("DoOnTerminate", func(e *env) ints { return e.in().DoOnTerminate(func(error) { e.call() }) })
	row("DoAfterTerminate", func(e *env) ints { return e.in().DoAfterTerminate(func(error) { e.call() }) })
	row("DoOnCancel", func(e *env) ints { return e.in().DoOnCancel(func() { e.call() }) })
	row("DoFinally", func(e *env) ints { return e.in().DoFinally(func(error) { e.call() }).Map(e.same) })
	row("DoOnEach", func(e *env) ints { return e.in().DoOnEach(func(flux.Signal[int]) { e.call() }) })
	row("Log", func(e *env) ints { return e.in().Log("in", flux.LogTo(slog.New(slog.DiscardHandler))).Filter(e.even) })
	row("Name", func(e *env) ints { return e.in().TryMap(e.trySame).Name("same").Map(e.same) })

	rejects("DoOnSubscribe", "fn", func(f ints) { f.DoOnSubscribe(nil) })
	rejects("DoOnComplete", "fn", func(f ints) { f.DoOnComplete(nil) })
	rejects("DoOnError", "fn", func(f ints) { f.DoOnError(nil) })
	rejects("DoOnTerminate", "fn", func(f ints) { f.DoOnTerminate(nil) })
	rejects("DoAfterTerminate", "fn", func(f ints) { f.DoAfterTerminate(nil) })
	rejects("DoOnCancel", "fn", func(f ints) { f.DoOnCancel(nil) })
	rejects("DoFinally", "fn", func(f ints) { f.DoFinally(nil) })
	rejects("DoOnEach", "fn", func(f ints) { f.DoOnEach(nil) })
	rejects("LogTo", "logger", func(ints) { flux.LogTo(nil) })
	rejects("Name", "name", func(f ints) { f.Name("") })
}

func init() { // reducing
	row("Reduce", func(e *env) oneInt { return e.in().Reduce(func(a, v int) int { e.fold(a, v); return a }) }, reduces)
	row("Fold", func(e *env) oneInt { return e.in().Fold(-1, e.fold) }, reduces)
	row("Collect", func(e *env) flux.Mono[[]int] {
		return e.in().Collect(func() []int { e.call(); return nil }, func(all []int, v int) []int { return append(all, e.same(v)) })
	}, reduces)
	row("Count", func(e *env) oneInt { return e.in().Count() }, reduces, absorbs)
	row("CollectList", func(e *env) flux.Mono[[]int] { return e.in().CollectList() }, reduces)
	row("CollectSortedList", func(e *env) flux.Mono[[]int] { return e.in().CollectSortedList(descending) }, reduces)
	row("Sort", func(e *env) ints { return e.in().Sort(descending).Map(e.same) }, reduces)
	row("CollectMap", func(e *env) ints {
		return e.in().CollectMap(e.key).Flux().FlatMapSlice(func(m map[int]int) []int { return slices.Sorted(maps.Values(m)) })
	}, reduces)
	row("Any", func(e *env) flux.Mono[bool] { return e.in().Any(func(v int) bool { return e.same(v) == 9 }) }, reduces, absorbs, stopsEarly)
	row("Every", func(e *env) flux.Mono[bool] { return e.in().Every(e.below(size)) }, reduces, absorbs)
	row("HasElements", func(e *env) flux.Mono[bool] { return e.in().HasElements() }, reduces, absorbs, stopsEarly)

	rejects("Reduce", "fn", func(f ints) { f.Reduce(nil) })
	rejects("Fold", "fn", func(f ints) { f.Fold(0, nil) })
	rejects("Collect", "seed", func(f ints) { f.Collect[int](nil, nil) })
	rejects("CollectSortedList", "compare", func(f ints) { f.CollectSortedList(nil) })
	rejects("Sort", "compare", func(f ints) { f.Sort(nil) })
	rejects("CollectMap", "key", func(f ints) { f.CollectMap[int](nil) })
	rejects("Any", "test", func(f ints) { f.Any(nil) })
	rejects("Every", "test", func(f ints) { f.Every(nil) })
}

func init() { // errors
	row("OnErrorResume", func(e *env) ints {
		return broken().OnErrorResume(func(error) ints { e.call(); return e.in() }).Map(e.same)
	})
	row("OnErrorResume/input", func(e *env) ints { return e.in().OnErrorResume(func(error) ints { return e.other() }) }, recovers)
	row("OnErrorReturn", func(e *env) ints { return e.in().OnErrorReturn(-1) }, recovers)
	row("OnErrorMap", func(e *env) ints {
		return e.in().OnErrorMap(func(err error) error { return fmt.Errorf("mapped: %w", err) })
	})
	row("OnErrorComplete", func(e *env) ints { return e.in().OnErrorComplete() }, recovers)
	row("Retry", func(e *env) ints { return e.in().Retry(2) }, repeats, recovers)
	row("Retry/backoff", func(e *env) ints { return failOnce(e.in()).Map(e.same) })
	row("TryMap/SkipIf", func(e *env) ints {
		return e.in().TryMap(func(v int) (int, error) { return v, cmp.Or(e.try(), breakOdd(v)) }, flux.SkipIf(isBroken))
	})
	row("MapAsync/RetryItem", func(e *env) ints {
		return e.in().MapAsync(3, func(_ context.Context, v int) (int, error) { return v, cmp.Or(e.try(), breakOdd(v)) },
			flux.RetryItem(2, flux.Backoff(tick, tick), flux.RetryIf(isBroken)), flux.SkipIf(isBroken))
	})

	rejects("OnErrorResume", "fn", func(f ints) { f.OnErrorResume(nil) })
	rejects("OnErrorMap", "fn", func(f ints) { f.OnErrorMap(nil) })
	rejects("Retry", "n", func(f ints) { f.Retry(-1) })
	rejects("Backoff", "longest", func(ints) { flux.Backoff(2*tick, tick) })
	rejects("Jitter", "share", func(ints) { flux.Jitter(math.NaN()) })
	rejects("SkipIf", "test", func(ints) { flux.SkipIf(nil) })
}

func breakOdd(v int) error {
	if v%2 != 0 {
		return errBroken
	}
	return nil
}

func init() { // combining and flattening
	row("flux.Concat", func(e *env) ints { return flux.Concat(e.other(), flux.Empty[int](), e.in()).Filter(e.even) })
	row("ConcatWith", func(e *env) ints { return e.in().ConcatWith(e.other()) })
	row("StartWith", func(e *env) ints { return e.in().StartWith(-1, -2) })
	row("SwitchIfEmpty", func(e *env) ints { return e.in().SwitchIfEmpty(e.other()) })
	row("DefaultIfEmpty", func(e *env) ints { return e.in().DefaultIfEmpty(-1) })
	row("Then", func(e *env) oneInt { return e.in().Then(flux.Value(-1)) }, reduces)
	row("ThenMany", func(e *env) ints { return e.other().ThenMany(e.in()) })
	row("flux.Merge", func(e *env) ints { return flux.Merge(e.in(), e.other()) }, unordered)
	row("flux.MergeAll", func(e *env) ints { return flux.MergeAll([]ints{e.in(), e.other()}, flux.Ordered()) })
	row("MergeWith", func(e *env) ints { return e.other().MergeWith(e.in()) }, unordered)
	row("FlatMapMono", func(e *env) ints { return e.in().FlatMapMono(e.innerMono) }, unordered)
	row("FlatMapSlice", func(e *env) ints { return e.in().FlatMapSlice(e.parts).Map(e.same) })
	row("FlatMapSlice/batches", func(e *env) ints {
		return e.in().Buffer(5).FlatMapSlice(func(b []int) []int { e.call(); return b }).Filter(e.even)
	})
	row("FlatMapSeq", func(e *env) ints {
		return e.in().FlatMapSeq(func(v int) iter.Seq[int] {
			e.call()
			return func(yield func(int) bool) {
				if yield(v) {
					e.call()
					yield(-1)
				}
			}
		}).Map(e.same)
	}, absorbs)
	row("Expand", func(e *env) ints {
		return e.in().Expand(func(v int) ints {
			if e.call(); v >= size {
				return flux.Empty[int]()
			}
			return e.input(firstOther+4*v, v%3, completes)
		}).Map(e.same)
	})
	row("DelayUntil", func(e *env) ints {
		return e.in().DelayUntil(func(v int) oneInt {
			e.call()
			return flux.Call(func(ctx context.Context) (int, error) { return e.slow(ctx, -1) })
		}, flux.Concurrency(3))
	})

	rejects("FlatMapMono", "fn", func(f ints) { f.FlatMapMono[int](nil) })
	rejects("FlatMapSlice", "fn", func(f ints) { f.FlatMapSlice[int](nil) })
	rejects("FlatMapSeq", "fn", func(f ints) { f.FlatMapSeq[int](nil) })
	rejects("Expand", "fn", func(f ints) { f.Expand(nil) })
	rejects("DelayUntil", "fn", func(f ints) { f.DelayUntil[int](nil) })
}

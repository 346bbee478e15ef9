package differential

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/reactive"
)

func init() {
	op("empty", "", func(node) ints { return flux.Empty[int]() })
	op("never", "", func(node) ints { return flux.Never[int]() })
	op("generate", "z", func(a node) ints {
		return flux.Generate(0, func(i *int) (int, error) {
			if *i++; *i > a.n(0) {
				return 0, flux.ErrDone
			}
			return *i, nil
		})
	})
	op("defer", "F", func(a node) ints { return flux.Defer(func(context.Context) ints { return a.in(0) }) })
	op("using", "zF", func(a node) ints {
		return flux.Using(func(context.Context) (int, error) { return failOn(0)(a.n(0)) },
			func(int) ints { return a.in(0) }, func(int, error) error { return nil })
	})
	op("handle", "nF", func(a node) ints {
		return a.in(0).Handle(func(v int) (int, bool, error) {
			if v%8 == 7 {
				return v, true, flux.ErrDone
			}
			return v + 1, notMultipleOf(a.n(0))(v), nil
		})
	})
	op("index", "F", func(a node) ints { return a.in(0).Index(mix) })
	op("scan", "F", func(a node) ints { return a.in(0).Scan(mix) })
	op("scanFrom", "zF", func(a node) ints { return a.in(0).ScanFrom(a.n(0), mix) })
	op("materialize", "F", func(a node) ints {
		return a.in(0).Materialize().Map(func(s flux.Signal[int]) int { return s.Value + 100*bit(s.End) + bit(s.Err != nil) })
	})
	op("peek", "F", func(a node) ints {
		return a.in(0).DoOnNext(func(int) {}).DoOnRequest(func(int64) {}).DoOnError(func(error) {}).DoFinally(func(error) {})
	})
	op("peekAtEnd", "F", func(a node) ints {
		return a.in(0).DoOnSubscribe(func() {}).DoOnEach(func(flux.Signal[int]) {}).DoOnCancel(func() {}).DoOnComplete(func() {}).
			DoOnTerminate(func(error) {}).DoAfterTerminate(func(error) {}).DoOnDiscard(func(int, reactive.Reason) {})
	})
	op("transformDeferred", "F", func(a node) ints {
		return a.in(0).TransformDeferred(func(_ context.Context, f ints) ints { return numbered(f) }).ContextWrite(context.WithoutCancel)
	})
	op("takeWhile", "nF", func(a node) ints { return a.in(0).TakeWhile(notMultipleOf(a.n(0))) })
	op("takeUntil", "nF", func(a node) ints { return a.in(0).TakeUntil(notMultipleOf(a.n(0))) })
	op("takeUntilOther", "PP", func(a node) ints { return timed(a.in(0).TakeUntilOther(a.in(1))) })
	op("takeLast", "zF", func(a node) ints { return a.in(0).TakeLast(a.n(0)) })
	op("skip", "zF", func(a node) ints { return a.in(0).Skip(a.n(0)) })
	op("skipWhile", "nF", func(a node) ints { return a.in(0).SkipWhile(notMultipleOf(a.n(0))) })
	op("skipUntilOther", "PP", func(a node) ints { return timed(a.in(0).SkipUntilOther(a.in(1))) })
	op("skipLast", "zF", func(a node) ints { return a.in(0).SkipLast(a.n(0)) })
	op("distinct", "nF", func(a node) ints { return a.in(0).Distinct(modulo(a.n(0))) })
	op("distinctUntilChanged", "nF", func(a node) ints { return a.in(0).DistinctUntilChanged(modulo(a.n(0))) })
	op("filterWhen", "nFF", func(a node) ints {
		return a.in(0).FilterWhen(func(v int) flux.Mono[bool] { return inner(a.in(1))(v).Map(notMultipleOf(a.n(0))).Next() })
	})
	op("next", "F", func(a node) ints { return a.in(0).Next().Flux() })
	op("last", "F", func(a node) ints { return a.in(0).Last().Flux() })
	op("single", "F", func(a node) ints { return a.in(0).Single().Flux() })
	op("singleOrEmpty", "F", func(a node) ints { return a.in(0).SingleOrEmpty().Flux() })
	op("ignoreElements", "F", func(a node) ints { return a.in(0).IgnoreElements().Flux() })
	op("reduce", "F", func(a node) ints { return a.in(0).Reduce(mix).Flux() })
	op("fold", "zF", func(a node) ints { return a.in(0).Fold(a.n(0), mix).Flux() })
	op("collect", "zF", func(a node) ints { return a.in(0).Collect(func() int { return a.n(0) }, mix).Flux() })
	op("count", "F", func(a node) ints { return a.in(0).Count().Flux() })
	op("collectList", "F", func(a node) ints { return a.in(0).CollectList().Flux().Map(digest) })
	op("collectSortedList", "F", func(a node) ints { return a.in(0).CollectSortedList(byLastDigit).Flux().Map(digest) })
	op("collectMap", "nF", func(a node) ints {
		return a.in(0).CollectMap(modulo(a.n(0))).Flux().Map(func(m map[int]int) int { return digest(slices.Sorted(maps.Values(m))) })
	})
	op("sort", "F", func(a node) ints { return a.in(0).Sort(byLastDigit) })
	op("any", "nF", func(a node) ints { return a.in(0).Any(notMultipleOf(a.n(0))).Flux().Map(bit) })
	op("every", "nF", func(a node) ints { return a.in(0).Every(notMultipleOf(a.n(0))).Flux().Map(bit) })
	op("hasElements", "F", func(a node) ints { return a.in(0).HasElements().Flux().Map(bit) })
	op("concat", "FFF", func(a node) ints { return flux.Concat(a.in(0), a.in(1), a.in(2)) })
	op("startWith", "zzF", func(a node) ints { return a.in(0).StartWith(values(a.n(0), a.n(1))...) })
	op("switchIfEmpty", "FF", func(a node) ints { return a.in(0).SwitchIfEmpty(a.in(1)) })
	op("defaultIfEmpty", "zF", func(a node) ints { return a.in(0).DefaultIfEmpty(a.n(0)) })
	op("then", "FF", func(a node) ints { return a.in(0).Then(a.in(1).Next()).Flux() })
	op("thenMany", "FF", func(a node) ints { return a.in(0).ThenMany(a.in(1)) })
	op("repeat", "nF", func(a node) ints { return a.in(0).Repeat(a.n(0) - 1) })
	op("merge", "PPP", func(a node) ints { return timed(flux.Merge(a.in(0), a.in(1), a.in(2))) })
	op("mergeThenSort", "FF", func(a node) ints {
		return a.in(0).OnErrorComplete().MergeWith(a.in(1).OnErrorComplete()).Sort(cmp.Compare)
	})
	op("mergeSequential", "FF", func(a node) ints { return flux.MergeAll([]ints{a.in(0), a.in(1)}, flux.Ordered()) })
	op("mergeDelayError", "PP", func(a node) ints { return timed(flux.MergeAll([]ints{a.in(0), a.in(1)}, flux.DelayErrors())) })
	op("concatMapDelayError", "FF", func(a node) ints { return a.in(0).OnErrorComplete().ConcatMap(inner(a.in(1)), flux.DelayErrors()) })
	op("flatMapMono", "PP", func(a node) ints {
		return timed(a.in(0).FlatMapMono(func(v int) flux.Mono[int] { return inner(a.in(1))(v).Next() }))
	})
	op("flatMapSlice", "F", func(a node) ints { return a.in(0).FlatMapSlice(func(v int) []int { return values(v, v%4) }) })
	op("flatMapSeq", "F", func(a node) ints {
		return a.in(0).FlatMapSeq(func(v int) iter.Seq[int] { return slices.Values(values(v, v%4)) })
	})
	op("expand", "F", func(a node) ints {
		return a.in(0).Expand(func(v int) ints { return flux.Range(v/4, 2*bit(v%16 > 2)).TryMap(failOn(6)) }).Take(30)
	})
	op("delayUntil", "FF", func(a node) ints {
		return a.in(0).DelayUntil(func(v int) flux.Mono[int] { return inner(a.in(1))(v).IgnoreElements() })
	})
	op("onErrorResume", "FF", func(a node) ints { return a.in(0).OnErrorResume(func(error) ints { return a.in(1) }) })
	op("onErrorReturn", "zF", func(a node) ints { return a.in(0).OnErrorReturn(a.n(0)) })
	op("onErrorMap", "zF", func(a node) ints { return a.in(0).OnErrorMap(func(error) error { return failure(a.n(0)) }) })
	op("onErrorComplete", "F", func(a node) ints { return a.in(0).OnErrorComplete() })
	op("retry", "nF", func(a node) ints { return a.in(0).Retry(a.n(0) - 1) })
	op("retryBackoff", "ndP", func(a node) ints {
		return timed(a.in(0).Retry(a.n(0), flux.Backoff(a.time(1), 3*a.time(1)), flux.Jitter(0)))
	})
}

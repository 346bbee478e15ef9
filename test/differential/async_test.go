package differential

import (
	"cmp"
	"context"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/sink"
)

func init() {
	op("intervalIntoSlow", "ddz", func(a node) ints {
		return slowConsumer(flux.Interval(a.time(1)).Map(func(i int) int { return mix(i, 0) }).Take(a.n(2)), a.time(0))
	})
	op("interval", "ddz", func(a node) ints { return timed(flux.Interval(a.time(0), flux.FirstAfter(a.time(1))).Take(a.n(2))) })
	op("limitRate", "nF", func(a node) ints { return a.in(0).LimitRate(a.n(0)) })
	op("onBackpressureBuffer", "F", func(a node) ints { return a.in(0).OnBackpressure(sink.Unbounded()) })
	op("onBackpressureDrop", "dP", func(a node) ints { return slowConsumer(a.in(0).OnBackpressure(sink.Drop()), a.time(0)) })
	op("onBackpressureLatest", "dP", func(a node) ints { return slowConsumer(a.in(0).OnBackpressure(sink.Latest()), a.time(0)) })
	op("onBackpressureDropOldest", "dnP", func(a node) ints {
		return slowConsumer(a.in(0).OnBackpressure(sink.DropOldest(a.n(1))), a.time(0))
	})
	op("onBackpressureError", "dP", func(a node) ints { return slowConsumer(a.in(0).OnBackpressure(sink.Error(0)), a.time(0)) })
	op("bufferUntil", "nF", func(a node) ints { return a.in(0).BufferUntil(notMultipleOf(a.n(0))).Map(digest) })
	op("bufferUntilBefore", "nF", func(a node) ints { return a.in(0).BufferUntil(notMultipleOf(a.n(0)), flux.CutBefore()).Map(digest) })
	op("bufferWhile", "nF", func(a node) ints { return a.in(0).BufferWhile(notMultipleOf(a.n(0))).Map(digest) })
	op("bufferUntilChanged", "nF", func(a node) ints { return a.in(0).BufferUntilChanged(modulo(a.n(0))).Map(digest) })
	op("bufferSliding", "nnF", func(a node) ints { return a.in(0).BufferSliding(a.n(0), a.n(1)).Map(digest) })
	op("bufferOn", "PP", func(a node) ints { return timed(a.in(0).BufferOn(a.in(1).OnErrorComplete()).Map(digest)) })
	op("window", "nF", func(a node) ints { return a.in(0).Window(a.n(0)).ConcatMap(numbered) })
	op("windowUntil", "nF", func(a node) ints { return a.in(0).WindowUntil(notMultipleOf(a.n(0))).ConcatMap(numbered) })
	op("windowUntilBefore", "nF", func(a node) ints {
		return a.in(0).WindowUntil(notMultipleOf(a.n(0)), flux.CutBefore()).ConcatMap(numbered)
	})
	op("windowWhile", "nF", func(a node) ints { return a.in(0).WindowWhile(notMultipleOf(a.n(0))).ConcatMap(numbered) })
	op("windowUntilChanged", "nF", func(a node) ints { return a.in(0).WindowUntilChanged(modulo(a.n(0))).ConcatMap(numbered) })
	op("windowOn", "PP", func(a node) ints { return timed(a.in(0).WindowOn(a.in(1).OnErrorComplete()).ConcatMap(numbered)) })
	op("windowTimeout", "ndP", func(a node) ints { return timed(a.in(0).WindowTimeout(a.n(0), a.time(1)).ConcatMap(numbered)) })
	op("groupBy", "nP", func(a node) ints {
		return timed(a.in(0).GroupBy(modulo(a.n(0))).FlatMap(func(g flux.Group[int, int]) ints { return numbered(g.Flux) }))
	})
	op("groupByInTurn", "nF", func(a node) ints {
		return a.in(0).OnErrorComplete().Take(100).GroupBy(modulo(a.n(0))).ConcatMap(func(g flux.Group[int, int]) ints { return g.StartWith(g.Key) })
	})
	op("zip", "FF", func(a node) ints { return flux.Zip(a.in(0), lasting(a.in(1)), mix) })
	op("zipTimed", "PP", func(a node) ints { return timed(a.in(0).OnErrorComplete().ZipWith(a.in(1).OnErrorComplete(), mix)) })
	op("zip3", "FFF", func(a node) ints {
		return flux.Zip3(lasting(a.in(1)), a.in(0), lasting(a.in(2)), func(x, y, z int) int { return digest([]int{x, y, z}) })
	})
	op("zipAll", "FFF", func(a node) ints {
		return flux.ZipAll([]ints{lasting(a.in(1)), a.in(0), lasting(a.in(2))}).Map(digest)
	})
	op("combineLatest", "PP", func(a node) ints { return timed(flux.CombineLatest(a.in(0), a.in(1), mix)) })
	op("combineLatestAll", "PPP", func(a node) ints {
		return timed(flux.CombineLatestAll([]ints{a.in(0), a.in(1), a.in(2)}).Map(digest))
	})
	op("withLatestFrom", "PP", func(a node) ints { return timed(a.in(0).WithLatestFrom(a.in(1), mix)) })
	op("mergeSorted", "FF", func(a node) ints {
		return flux.MergeSorted([]ints{a.in(0).OnErrorComplete(), a.in(1).OnErrorComplete()}, byLastDigit)
	})
	op("firstWithSignal", "PP", func(a node) ints { return timed(flux.FirstWithSignal(a.in(0), a.in(1))) })
	op("firstWithValue", "PP", func(a node) ints { return timed(flux.FirstWithValue(a.in(0), a.in(1))) })
	op("switchMap", "PP", func(a node) ints { return timed(a.in(0).SwitchMap(inner(a.in(1)))) })
	op("timeout", "dP", func(a node) ints { return timed(a.in(0).Timeout(2 * a.time(0))) })
	op("delayElements", "dF", func(a node) ints { return a.in(0).DelayElements(a.time(0)) })
	op("delayElementsTimed", "dP", func(a node) ints { return timed(a.in(0).DelayElements(a.time(0))) })
	op("delaySequence", "dP", func(a node) ints { return timed(a.in(0).DelaySequence(a.time(0))) })
	op("delaySubscription", "dP", func(a node) ints { return timed(a.in(0).DelaySubscription(a.time(0))) })
	op("sample", "dP", func(a node) ints { return timed(a.in(0).Sample(2 * a.time(0))) })
	op("sampleFirst", "dP", func(a node) ints { return timed(a.in(0).SampleFirst(2 * a.time(0))) })
	op("debounce", "dP", func(a node) ints { return timed(a.in(0).Debounce(2 * a.time(0))) })
	op("elapsed", "P", func(a node) ints {
		return free(a.in(0).Timed().Map(func(t flux.Timed[int]) int { return mix(t.Value, int(t.Elapsed.Milliseconds()%997)) }))
	})
	op("share", "F", func(a node) ints { return flux.Defer(func(context.Context) ints { return a.in(0).Share() }) })
	op("refCount", "F", func(a node) ints {
		return flux.Defer(func(context.Context) ints { return a.in(0).Publish().RefCount(1) })
	})
	op("autoConnect", "F", func(a node) ints {
		// It outlives its subscriber, so Using ends it.
		return flux.Using(func(ctx context.Context) (context.Context, error) { return ctx, nil },
			func(ctx context.Context) ints { return a.in(0).Take(100).Publish().AutoConnect(ctx, 1) },
			func(context.Context, error) error { return nil })
	})
	op("cache", "F", func(a node) ints {
		return flux.Defer(func(context.Context) ints { return a.in(0).OnErrorComplete().Take(100).Cache().Repeat(1) })
	})
	op("publishWith", "F", func(a node) ints {
		return a.in(0).OnErrorComplete().PublishWith(func(shared ints) ints { return flux.Zip(shared, shared.Skip(1), mix) })
	})
	op("mapParallel", "nF", func(a node) ints { return a.in(0).MapParallel(a.n(0), func(v int) int { return mix(v, 1) }) })
	op("parallel", "nF", func(a node) ints {
		return a.in(0).OnErrorComplete().Parallel(a.n(0), func(rail ints) ints { return rail.Filter(notMultipleOf(2)) }).Sort(cmp.Compare)
	})
}

package differential

import (
	"context"
	"slices"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxtest"
	"github.com/sluice/sluice/scheduler"
	"github.com/sluice/sluice/sink"
)

// Each operator has a twin in Pipelines.java.
func init() {
	op("range", "zz", func(a node) ints { return flux.Range(a.n(0), 2*a.n(1)) })
	op("values", "zz", func(a node) ints { return flux.FromSlice(values(a.n(0), a.n(1))) })
	op("valuesThenError", "zz", func(a node) ints {
		return flux.From(fluxtest.NewScript[int]().Next(values(a.n(0), a.n(1))...).Error(failure(a.n(0))))
	})
	op("just", "z", func(a node) ints { return flux.Just(a.n(0)) })
	op("error", "z", func(a node) ints { return flux.Error[int](failure(a.n(0))) })
	op("fromSeq", "zz", func(a node) ints { return flux.FromSeq(slices.Values(values(a.n(0), a.n(1)))) })
	op("call", "z", func(a node) ints {
		return flux.Call(func(context.Context) (int, error) { return failOn(0)(a.n(0)) }).Flux()
	})
	op("create", "zz", func(a node) ints {
		return flux.Create(sink.Unbounded(), func(_ context.Context, s *sink.Sink[int]) error {
			for _, v := range values(a.n(0), a.n(1)) {
				s.Next(v)
			}
			return nil
		})
	})
	op("paced", "dzzn", func(a node) ints { return paced(a.time(0), a.n(1), a.n(2), a.n(3)) })

	op("map", "zF", func(a node) ints { return a.in(0).Map(func(v int) int { return mix(v, a.n(0)) }) })
	op("failOn", "zF", func(a node) ints { return a.in(0).TryMap(failOn(a.n(0))) })
	op("filter", "nF", func(a node) ints { return a.in(0).Filter(notMultipleOf(a.n(0))) })
	op("take", "zF", func(a node) ints { return a.in(0).Take(a.n(0)) })
	op("publishOn", "nF", func(a node) ints { return a.in(0).PublishOn(scheduler.Single(), flux.Prefetch(a.n(0))) })
	op("subscribeOn", "F", func(a node) ints { return a.in(0).SubscribeOn(scheduler.Single()) })
	op("buffer", "nF", func(a node) ints { return a.in(0).Buffer(a.n(0)).Map(digest) })
	op("bufferTimeout", "ndP", func(a node) ints { return timed(a.in(0).BufferTimeout(a.n(0), a.time(1)).Map(digest)) })
	op("concatMap", "FF", func(a node) ints { return a.in(0).ConcatMap(inner(a.in(1))) })
	op("flatMapSequential", "nnFF", func(a node) ints {
		return a.in(0).FlatMap(inner(a.in(1)), flux.Ordered(), flux.Concurrency(a.n(0)), flux.Prefetch(a.n(1)))
	})
	op("flatMap", "PP", func(a node) ints { return timed(a.in(0).FlatMap(inner(a.in(1)))) })
	op("mapAsync", "nzdF", func(a node) ints { return a.in(0).MapAsync(a.n(0), slowlyFailOn(a.time(2), a.n(1))) })
	op("mapAsyncUnordered", "zdP", func(a node) ints {
		return timed(a.in(0).MapAsync(256, slowlyFailOn(a.time(1), a.n(0)), flux.Unordered()))
	})
}

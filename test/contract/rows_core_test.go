package contract

import (
	"context"
	"slices"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxtest"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/scheduler"
	"github.com/sluice/sluice/sink"
)

// madeUp returns n items that no input has.
func madeUp(n int) (items []int) {
	for i := range n {
		items = append(items, -1-i)
	}
	return items
}

func init() {
	row("flux.Range", func(*env) ints { return flux.Range(-size, size) })
	row("flux.Just", func(*env) ints { return flux.Just(madeUp(size)...) })
	row("flux.Just/one", func(*env) ints { return flux.Just(-1) })
	row("flux.Just/none", func(*env) ints { return flux.Just[int]() })
	row("flux.FromSlice", func(*env) ints { return flux.FromSlice(madeUp(size)) })
	row("flux.Error", func(*env) ints { return flux.Error[int](errUser) })
	row("flux.From", func(e *env) ints { return flux.From(struct{ reactive.Publisher[int] }{e.in()}) })
	row("flux.From/misbehaving", func(*env) ints {
		return flux.From(fluxtest.NewScript[int](fluxtest.IgnoreEnd, fluxtest.SubscribeTwice).
			Next(madeUp(size)...).Complete().Error(errUser))
	})
	row("flux.FromSeq", func(e *env) ints {
		return flux.FromSeq(func(yield func(int) bool) {
			e.call()
			slices.Values(e.own(size))(yield)
		})
	})
	row("flux.FromChan", func(*env) ints {
		ch := make(chan int, size)
		for _, item := range madeUp(size) {
			ch <- item
		}
		close(ch)
		return flux.FromChan(ch)
	}, shared)
	row("flux.Call", func(e *env) oneInt {
		return flux.Call(func(ctx context.Context) (int, error) { return e.slow(ctx, -1) })
	})
	row("Mono.Flux", func(e *env) ints { return e.mono().Flux() })
	for name, c := range map[string]struct {
		sink.Strategy
		trait
	}{
		"Buffer(0)": {sink.Buffer(0), 0}, "Buffer(3)": {sink.Buffer(3), 0}, "Unbounded": {sink.Unbounded(), 0},
		"Latest": {sink.Latest(), lossy}, "Drop": {sink.Drop(), lossy},
		"DropOldest": {sink.DropOldest(3), lossy}, "Error": {sink.Error(3), lossy | recovers},
	} {
		row("flux.Create/"+name, func(e *env) ints {
			return flux.Create(c.Strategy, func(_ context.Context, s *sink.Sink[int]) error {
				for _, item := range e.own(size) {
					if !s.Next(item) {
						break
					}
				}
				return e.try()
			})
		}, c.trait)
	}

	row("Map", func(e *env) ints { return e.in().Map(e.same) })
	row("Map/type", func(e *env) batches { return e.in().Map(func(v int) []int { e.call(); return []int{v} }) })
	row("TryMap", func(e *env) ints { return e.in().TryMap(e.trySame) })
	row("TryMap/skip", func(e *env) ints { return e.in().TryMap(skipOdd) })
	row("Filter", func(e *env) ints { return e.in().Filter(e.even) })
	row("Take", func(e *env) ints { return e.in().Take(9) }, stopsEarly)
	row("Take/none", func(e *env) ints { return e.in().Take(0) }, stopsEarly)
	row("Take/filtered", func(e *env) ints { return e.in().Take(9).Filter(e.even) }, stopsEarly)
	row("DoOnNext", func(e *env) ints { return e.in().DoOnNext(e.see) })
	row("DoOnRequest", func(e *env) ints { return e.in().DoOnRequest(func(int64) { e.call() }).Filter(e.even) })
	row("DoOnDiscard", func(e *env) ints {
		return e.in().Filter(e.even).DoOnDiscard(func(int, reactive.Reason) {})
	})
	row("Buffer", func(e *env) batches { return e.in().Buffer(5) })
	row("Buffer/filtered", func(e *env) batches { return e.in().Buffer(5).Filter(func(b []int) bool { return e.even(b[0]) }) })
	row("BufferTimeout", func(e *env) batches { return e.in().BufferTimeout(5, 2*tick) }, lossy)

	row("PublishOn", func(e *env) ints { return e.in().PublishOn(scheduler.Single()).Map(e.same) })
	row("PublishOn/one", func(e *env) ints { return e.in().PublishOn(scheduler.Parallel(2), flux.Prefetch(1)).Filter(e.even) })
	row("PublishOn/immediate", func(e *env) ints { return e.in().PublishOn(scheduler.Immediate(), flux.Prefetch(4)) })
	row("PublishOn/one slot for all", func(e *env) ints {
		s := scheduler.Single()
		return e.in().SubscribeOn(s).PublishOn(s, flux.Prefetch(3)).Map(e.same).PublishOn(s, flux.Prefetch(2))
	})
	row("SubscribeOn", func(e *env) ints { return e.in().SubscribeOn(scheduler.Single()).Filter(e.even) })
	row("SubscribeOn/flattened", func(e *env) ints { return e.in().ConcatMap(e.inner).SubscribeOn(scheduler.Single()) })
	row("MapAsync", func(e *env) ints { return e.in().MapAsync(3, e.slow) })
	row("MapAsync/tight", func(e *env) ints {
		return e.in().MapAsync(2, func(_ context.Context, v int) (int, error) { return skipOdd(e.same(v)) }, flux.Prefetch(1))
	})
	row("MapAsync/unordered", func(e *env) ints { return e.in().MapAsync(3, e.slow, flux.Unordered()) }, unordered)
	row("MapByKey", func(e *env) ints { return e.in().MapByKey(2, e.key, e.slow, flux.Prefetch(4)) }, unordered)

	row("FlatMap", func(e *env) ints { return e.in().FlatMap(e.inner) }, unordered)
	row("FlatMap/tight", func(e *env) ints {
		return e.in().FlatMap(e.inner, flux.Concurrency(2), flux.Prefetch(1)).Filter(e.even)
	}, unordered)
	row("FlatMap/scalar", func(e *env) ints { return e.in().FlatMap(func(v int) ints { return flux.Just(e.same(v)) }) }, unordered)
	row("FlatMap/ordered", func(e *env) ints { return e.in().FlatMap(e.inner, flux.Ordered(), flux.Concurrency(3)) })
	row("FlatMap/delayed errors", func(e *env) ints {
		return e.in().FlatMap(func(v int) ints { return e.inner(v).TryMap(e.trySame) }, flux.DelayErrors())
	}, unordered)
	row("ConcatMap", func(e *env) ints { return e.in().ConcatMap(e.inner).Map(e.same) })
	row("ConcatMap/failing inner", func(e *env) ints {
		return e.in().ConcatMap(func(v int) ints { return e.inner(v).TryMap(e.trySame) })
	})

	rejects("flux.Range", "count", func(ints) { flux.Range(0, -1) })
	rejects("flux.Error", "err", func(ints) { flux.Error[int](nil) })
	rejects("flux.From", "publisher", func(ints) { flux.From[int](nil) })
	rejects("flux.FromSeq", "seq", func(ints) { flux.FromSeq[int](nil) })
	rejects("flux.FromChan", "ch", func(ints) { flux.FromChan[int](nil) })
	rejects("flux.Call", "fn", func(ints) { flux.Call[int](nil) })
	rejects("flux.Create", "produce", func(ints) { flux.Create[int](sink.Drop(), nil) })
	rejects("Map", "fn", func(f ints) { f.Map[int](nil) })
	rejects("TryMap", "fn", func(f ints) { f.TryMap[int](nil) })
	rejects("Filter", "keep", func(f ints) { f.Filter(nil) })
	rejects("Take", "n", func(f ints) { f.Take(-1) })
	rejects("DoOnNext", "fn", func(f ints) { f.DoOnNext(nil) })
	rejects("DoOnRequest", "fn", func(f ints) { f.DoOnRequest(nil) })
	rejects("DoOnDiscard", "fn", func(f ints) { f.DoOnDiscard[int](nil) })
	rejects("Buffer", "n", func(f ints) { f.Buffer(0) })
	rejects("BufferTimeout", "maxWait", func(f ints) { f.BufferTimeout(1, 0) })
	rejects("PublishOn", "scheduler", func(f ints) { f.PublishOn(nil) })
	rejects("SubscribeOn", "scheduler", func(f ints) { f.SubscribeOn(nil) })
	rejects("MapAsync", "fn", func(f ints) { f.MapAsync[int](1, nil) })
	rejects("MapByKey", "key", func(f ints) { f.MapByKey[int, int](1, nil, nil) })
	rejects("FlatMap", "fn", func(f ints) { f.FlatMap[int](nil) })
	rejects("ConcatMap", "fn", func(f ints) { f.ConcatMap[int](nil) })
}

func skipOdd(v int) (int, error) {
	if v%2 != 0 {
		return v, reactive.ErrSkip
	}
	return v, nil
}

package contract

import (
	"cmp"
	"context"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/sink"
)

func init() {
	timeRows()
	combinerRows()
	cutRows()
	windowRows()
	sharedRows()
	backpressureRows()
}

func timeRows() {
	row("flux.Interval", func(*env) ints { return flux.Interval(tick).Map(func(i int) int { return -1 - i }) }, endless)
	row("Timeout", func(e *env) ints { return e.in().Timeout(100 * tick) })
	row("Timeout/filtered", func(e *env) ints { return e.in().Timeout(100 * tick).Filter(e.even) })
	row("Timeout/expires", func(e *env) ints { return e.in().Timeout(2 * tick) }, lossy, stopsEarly)
	row("DelayElements", func(e *env) ints { return e.in().DelayElements(tick) })
	row("DelaySequence", func(e *env) ints { return e.in().DelaySequence(2*tick, flux.Prefetch(4)).Filter(e.even) })
	row("DelaySubscription", func(e *env) ints { return e.in().DelaySubscription(tick) })
	row("RateLimit", func(e *env) ints { return e.in().RateLimit(5, tick) })
	row("Sample", func(e *env) ints { return e.in().Sample(2 * tick) }, lossy, greedy)
	row("SampleFirst", func(e *env) ints { return e.in().SampleFirst(2 * tick) }, lossy, greedy)
	row("Debounce", func(e *env) ints { return e.in().Debounce(2 * tick) }, lossy, greedy)
	row("Timed", func(e *env) ints { return e.in().Timed().Map(func(t flux.Timed[int]) int { return t.Value }) })

	rejects("flux.Interval", "period", func(ints) { flux.Interval(0) })
	rejects("Timeout", "limit", func(f ints) { f.Timeout(0) })
	rejects("DelayElements", "d", func(f ints) { f.DelayElements(-1) })
	rejects("DelaySequence", "d", func(f ints) { f.DelaySequence(-1) })
	rejects("DelaySubscription", "d", func(f ints) { f.DelaySubscription(-1) })
	rejects("RateLimit", "per", func(f ints) { f.RateLimit(1, 0) })
	rejects("Sample", "period", func(f ints) { f.Sample(0) })
	rejects("SampleFirst", "period", func(f ints) { f.SampleFirst(0) })
	rejects("Debounce", "quiet", func(f ints) { f.Debounce(0) })
}

func combinerRows() {
	row("flux.Zip", func(e *env) batches { return flux.Zip(e.in(), e.other(), e.pair) }, stopsEarly)
	row("ZipWith", func(e *env) batches { return e.in().ZipWith(e.other(), e.pair, flux.Prefetch(2)) }, stopsEarly)
	row("flux.Zip3", func(e *env) batches {
		return flux.Zip3(e.in(), e.other(), flux.Just(madeUp(size)...), func(a, b, c int) []int { e.call(); return []int{a, b, c} })
	}, stopsEarly)
	row("flux.ZipAll", func(e *env) batches { return flux.ZipAll([]ints{e.in(), e.other()}, flux.Prefetch(1)) }, stopsEarly)
	row("flux.CombineLatest", func(e *env) batches { return flux.CombineLatest(e.in(), e.other(), e.pair) }, lossy, copies, stopsEarly)
	row("flux.CombineLatestAll", func(e *env) batches {
		return flux.CombineLatestAll([]ints{e.in(), e.other(), e.other()}, flux.Prefetch(2))
	}, lossy, copies, stopsEarly)
	row("WithLatestFrom", func(e *env) batches { return e.in().WithLatestFrom(e.other(), e.pair) }, lossy, copies)
	row("flux.MergeSorted", func(e *env) ints {
		return flux.MergeSorted([]ints{e.in(), e.other()}, func(a, b int) int { e.call(); return cmp.Compare(a%firstOther, b%firstOther) })
	})
	row("flux.MergeSorted/eager", func(e *env) ints {
		return flux.MergeSorted([]ints{e.in(), e.other()}, cmp.Compare, flux.Eager(), flux.DelayErrors(), flux.Prefetch(2))
	}, unordered)
	row("flux.FirstWithSignal", func(e *env) ints { return flux.FirstWithSignal(e.in(), e.other()) }, lossy, stopsEarly)
	row("flux.FirstWithSignal/one answers", func(e *env) ints { return flux.FirstWithSignal(flux.Never[int](), e.in()) })
	row("flux.FirstWithValue", func(e *env) ints { return flux.FirstWithValue(e.in(), e.other()) }, lossy, stopsEarly)
	row("SwitchMap", func(e *env) ints { return e.in().SwitchMap(e.inner, flux.Prefetch(2)) }, lossy, greedy)
	row("SwitchMap/scalar", func(e *env) ints { return e.in().SwitchMap(func(v int) ints { return flux.Just(e.same(v)) }) }, lossy, greedy)

	rejects("flux.Zip", "fn", func(f ints) { flux.Zip[int, int, int](f, f, nil) })
	rejects("ZipWith", "fn", func(f ints) { f.ZipWith[int, int](f, nil) })
	rejects("flux.Zip3", "fn", func(f ints) { flux.Zip3[int, int, int, int](f, f, f, nil) })
	rejects("flux.CombineLatest", "fn", func(f ints) { flux.CombineLatest[int, int, int](f, f, nil) })
	rejects("WithLatestFrom", "fn", func(f ints) { f.WithLatestFrom[int, int](f, nil) })
	rejects("flux.MergeSorted", "compare", func(f ints) { flux.MergeSorted([]ints{f}, nil) })
	rejects("SwitchMap", "fn", func(f ints) { f.SwitchMap[int](nil) })
}

func (e *env) fifth(v int) bool    { e.call(); return v%5 == 4 }
func (e *env) notFifth(v int) bool { e.call(); return v%5 != 4 }
func (e *env) third(v int) int     { e.call(); return v / 3 }
func (e *env) weigh(v int) int     { e.call(); return 1 + v%4 }

func cutRows() {
	row("BufferUntil", func(e *env) batches { return e.in().BufferUntil(e.fifth) })
	row("BufferUntil/before", func(e *env) batches { return e.in().BufferUntil(e.fifth, flux.CutBefore(), flux.MaxSize(4)) })
	row("BufferUntil/filtered", func(e *env) batches {
		return e.in().BufferUntil(e.fifth).Filter(func(b []int) bool { return e.even(b[0]) })
	})
	row("BufferWhile", func(e *env) batches { return e.in().BufferWhile(e.notFifth) })
	row("BufferUntilChanged", func(e *env) batches { return e.in().BufferUntilChanged(e.third) })
	row("BufferWeight", func(e *env) batches { return e.in().BufferWeight(6, e.weigh) })
	row("BufferWeight/timed", func(e *env) batches { return e.in().BufferWeight(9, e.weigh, flux.MaxWait(2*tick)) }, lossy)
	row("BufferOn", func(e *env) batches {
		return e.in().BufferOn(flux.Interval(2*tick).Map(func(int) int { return -1 }), flux.MaxSize(7))
	}, lossy)
	row("BufferSliding", func(e *env) batches { return e.in().BufferSliding(4, 2) }, copies)
	row("BufferSliding/gaps", func(e *env) batches { return e.in().BufferSliding(3, 5) })

	rejects("BufferUntil", "match", func(f ints) { f.BufferUntil(nil) })
	rejects("BufferWhile", "keep", func(f ints) { f.BufferWhile(nil) })
	rejects("BufferUntilChanged", "key", func(f ints) { f.BufferUntilChanged[int](nil) })
	rejects("BufferWeight", "weigh", func(f ints) { f.BufferWeight(1, nil) })
	rejects("BufferSliding", "step", func(f ints) { f.BufferSliding(1, 0) })
}

func itself(f ints) ints { return f }

func groupItems(g flux.Group[int, int]) ints { return g.Flux }

func windowRows() {
	row("GroupBy", func(e *env) ints { return e.in().GroupBy(e.key).FlatMap(groupItems) }, unordered)
	row("GroupBy/tight", func(e *env) ints {
		return e.in().GroupBy(e.key).FlatMap(func(g flux.Group[int, int]) ints { return g.Map(e.same) }, flux.Concurrency(3), flux.Prefetch(1))
	}, unordered)
	row("GroupBy/filtered", func(e *env) ints {
		return e.in().GroupBy(e.key).Filter(func(g flux.Group[int, int]) bool { return g.Key > 0 }).FlatMap(groupItems)
	}, unordered, lossy, greedy)
	row("Window", func(e *env) ints { return e.in().Window(5).ConcatMap(itself) })
	row("Window/tight", func(e *env) ints {
		return e.in().Window(5).FlatMap(func(w ints) ints { return w.Map(e.same) }, flux.Concurrency(2), flux.Prefetch(1))
	}, unordered)
	row("Window/heads", func(e *env) ints { return e.in().Window(5).ConcatMap(func(w ints) ints { return w.Take(2) }) })
	row("Window/two", func(e *env) ints { return e.in().Window(5).Take(2).ConcatMap(itself) }, stopsEarly)
	row("WindowTimeout", func(e *env) ints { return e.in().WindowTimeout(5, 2*tick).ConcatMap(itself) })
	row("WindowUntil", func(e *env) ints { return e.in().WindowUntil(e.fifth, flux.CutBefore()).ConcatMap(itself) })
	row("WindowWhile", func(e *env) ints { return e.in().WindowWhile(e.notFifth).ConcatMap(itself) })
	row("WindowUntilChanged", func(e *env) ints { return e.in().WindowUntilChanged(e.third).ConcatMap(itself) })
	row("WindowWeight", func(e *env) ints { return e.in().WindowWeight(6, e.weigh).ConcatMap(itself) })
	row("WindowOn", func(e *env) ints {
		return e.in().WindowOn(flux.Interval(2 * tick).Map(func(int) string { return "" })).ConcatMap(itself)
	})
	row("MapParallel", func(e *env) ints { return e.in().MapParallel(3, e.same) })
	row("Parallel", func(e *env) ints { return e.in().Parallel(2, func(rail ints) ints { return rail.Map(e.same) }) }, unordered, greedy)

	rejects("GroupBy", "key", func(f ints) { f.GroupBy[int](nil) })
	rejects("Window", "n", func(f ints) { f.Window(0) })
	rejects("WindowTimeout", "maxWait", func(f ints) { f.WindowTimeout(1, 0) })
	rejects("WindowUntil", "match", func(f ints) { f.WindowUntil(nil) })
	rejects("WindowWhile", "keep", func(f ints) { f.WindowWhile(nil) })
	rejects("WindowUntilChanged", "key", func(f ints) { f.WindowUntilChanged[int](nil) })
	rejects("WindowWeight", "weigh", func(f ints) { f.WindowWeight(1, nil) })
	rejects("MapParallel", "fn", func(f ints) { f.MapParallel[int](1, nil) })
	rejects("Parallel", "fn", func(f ints) { f.Parallel[int](1, nil) })
}

// pushed has a goroutine of the run push the main input into a new hot sink.
func pushed(e *env, newSink func(context.Context) *sink.Hot[int]) ints {
	return flux.Defer(func(context.Context) ints {
		hot := newSink(context.Background())
		producer := flux.Create(sink.Drop(), func(ctx context.Context, _ *sink.Sink[int]) error {
			defer context.AfterFunc(ctx, hot.Complete)()
			for _, item := range e.own(size) {
				hot.Next(item)
			}
			hot.Complete()
			return nil
		})
		return flux.Merge(flux.From(hot), producer)
	})
}

func sharedRows() {
	row("Share", func(e *env) ints { return e.in().Map(e.same).Share() }, shared)
	row("Share/filtered", func(e *env) ints { return e.in().Share(flux.Prefetch(2)).Filter(e.even) }, shared)
	row("Cache", func(e *env) ints { return e.in().Cache(flux.TTL(time.Hour)) }, shared)
	row("Connectable.RefCount", func(e *env) ints {
		f := e.in().Publish().RefCount(2)
		return flux.Merge(f.Filter(e.even), f.Filter(func(v int) bool { return !e.even(v) }))
	}, shared, unordered, copies)
	row("Connectable.AutoConnect", func(e *env) ints {
		return flux.Defer(func(ctx context.Context) ints {
			ctx, disconnect := context.WithCancel(ctx)
			return e.in().Publish().AutoConnect(ctx, 1).DoOnCancel(disconnect)
		})
	}, shared)
	row("Connectable.Flux", func(e *env) ints {
		return flux.Defer(func(context.Context) ints {
			c := e.in().Publish(flux.Prefetch(4))
			return flux.Merge(c.Flux(), flux.Create(sink.Drop(), func(ctx context.Context, _ *sink.Sink[int]) error { return c.Connect(ctx) }))
		})
	}, shared, unordered)
	row("PublishWith", func(e *env) ints { return e.in().PublishWith(func(f ints) ints { e.call(); return f }) })
	row("PublishWith/twice", func(e *env) batches {
		return e.in().PublishWith(func(f ints) batches { return f.ZipWith(f.Skip(1), e.pair) })
	}, copies)
	row("flux.From/multicast", func(e *env) ints {
		return pushed(e, func(ctx context.Context) *sink.Hot[int] { return sink.NewMulticast[int](ctx, sink.Buffer(3)) })
	}, shared)
	row("flux.From/unicast", func(e *env) ints {
		return pushed(e, func(ctx context.Context) *sink.Hot[int] { return sink.NewUnicast[int](ctx, sink.Latest()) })
	}, lossy, shared)
	row("flux.From/replay", func(e *env) ints {
		return pushed(e, func(ctx context.Context) *sink.Hot[int] { return sink.NewReplay[int](ctx, 2, sink.Buffer(0)) })
	}, shared)

	rejects("PublishWith", "fn", func(f ints) { f.PublishWith[int](nil) })
	rejects("Connectable.RefCount", "n", func(f ints) { f.Publish().RefCount(0) })
	rejects("Connectable.AutoConnect", "n", func(f ints) { f.Publish().AutoConnect(context.Background(), 0) })
}

type rxItem struct {
	V any
	E error
}

func backpressureRows() {
	for name, strategy := range map[string]sink.Strategy{"Buffer(0)": sink.Buffer(0), "Buffer(1)": sink.Buffer(1), "Buffer(9)": sink.Buffer(9)} {
		row("OnBackpressure/"+name, func(e *env) ints { return e.in().OnBackpressure(strategy) })
	}
	row("OnBackpressure/filtered", func(e *env) ints { return e.in().OnBackpressure(sink.Buffer(9)).Filter(e.even) })
	row("OnBackpressure/Unbounded", func(e *env) ints { return e.in().OnBackpressure(sink.Unbounded()) }, greedy)
	for name, strategy := range map[string]sink.Strategy{"Latest": sink.Latest(), "Drop": sink.Drop(), "DropOldest": sink.DropOldest(3)} {
		row("OnBackpressure/"+name, func(e *env) ints { return e.in().OnBackpressure(strategy) }, greedy, lossy)
	}
	row("OnBackpressure/Error", func(e *env) ints { return e.in().OnBackpressure(sink.Error(3)) }, greedy, lossy, recovers)
	row("LimitRate", func(e *env) ints { return e.in().LimitRate(4) })
	row("flux.FromSeq2", func(e *env) ints {
		return flux.FromSeq2(func(yield func(int, error) bool) {
			for _, item := range madeUp(size) {
				if !yield(item, e.try()) {
					return
				}
			}
		})
	})
	row("flux.FromRxGo", func(e *env) ints {
		return flux.FromRxGo[int](func(ctx context.Context) <-chan rxItem {
			e.call()
			return flux.Just(madeUp(size)...).ToRxGo[rxItem](ctx)
		})
	})

	rejects("LimitRate", "n", func(f ints) { f.LimitRate(0) })
	rejects("flux.FromSeq2", "seq", func(ints) { flux.FromSeq2[int](nil) })
	rejects("flux.FromRxGo", "observe", func(ints) { flux.FromRxGo[int, rxItem](nil) })
}

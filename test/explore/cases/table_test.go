//go:build explore

package cases

import (
	"cmp"
	"context"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/scheduler"
	"github.com/sluice/sluice/sink"
)

func same(_ context.Context, item int) (int, error) { return item, nil }

func even(item int) bool { return item%2 == 0 }

// inner uses up an item, and gives two new ones in one of the three ways that Flatten reads.
func (w *world) inner(item int) ints {
	w.used = append(w.used, item)
	switch first := 10 * (item + 1); item % 3 {
	case 0:
		return w.in(first, 2)
	case 1:
		w.emitted = append(w.emitted, first, first+1)
		return flux.Just(first, first+1)
	default:
		return w.pulled(first, 2)
	}
}

// firstOf uses up the other items of a batch.
func (w *world) firstOf(batch []int) int {
	w.used = append(w.used, batch[1:]...)
	return batch[0]
}

// created has two producers offer two items each.
func (w *world) created(strategy sink.Strategy) ints {
	return flux.Create(strategy, func(ctx context.Context, s *sink.Sink[int]) error {
		return flux.Just(0, 2).MapAsync(2, func(_ context.Context, first int) (int, error) {
			for item := first; item < first+2; item++ {
				w.emitted = append(w.emitted, item)
				s.Next(item)
			}
			return 0, nil
		}).ForEach(context.Background(), func(int) error { return nil })
	})
}

func members(batch []int) []int { return batch }

func hop(f ints) ints { return f.PublishOn(scheduler.Single(), flux.Prefetch(2)) }

var pipelines = map[string]pipeline{
	"From":             {ordered: true, build: func(w *world) ints { return w.in(0, 4) }},
	"Take":             {ordered: true, lossy: true, build: func(w *world) ints { return hop(w.in(0, 5)).Take(4).Filter(even) }},
	"PublishOn":        {ordered: true, build: func(w *world) ints { return hop(w.in(0, 5)) }},
	"PublishOn/pulled": {ordered: true, build: func(w *world) ints { return hop(hop(w.pulled(0, 5))) }},
	"SubscribeOn":      {ordered: true, build: func(w *world) ints { return w.in(0, 4).SubscribeOn(scheduler.Single()) }},
	"SubscribeOn/one slot": {ordered: true, build: func(w *world) ints {
		s := scheduler.Single()
		return w.pulled(0, 3).ConcatMap(w.inner).SubscribeOn(s).PublishOn(s, flux.Prefetch(2))
	}},
	"SubscribeOn/baton": {ordered: true, build: func(w *world) ints {
		return w.pulled(0, 9).SubscribeOn(scheduler.Single()).PublishOn(scheduler.Single(), flux.Prefetch(4))
	}},
	"SubscribeOn/baton, one slot": {ordered: true, build: func(w *world) ints {
		s := scheduler.Single()
		return w.pulled(0, 5).SubscribeOn(s).PublishOn(s, flux.Prefetch(1))
	}},
	"Range": {ordered: true, build: func(w *world) ints { return w.pulled(0, 4) }},
	"Last":  {lossy: true, build: func(w *world) ints { return w.in(0, 3).Last().Flux() }},
	"FlatMap/kept": {ordered: true, build: func(w *world) ints {
		return w.in(0, 5).FlatMap(func(item int) ints { return flux.Just(item) }, flux.Ordered())
	}},
	"FlatMap/values": {ordered: true, build: func(w *world) ints {
		return w.in(0, 6).FlatMap(func(item int) ints {
			if item == 3 {
				w.used = append(w.used, item)
				return w.in(item, 1)
			}
			return flux.Just(item)
		}, flux.Ordered(), flux.Concurrency(4))
	}},
	"LimitRate": {ordered: true, build: func(w *world) ints { return w.in(0, 6).LimitRate(2) }},
	"FlatMap/direct": {lossy: true, build: func(w *world) ints {
		return w.in(0, 2).FlatMap(func(item int) ints {
			w.used = append(w.used, item)
			return w.pulled(10*(item+1), 2)
		}).Last().Flux()
	}},
	"SubscribeOn/TryMap": {ordered: true, lossy: true, build: func(w *world) ints {
		check := w.failOn(0)
		return w.pulled(0, 4).SubscribeOn(scheduler.Immediate()).TryMap(func(item int) (int, error) { return item, check(item) })
	}},
	"MapAsync":           {ordered: true, build: func(w *world) ints { return w.in(0, 5).MapAsync(2, same, flux.Prefetch(1)) }},
	"MapAsync/unordered": {build: func(w *world) ints { return w.in(0, 4).MapAsync(2, same, flux.Unordered()) }},
	"MapByKey":           {build: func(w *world) ints { return w.in(0, 5).MapByKey(2, even, same, flux.Prefetch(1)) }},
	"FlatMap":            {build: func(w *world) ints { return w.in(0, 4).FlatMap(w.inner, flux.Concurrency(3), flux.Prefetch(1)) }},
	"FlatMap/pulled":     {build: func(w *world) ints { return w.pulled(0, 4).FlatMap(w.inner) }},
	"FlatMap/ordered":    {ordered: true, build: func(w *world) ints { return w.in(0, 4).FlatMap(w.inner, flux.Ordered()) }},
	"ConcatMap":          {ordered: true, build: func(w *world) ints { return hop(w.in(0, 4)).ConcatMap(w.inner) }},
	"Buffer": {ordered: true, build: func(w *world) ints {
		return w.in(0, 5).Buffer(2).ConcatMap(flux.FromSlice)
	}},
	"BufferTimeout": {ordered: true, build: func(w *world) ints { return w.in(0, 7).BufferTimeout(4, time.Hour).FlatMapSlice(members) }},
	"BufferUntil": {ordered: true, build: func(w *world) ints {
		return w.in(0, 7).BufferUntil(even, flux.CutBefore()).Map(w.firstOf)
	}},
	"BufferUntil/pulled": {ordered: true, build: func(w *world) ints { return w.pulled(0, 7).BufferUntil(even).Map(w.firstOf) }},
	"BufferOn": {lossy: true, ordered: true, build: func(w *world) ints {
		return w.in(0, 7).BufferOn(w.in(10, 2).ConcatWith(flux.Never[int]()), flux.MaxSize(2)).Map(w.firstOf)
	}},
	"WithLatestFrom": {ordered: true, build: func(w *world) ints {
		return w.in(0, 5).WithLatestFrom(flux.Just(""), func(item int, _ string) int { return item })
	}},
	"DelaySequence": {ordered: true, build: func(w *world) ints { return w.in(0, 6).DelaySequence(0, flux.Prefetch(3)) }},
	"RateLimit":     {ordered: true, build: func(w *world) ints { return w.in(0, 5).RateLimit(5, time.Hour) }},
	"CombineLatest": {lossy: true, build: func(w *world) ints {
		seen := map[int]bool{}
		return flux.CombineLatest(w.in(0, 5), w.in(10, 2), func(a, b int) int {
			for _, item := range []int{a, b} {
				if !seen[item] {
					seen[item], w.used = true, append(w.used, item)
				}
			}
			result := 100 + len(w.emitted)
			w.emitted = append(w.emitted, result)
			return result
		}, flux.Prefetch(2))
	}},
	"SwitchMap/mixed": {lossy: true, build: func(w *world) ints {
		return w.in(0, 5).SwitchMap(func(item int) ints {
			if item != 1 {
				return flux.Just(item)
			}
			w.used = append(w.used, item)
			return w.in(10, 2)
		})
	}},
	"Concat": {ordered: true, build: func(w *world) ints { return flux.Concat(w.in(0, 2), w.pulled(10, 1), hop(w.in(20, 2))) }},
	"OnErrorResume": {ordered: true, build: func(w *world) ints {
		return w.in(0, 2).OnErrorResume(func(error) ints { return w.in(10, 2) }).ConcatWith(w.pulled(20, 2))
	}},
	"Merge": {build: func(w *world) ints { return flux.Merge(w.in(0, 2), w.in(10, 2), w.pulled(20, 2)) }},
	"MergeSorted": {lossy: true, ordered: true, build: func(w *world) ints {
		return flux.MergeSorted([]ints{w.in(0, 3), w.in(10, 2)}, cmp.Compare, flux.Prefetch(1))
	}},
	"Zip": {lossy: true, build: func(w *world) ints {
		return flux.Zip(w.in(0, 4), w.in(10, 5), func(a, b int) int { w.used = append(w.used, b); return a }, flux.Prefetch(2))
	}},
	"SwitchMap": {lossy: true, build: func(w *world) ints {
		return w.in(0, 3).SwitchMap(func(item int) ints {
			w.used = append(w.used, item)
			return w.in(10*(item+1), 3)
		}, flux.Prefetch(2))
	}},
	"SwitchMap/scalar": {lossy: true, ordered: true, build: func(w *world) ints {
		return w.in(0, 4).SwitchMap(func(item int) ints { return flux.Just(item) })
	}},
	"FirstWithSignal": {lossy: true, ordered: true, build: func(w *world) ints { return flux.FirstWithSignal(w.in(0, 4), w.in(10, 4)) }},
	"TakeUntilOther":  {lossy: true, ordered: true, build: func(w *world) ints { return w.in(0, 4).TakeUntilOther(w.in(10, 1)) }},
	"SkipUntilOther":  {lossy: true, ordered: true, build: func(w *world) ints { return w.in(0, 5).SkipUntilOther(w.in(10, 1)) }},
	"FlatMapSlice": {ordered: true, build: func(w *world) ints {
		return w.in(0, 5).BufferUntil(even).FlatMapSlice(members)
	}},
	"Sort":     {lossy: true, ordered: true, build: func(w *world) ints { return w.in(0, 4).Sort(cmp.Compare) }},
	"Window":   {ordered: true, build: func(w *world) ints { return w.in(0, 5).Window(2).ConcatMap(hop) }},
	"WindowOn": {lossy: true, ordered: true, build: func(w *world) ints { return w.in(0, 4).WindowOn(w.in(10, 2)).ConcatMap(hop) }},
	"GroupBy": {build: func(w *world) ints {
		return w.in(0, 5).GroupBy(even).FlatMap(func(g flux.Group[bool, int]) ints { return hop(g.Flux) })
	}},
	"GroupBy/leaving": {lossy: true, build: func(w *world) ints {
		return w.in(0, 5).GroupBy(even).FlatMap(func(g flux.Group[bool, int]) ints { return hop(g.Flux).Take(1) })
	}},
	"Parallel": {build: func(w *world) ints { return w.in(0, 4).Parallel(2, func(rail ints) ints { return rail }) }},
	"Parallel/runs": {build: func(w *world) ints {
		w.emitted = append(w.emitted, 0, 1, 2, 3, 4, 5, 6)
		return flux.Just(0, 1, 2, 3, 4, 5, 6).Parallel(2, func(rail ints) ints { return rail })
	}},
	"OnBackpressure": {ordered: true, build: func(w *world) ints { return w.in(0, 5).OnBackpressure(sink.Buffer(2)) }},
	"OnBackpressure/filtered": {lossy: true, ordered: true, build: func(w *world) ints {
		return hop(w.in(0, 9)).OnBackpressure(sink.Buffer(1)).Filter(even)
	}},
	"OnBackpressure/Latest": {lossy: true, ordered: true, build: func(w *world) ints {
		return w.in(0, 5).OnBackpressure(sink.Latest()).PublishOn(scheduler.Single())
	}},
	"Share": {ordered: true, shared: true, build: func(w *world) ints { return w.in(0, 4).Share(flux.Prefetch(2)) }},
	"Using": {ordered: true, build: func(w *world) ints {
		return flux.Using(func(context.Context) (int, error) { return 4, nil },
			func(n int) ints { return w.in(0, n) }, func(int, error) error { return nil })
	}},
	"Create/Buffer(0)": {build: func(w *world) ints { return w.created(sink.Buffer(0)) }},
	"Create/Buffer(1)": {lossy: true, build: func(w *world) ints { return w.created(sink.Buffer(1)).Filter(even) }},
	"Create/hop":       {build: func(w *world) ints { return hop(w.created(sink.Buffer(2))) }},
	"Create/collected": {build: func(w *world) ints { return hop(w.created(sink.Buffer(32))) }},
	"Create/Latest":    {lossy: true, build: func(w *world) ints { return w.created(sink.Latest()).Filter(even) }},
	"Create/Drop":      {lossy: true, build: func(w *world) ints { return w.created(sink.Drop()) }},
}

package flux_test

import (
	"context"
	"testing"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/scheduler"
	"github.com/sluice/sluice/sink"
)

func TestHotPathsAllocateNothingPerItem(t *testing.T) {
	const few, many = 2000, 22_000
	producer, consumer := scheduler.Single(), scheduler.Single()
	for name, pipeline := range map[string]func(n int) flux.Flux[int]{
		"chain": func(n int) flux.Flux[int] {
			return flux.Range(0, n).Map(func(v int) int { return v * 3 }).Filter(func(v int) bool { return v%2 == 0 })
		},
		"FlatMap of Just": func(n int) flux.Flux[int] {
			return flux.Range(0, n).FlatMap(func(v int) flux.Flux[int] { return flux.Just(v) })
		},
		"FlatMap of Range": func(n int) flux.Flux[int] {
			return flux.Range(0, n).FlatMap(func(v int) flux.Flux[int] { return flux.Range(v, 2) })
		},
		// A stage's closure for one item allocates unless the compiler inlines it.
		"one item at a time": func(n int) flux.Flux[int] {
			return flux.Range(0, n).Map(user.double).TryMap(user.try).Handle(user.handle).Index(user.plus).Scan(user.plus).
				DoOnNext(user.see).TakeWhile(user.always).DistinctUntilChanged(user.double).SkipLast(1).
				FlatMapSlice(user.parts).FlatMapMono(user.mono).LimitRate(8).Map(user.half).FlatMapSeq(user.seq).
				Any(user.never).Flux().Map(asInt)
		},
		"FlatMap of Just, with limited demand": func(n int) flux.Flux[int] {
			return flux.Range(0, n).FlatMapMono(user.mono).PublishOn(consumer, flux.Prefetch(2))
		},
		"hop": func(n int) flux.Flux[int] {
			return flux.Range(0, n).SubscribeOn(producer).PublishOn(consumer, flux.Prefetch(2))
		},
		"Create, Buffer": func(n int) flux.Flux[int] { return countTo(sink.Buffer(256), n).PublishOn(consumer) },
		"Create, Latest": func(n int) flux.Flux[int] { return countTo(sink.Latest(), n).PublishOn(consumer) },
		"Create, Drop":   func(n int) flux.Flux[int] { return countTo(sink.Drop(), n).PublishOn(consumer) },
		"Parallel": func(n int) flux.Flux[int] {
			return flux.Range(0, n).Parallel(2, func(rail flux.Flux[int]) flux.Flux[int] { return rail })
		},
		"MapAsync": func(n int) flux.Flux[int] { return flux.Range(0, n).MapAsync(8, echo) },
	} {
		allocs := func(n int) float64 {
			return testing.AllocsPerRun(2, func() {
				if err := pipeline(n).ForEach(context.Background(), func(int) error { return nil }); err != nil {
					t.Fatal(err)
				}
			})
		}
		// The margin is for what happens once per run of items, and for the runtime's own.
		if each := (allocs(many) - allocs(few)) / (many - few); each > 0.05 {
			t.Errorf("%s: %.2f allocations per item", name, each)
		}
	}
}

// The counts are of assembling and running, and the run itself takes two.
func TestShortStreamsAllocateLittle(t *testing.T) {
	for name, c := range map[string]struct {
		most     float64
		assemble func() flux.Flux[int]
	}{
		"Just":        {2, func() flux.Flux[int] { return flux.Just(1) }},
		"Range":       {2, func() flux.Flux[int] { return flux.Range(0, 100) }},
		"Map, Filter": {4, func() flux.Flux[int] { return flux.Just(1).Map(user.double).Filter(user.even) }},
		"Concat":      {6, func() flux.Flux[int] { return flux.Concat(flux.Range(0, 5), flux.Range(5, 5)) }},
		"Reduce":      {8, func() flux.Flux[int] { return flux.Range(0, 5).Reduce(user.plus).Flux() }},
	} {
		got := testing.AllocsPerRun(10, func() {
			if err := c.assemble().ForEach(context.Background(), func(int) error { return nil }); err != nil {
				t.Fatal(err)
			}
		})
		if got > c.most {
			t.Errorf("%s: %v allocations, want at most %v", name, got, c.most)
		}
	}
}

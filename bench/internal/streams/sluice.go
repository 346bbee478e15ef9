package streams

import (
	"context"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/scheduler"
	"github.com/sluice/sluice/sink"
)

var (
	background        = context.Background()
	producerScheduler = scheduler.Single()
	consumerScheduler = scheduler.Single()
)

func sluiceContender() contender {
	// of makes a workload of a stream of ints.
	of := func(assemble func(n int) flux.Flux[int]) workload {
		return func(in *input, t *tally) error { return tallyFlux(assemble(in.n), t) }
	}
	nested := func(inner int) workload {
		return of(func(n int) flux.Flux[int] {
			return flux.Range(0, n/inner).FlatMap(func(v int) flux.Flux[int] { return flux.Range(v, inner) })
		})
	}
	hop := func(slots int) workload {
		return of(func(n int) flux.Flux[int] { return hopFlux(flux.Range(0, n), slots) })
	}
	mapAsync := func(options ...flux.AsyncOption) workload {
		return of(func(n int) flux.Flux[int] {
			return flux.Range(0, n).MapAsync(calls, func(_ context.Context, v int) (int, error) { return call(v), nil }, options...)
		})
	}
	parallel := scheduler.Parallel(sources)

	workloads := map[string]workload{
		"chain2": of(func(n int) flux.Flux[int] { return flux.Range(0, n).Map(triple).Filter(even) }),
		"chain2/string": func(in *input, t *tally) error {
			return tallyWords(flux.FromSlice(in.words).Map(firstHalf).Filter(longWord), t)
		},
		"chain2/struct": func(in *input, t *tally) error {
			return tallyWides(flux.FromSlice(in.wides).Map(credit).Filter(evenID), t)
		},
		"chain5": of(func(n int) flux.Flux[int] {
			return flux.Range(0, n).Map(triple).Filter(even).Map(plusSeven).Filter(notFifth).Map(halve)
		}),
		"retype": of(func(n int) flux.Flux[int] { return flux.Range(0, n).Map(toFloat).Map(toPoint).Map(toInt64).Map(toInt) }),
		"flatmap-just": of(func(n int) flux.Flux[int] {
			return flux.Range(0, n).FlatMap(func(v int) flux.Flux[int] { return flux.Just(v) })
		}),
		"flatmap-2": nested(2), "flatmap-1000": nested(1000),
		"concatmap": of(func(n int) flux.Flux[int] {
			return flux.Range(0, n/10).ConcatMap(func(v int) flux.Flux[int] { return flux.Range(v, 10) })
		}),
		"buffer": func(in *input, t *tally) error { return tallyBatches(flux.Range(0, in.n).Buffer(batchSize), t) },
		"zip":    of(func(n int) flux.Flux[int] { return flux.Zip(flux.Range(0, n), flux.Range(1, n), plus) }),
		"merge":  of(func(n int) flux.Flux[int] { return flux.Merge(flux.Range(0, n/2), flux.Range(n/2, n/2)) }),
		"window": of(func(n int) flux.Flux[int] {
			return flux.Range(0, n).Window(batchSize).ConcatMap(func(w flux.Flux[int]) flux.Flux[int] { return w })
		}),
		"groupby": of(func(n int) flux.Flux[int] {
			return flux.Range(0, n).GroupBy(groupOf).FlatMap(func(g flux.Group[int, int]) flux.Flux[int] { return g.Flux })
		}),
		"scan": of(func(n int) flux.Flux[int] { return flux.Range(0, n).Scan(xor) }),
		"words/string": func(in *input, t *tally) error {
			return tallyFlux(flux.FromSlice(in.words).FlatMapMono(scoreFlux).Filter(goodWord), t)
		},
		"request1": requestOneByOne,
		"one-item": of(func(n int) flux.Flux[int] { return flux.Just(n).Map(sixfold).Filter(even) }),

		"hop-2": hop(2), "hop-32": hop(32), "hop-256": hop(256),
		"hop-256/string":     func(in *input, t *tally) error { return tallyWords(hopFlux(flux.FromSlice(in.words), 256), t) },
		"hop-256/struct":     func(in *input, t *tally) error { return tallyWides(hopFlux(flux.FromSlice(in.wides), 256), t) },
		"hop-mapped":         of(func(n int) flux.Flux[int] { return hopFlux(flux.Range(0, n).Map(triple), 256) }),
		"mapasync-ordered":   mapAsync(),
		"mapasync-unordered": mapAsync(flux.Unordered()),
		"map-parallel": of(func(n int) flux.Flux[int] {
			return flux.Range(0, n).Parallel(rails, func(rail flux.Flux[int]) flux.Flux[int] { return rail.Map(call) })
		}),
		"merge-async": of(func(n int) flux.Flux[int] {
			return flux.Range(0, sources).FlatMap(func(i int) flux.Flux[int] {
				return flux.Range(i*(n/sources), n/sources).SubscribeOn(parallel)
			}, flux.Concurrency(sources), flux.Prefetch(prefetch))
		}),
		"multicast": func(in *input, t *tally) error {
			branch := flux.Range(0, in.n).Publish().AutoConnect(background, subscribers).PublishOn(parallel)
			return tallyEach(t, func(_ int, own *tally) error { return tallyFlux(branch, own) })
		},
		"buffertimeout": func(in *input, t *tally) error {
			return tallyBatches(flux.Range(0, in.n).BufferTimeout(batchSize, time.Second), t)
		},
	}
	for name, strategy := range map[string]sink.Strategy{
		"buffer": sink.Buffer(prefetch), "unbounded": sink.Unbounded(), "error": sink.Error(mainSize),
		"latest": sink.Latest(), "drop": sink.Drop(), "dropoldest": sink.DropOldest(prefetch),
	} {
		for _, producers := range []int{1, 4} {
			workloads[createName(name, producers)] = of(func(n int) flux.Flux[int] { return createFlux(strategy, producers, n) })
		}
	}
	return contender{"sluice", workloads, fluxPushedHop, fluxIdleHop}
}

func tallyFlux(f flux.Flux[int], t *tally) error {
	return f.ForEach(background, func(v int) error { t.add(v); return nil })
}

func tallyWords(f flux.Flux[string], t *tally) error {
	return f.ForEach(background, func(w string) error { t.add(len(w)); return nil })
}

func tallyWides(f flux.Flux[wide], t *tally) error {
	return f.ForEach(background, func(w wide) error { t.add(w.amount); return nil })
}

func tallyBatches(f flux.Flux[[]int], t *tally) error {
	return f.ForEach(background, func(batch []int) error { t.addAll(batch); return nil })
}

func scoreFlux(w string) flux.Mono[int] {
	letters := flux.Range(0, len(w)).Map(func(i int) int { return letterScore(w, i) })
	return flux.Concat(letters, letters.Filter(rareLetter)).Reduce(plus)
}

func hopFlux[T any](source flux.Flux[T], slots int) flux.Flux[T] {
	return source.SubscribeOn(producerScheduler).PublishOn(consumerScheduler, flux.Prefetch(slots))
}

func createFlux(strategy sink.Strategy, producers, n int) flux.Flux[int] {
	return flux.Create(strategy, func(_ context.Context, s *sink.Sink[int]) error {
		inShares(producers, n, func(from, to int) {
			for v := from; v < to && s.Next(v); v++ {
			}
		})
		return nil
	}).PublishOn(consumerScheduler, flux.Prefetch(prefetch))
}

// paced is a subscriber that starts by requesting step items, and ignores them.
type paced[T any] struct {
	step         int64
	subscription reactive.Subscription
}

func (p *paced[T]) OnSubscribe(s reactive.Subscription) { p.subscription = s; s.Request(p.step) }
func (p *paced[T]) OnNext(T)                            {}
func (p *paced[T]) OnError(error)                       {}
func (p *paced[T]) OnComplete()                         {}

type oneByOne struct {
	paced[int]
	tally *tally
}

func (o *oneByOne) OnNext(v int) {
	o.tally.add(v)
	o.subscription.Request(1)
}

func requestOneByOne(in *input, t *tally) error {
	return flux.Drain(background, flux.Range(0, in.n).Map(triple), &oneByOne{paced[int]{step: 1}, t})
}

func pushedFlux(produce func(emit func(int64))) flux.Flux[int64] {
	return flux.Create(sink.Buffer(prefetch), func(_ context.Context, s *sink.Sink[int64]) error {
		produce(func(v int64) { s.Next(v) })
		return nil
	}).PublishOn(consumerScheduler)
}

func fluxPushedHop(produce func(emit func(int64)), consume func(int64)) error {
	return pushedFlux(produce).ForEach(background, func(v int64) error { consume(v); return nil })
}

func fluxIdleHop(ctx context.Context) {
	pushedFlux(func(func(int64)) { <-ctx.Done() }).Subscribe(ctx, &paced[int64]{step: reactive.Unbounded})
}

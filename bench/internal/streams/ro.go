package streams

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/samber/lo"
	"github.com/samber/ro"
)

// roContender uses the typed pipes, and the lock-free observables wherever there is one producer.
func roContender() contender {
	ints := func(in *input) ro.Observable[int] { return ro.FromSlice(in.span(0, in.n)) }
	nested := func(inner int, flatten func(func(int) ro.Observable[int]) func(ro.Observable[int]) ro.Observable[int]) workload {
		return func(in *input, t *tally) error {
			stage := flatten(func(v int) ro.Observable[int] { return ro.Just(in.span(v, inner)...) })
			return tallyRo(stage(ro.FromSlice(in.span(0, in.n/inner))), t)
		}
	}
	hop := func(slots int) workload {
		return func(in *input, t *tally) error { return tallyRo(ro.ObserveOn[int](slots)(ints(in)), t) }
	}
	create := func(producers int, observable func(func(ro.Observer[int]) ro.Teardown) ro.Observable[int]) workload {
		return func(in *input, t *tally) error {
			return tallyRo(ro.ObserveOn[int](prefetch)(observable(func(out ro.Observer[int]) ro.Teardown {
				inShares(producers, in.n, func(from, to int) {
					for v := from; v < to; v++ {
						out.Next(v)
					}
				})
				out.Complete()
				return nil
			})), t)
		}
	}
	return contender{"ro", map[string]workload{
		"chain2": func(in *input, t *tally) error {
			return tallyRo(ro.Pipe2(ints(in), ro.Map(triple), ro.Filter(even)), t)
		},
		"chain2/string": func(in *input, t *tally) error {
			return drainRo(ro.Pipe2(ro.FromSlice(in.words), ro.Map(firstHalf), ro.Filter(longWord)), func(w string) { t.add(len(w)) })
		},
		"chain2/struct": func(in *input, t *tally) error {
			return drainRo(ro.Pipe2(ro.FromSlice(in.wides), ro.Map(credit), ro.Filter(evenID)), func(w wide) { t.add(w.amount) })
		},
		"chain5": func(in *input, t *tally) error {
			return tallyRo(ro.Pipe5(ints(in), ro.Map(triple), ro.Filter(even), ro.Map(plusSeven), ro.Filter(notFifth), ro.Map(halve)), t)
		},
		"retype": func(in *input, t *tally) error {
			return tallyRo(ro.Pipe4(ints(in), ro.Map(toFloat), ro.Map(toPoint), ro.Map(toInt64), ro.Map(toInt)), t)
		},
		// ro's FlatMap concatenates. It serves here too, as it is faster than MergeMap.
		"flatmap-just": nested(1, ro.FlatMap), "flatmap-2": nested(2, ro.FlatMap),
		"flatmap-1000": nested(1000, ro.FlatMap), "concatmap": nested(10, ro.FlatMap),
		"zip": func(in *input, t *tally) error {
			return drainRo(ro.Zip2(ints(in), ro.FromSlice(in.span(1, in.n))), func(p lo.Tuple2[int, int]) { t.add(plus(p.A, p.B)) })
		},
		"merge": func(in *input, t *tally) error {
			return tallyRo(ro.Merge(ro.FromSlice(in.span(0, in.n/2)), ro.FromSlice(in.span(in.n/2, in.n/2))), t)
		},
		"buffer": func(in *input, t *tally) error {
			return drainRo(ro.BufferWithCount[int](batchSize)(ints(in)), t.addAll)
		},
		"groupby": func(in *input, t *tally) error {
			return tallyRo(ro.Pipe2(ints(in), ro.GroupBy(groupOf), ro.MergeAll[int]()), t)
		},
		"scan": func(in *input, t *tally) error { return tallyRo(ro.Scan(xor, 0)(ints(in)), t) },
		"one-item": func(in *input, t *tally) error {
			return tallyRo(ro.Pipe2(ro.Just(in.n), ro.Map(sixfold), ro.Filter(even)), t)
		},
		"words/string": func(in *input, t *tally) error {
			return tallyRo(ro.Pipe2(ro.FromSlice(in.words), ro.FlatMap(func(w string) ro.Observable[int] {
				letters := ro.Map(func(i int) int { return letterScore(w, i) })(ro.Just(in.span(0, len(w))...))
				return ro.Sum[int]()(ro.Concat(letters, ro.Filter(rareLetter)(letters)))
			}), ro.Filter(goodWord)), t)
		},

		"hop-2": hop(2), "hop-32": hop(32), "hop-256": hop(256),
		"hop-mapped": func(in *input, t *tally) error {
			return tallyRo(ro.ObserveOn[int](prefetch)(ro.Map(triple)(ints(in))), t)
		},
		"hop-256/string": func(in *input, t *tally) error {
			return drainRo(ro.ObserveOn[string](prefetch)(ro.FromSlice(in.words)), func(w string) { t.add(len(w)) })
		},
		"hop-256/struct": func(in *input, t *tally) error {
			return drainRo(ro.ObserveOn[wide](prefetch)(ro.FromSlice(in.wides)), func(w wide) { t.add(w.amount) })
		},
		"create-buffer-1": create(1, ro.NewUnsafeObservable), "create-buffer-4": create(4, ro.NewSafeObservable),
		"merge-async": roMergeAsync,
		"multicast":   func(in *input, t *tally) error { return roMulticast(ints(in), t) },
		"buffertimeout": func(in *input, t *tally) error {
			return drainRo(ro.BufferWithTimeOrCount[int](batchSize, time.Second)(ints(in)), t.addAll)
		},
	}, roPushedHop, roIdleHop}
}

// startRo subscribes, and returns where the stream's end will be told.
func startRo[T any](stream ro.Observable[T], consume func(T)) <-chan error {
	end := make(chan error, 1)
	stream.Subscribe(ro.NewObserver(consume, func(err error) { end <- err }, func() { end <- nil }))
	return end
}

func drainRo[T any](stream ro.Observable[T], consume func(T)) error {
	return <-startRo(stream, consume)
}

func tallyRo(stream ro.Observable[int], t *tally) error { return drainRo(stream, t.add) }

// roMergeAsync starts the goroutines itself, since SubscribeOn blocks until its source ends.
func roMergeAsync(in *input, t *tally) error {
	var streams []ro.Observable[int]
	for part := range slices.Chunk(in.span(0, in.n), in.n/sources) {
		streams = append(streams, ro.NewUnsafeObservable(func(out ro.Observer[int]) ro.Teardown {
			go func() {
				for _, v := range part {
					out.Next(v)
				}
				out.Complete()
			}()
			return nil
		}))
	}
	return tallyRo(ro.Merge(streams...), t)
}

func roMulticast(source ro.Observable[int], t *tally) error {
	shared := ro.Connectable(source)
	var tallies [subscribers]tally
	var ends [subscribers]<-chan error
	for i := range ends {
		ends[i] = startRo(ro.ObserveOn[int](prefetch)(shared), tallies[i].add)
	}
	shared.Connect()
	var err error
	for _, end := range ends {
		err = errors.Join(err, <-end)
	}
	t.merge(tallies[:])
	return err
}

func roPushedHop(produce func(emit func(int64)), consume func(int64)) error {
	return drainRo(ro.ObserveOn[int64](prefetch)(ro.NewUnsafeObservable(func(out ro.Observer[int64]) ro.Teardown {
		produce(out.Next)
		out.Complete()
		return nil
	})), consume)
}

func roIdleHop(ctx context.Context) {
	silent := ro.NewUnsafeObservable(func(out ro.Observer[int64]) ro.Teardown {
		context.AfterFunc(ctx, out.Complete)
		return nil
	})
	ro.ObserveOn[int64](prefetch)(silent).Subscribe(ro.NoopObserver[int64]())
}

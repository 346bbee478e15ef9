package streams

import (
	"context"
	"slices"
	"time"

	"github.com/destel/rill"
)

// rillContender uses one goroutine for each synchronous stage, which keeps the order at the least cost.
func rillContender() contender {
	ints := func(in *input) <-chan rill.Try[int] { return rill.FromSlice(in.span(0, in.n), nil) }
	nested := func(inner int) workload {
		return func(in *input, t *tally) error {
			return tallyRill(rill.FlatMap(rill.FromSlice(in.span(0, in.n/inner), nil), 1, func(v int) <-chan rill.Try[int] {
				return rill.FromSlice(in.span(v, inner), nil)
			}), t)
		}
	}
	merged := func(parts int) workload {
		return func(in *input, t *tally) error {
			var streams []<-chan rill.Try[int]
			for part := range slices.Chunk(in.span(0, in.n), in.n/parts) {
				streams = append(streams, rill.FromSlice(part, nil))
			}
			return tallyRill(rill.Merge(streams...), t)
		}
	}
	batched := func(timeout time.Duration) workload {
		return func(in *input, t *tally) error {
			return rill.ForEach(rill.Batch(ints(in), batchSize, timeout), 1, func(b []int) error { t.addAll(b); return nil })
		}
	}
	// A stream in rill is a channel, so the fastest hop is one with the wanted buffer.
	hop := func(producers, slots int) workload {
		return func(in *input, t *tally) error {
			return tallyRill(filled(slots, func(ch chan rill.Try[int]) {
				inShares(producers, in.n, func(from, to int) {
					for v := from; v < to; v++ {
						ch <- rill.Try[int]{Value: v}
					}
				})
			}), t)
		}
	}
	tryCall := func(v int) (int, error) { return call(v), nil }
	return contender{"rill", map[string]workload{
		"chain2": func(in *input, t *tally) error { return tallyRill(rillFilter(rillMap(ints(in), triple), even), t) },
		"chain2/string": func(in *input, t *tally) error {
			words := rillFilter(rillMap(rill.FromSlice(in.words, nil), firstHalf), longWord)
			return rill.ForEach(words, 1, func(w string) error { t.add(len(w)); return nil })
		},
		"chain2/struct": func(in *input, t *tally) error {
			wides := rillFilter(rillMap(rill.FromSlice(in.wides, nil), credit), evenID)
			return rill.ForEach(wides, 1, func(w wide) error { t.add(w.amount); return nil })
		},
		"chain5": func(in *input, t *tally) error {
			evens := rillFilter(rillMap(ints(in), triple), even)
			return tallyRill(rillMap(rillFilter(rillMap(evens, plusSeven), notFifth), halve), t)
		},
		"retype": func(in *input, t *tally) error {
			return tallyRill(rillMap(rillMap(rillMap(rillMap(ints(in), toFloat), toPoint), toInt64), toInt), t)
		},
		"flatmap-just": nested(1), "flatmap-2": nested(2), "flatmap-1000": nested(1000), "concatmap": nested(10),
		"merge":  merged(2),
		"buffer": batched(-1),
		"one-item": func(in *input, t *tally) error {
			return tallyRill(rillFilter(rillMap(rill.FromSlice(in.span(in.n, 1), nil), sixfold), even), t)
		},
		"words/string": func(in *input, t *tally) error {
			scores := rill.Map(rill.FromSlice(in.words, nil), 1, func(w string) (int, error) {
				letters := func() <-chan rill.Try[int] {
					return rillMap(rill.FromSlice(in.span(0, len(w)), nil), func(i int) int { return letterScore(w, i) })
				}
				both := rill.Merge(letters(), rillFilter(letters(), rareLetter))
				score, _, err := rill.Reduce(both, 1, func(a, b int) (int, error) { return a + b, nil })
				return score, err
			})
			return tallyRill(rillFilter(scores, goodWord), t)
		},

		"hop-2": hop(1, 2), "hop-32": hop(1, 32), "hop-256": hop(1, 256),
		"hop-mapped": func(in *input, t *tally) error {
			return tallyRill(filled(prefetch, func(ch chan rill.Try[int]) {
				for v := range in.n {
					ch <- rill.Try[int]{Value: triple(v)}
				}
			}), t)
		},
		"hop-256/string": func(in *input, t *tally) error {
			return rill.ForEach(rillHop(in.words), 1, func(w string) error { t.add(len(w)); return nil })
		},
		"hop-256/struct": func(in *input, t *tally) error {
			return rill.ForEach(rillHop(in.wides), 1, func(w wide) error { t.add(w.amount); return nil })
		},
		"create-buffer-1": hop(1, prefetch), "create-buffer-4": hop(4, prefetch),
		"mapasync-ordered":   func(in *input, t *tally) error { return tallyRill(rill.OrderedMap(ints(in), calls, tryCall), t) },
		"mapasync-unordered": func(in *input, t *tally) error { return tallyRill(rill.Map(ints(in), calls, tryCall), t) },
		"map-parallel":       func(in *input, t *tally) error { return tallyRill(rill.Map(ints(in), rails, tryCall), t) },
		"merge-async":        merged(sources),
		"multicast":          func(in *input, t *tally) error { return rillMulticast(ints(in), t) },
		"buffertimeout":      batched(time.Second),
	}, rillPushedHop, rillIdleHop}
}

func rillMap[T, R any](in <-chan rill.Try[T], fn func(T) R) <-chan rill.Try[R] {
	return rill.Map(in, 1, func(v T) (R, error) { return fn(v), nil })
}

func rillFilter[T any](in <-chan rill.Try[T], keep func(T) bool) <-chan rill.Try[T] {
	return rill.Filter(in, 1, func(v T) (bool, error) { return keep(v), nil })
}

func rillHop[T any](items []T) <-chan rill.Try[T] {
	return filled(prefetch, func(ch chan rill.Try[T]) {
		for _, item := range items {
			ch <- rill.Try[T]{Value: item}
		}
	})
}

func tallyRill(in <-chan rill.Try[int], t *tally) error {
	return rill.ForEach(in, 1, func(v int) error { t.add(v); return nil })
}

func rillMulticast(source <-chan rill.Try[int], t *tally) error {
	branches := []<-chan rill.Try[int]{source}
	for len(branches) < subscribers {
		left, right := rill.Tee(branches[0])
		branches = append(branches[1:], left, right)
	}
	return tallyEach(t, func(i int, own *tally) error { return tallyRill(branches[i], own) })
}

func rillPushedHop(produce func(emit func(int64)), consume func(int64)) error {
	items := filled(prefetch, func(ch chan rill.Try[int64]) { produce(func(v int64) { ch <- rill.Try[int64]{Value: v} }) })
	return rill.ForEach(items, 1, func(v int64) error { consume(v); return nil })
}

func rillIdleHop(ctx context.Context) {
	go func() { _ = rillPushedHop(func(func(int64)) { <-ctx.Done() }, func(int64) {}) }()
}

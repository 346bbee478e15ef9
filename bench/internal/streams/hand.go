package streams

import (
	"iter"
	"maps"
	"slices"
)

// handContender is the baseline with no library: iter.Seq on one goroutine, channels across several.
func handContender() contender {
	workloads := map[string]workload{
		"chain2": func(in *input, t *tally) error {
			for v := range filterSeq(mapSeq(rangeSeq(0, in.n), triple), even) {
				t.add(v)
			}
			return nil
		},
		"chain2/string": func(in *input, t *tally) error {
			for w := range filterSeq(mapSeq(slices.Values(in.words), firstHalf), longWord) {
				t.add(len(w))
			}
			return nil
		},
		"chain2/struct": func(in *input, t *tally) error {
			for w := range filterSeq(mapSeq(slices.Values(in.wides), credit), evenID) {
				t.add(w.amount)
			}
			return nil
		},
		"chain5": func(in *input, t *tally) error {
			evens := filterSeq(mapSeq(rangeSeq(0, in.n), triple), even)
			return tallySeq(mapSeq(filterSeq(mapSeq(evens, plusSeven), notFifth), halve), t)
		},
		"retype": func(in *input, t *tally) error {
			return tallySeq(mapSeq(mapSeq(mapSeq(mapSeq(rangeSeq(0, in.n), toFloat), toPoint), toInt64), toInt), t)
		},
		"flatmap-just": nestedSeq(1),
		"flatmap-2":    nestedSeq(2),
		"flatmap-1000": nestedSeq(1000),
		"concatmap":    nestedSeq(10),
		"zip": func(in *input, t *tally) error {
			next, stop := iter.Pull(rangeSeq(1, in.n))
			defer stop()
			for a := range rangeSeq(0, in.n) {
				b, _ := next()
				t.add(plus(a, b))
			}
			return nil
		},
		"merge": func(in *input, t *tally) error {
			_ = tallySeq(rangeSeq(0, in.n/2), t)
			return tallySeq(rangeSeq(in.n/2, in.n/2), t)
		},
		"buffer": func(in *input, t *tally) error {
			for batch := range batchSeq(rangeSeq(0, in.n)) {
				t.addAll(batch)
			}
			return nil
		},
		"window": func(in *input, t *tally) error {
			for batch := range batchSeq(rangeSeq(0, in.n)) {
				_ = tallySeq(slices.Values(batch), t)
			}
			return nil
		},
		"groupby": func(in *input, t *tally) error {
			consumers := map[int]func(int){}
			for v := range rangeSeq(0, in.n) {
				consume, ok := consumers[groupOf(v)]
				if !ok {
					consume = t.add
					consumers[groupOf(v)] = consume
				}
				consume(v)
			}
			return nil
		},
		"scan": func(in *input, t *tally) error {
			state := 0
			for v := range rangeSeq(0, in.n) {
				state = xor(state, v)
				t.add(state)
			}
			return nil
		},
		"request1": func(in *input, t *tally) error {
			next, stop := iter.Pull(mapSeq(rangeSeq(0, in.n), triple))
			defer stop()
			for v, ok := next(); ok; v, ok = next() {
				t.add(v)
			}
			return nil
		},
		"one-item": func(in *input, t *tally) error {
			return tallySeq(filterSeq(mapSeq(rangeSeq(in.n, 1), sixfold), even), t)
		},
		"words/string": func(in *input, t *tally) error {
			return tallySeq(filterSeq(mapSeq(slices.Values(in.words), scoreSeq), goodWord), t)
		},
	}
	maps.Copy(workloads, channelWorkloads())
	return contender{"hand", workloads, channelPushedHop, channelIdleHop}
}

func nestedSeq(inner int) workload {
	return func(in *input, t *tally) error {
		for outer := range rangeSeq(0, in.n/inner) {
			for v := range rangeSeq(outer, inner) {
				t.add(v)
			}
		}
		return nil
	}
}

func scoreSeq(w string) (total int) {
	letters := mapSeq(rangeSeq(0, len(w)), func(i int) int { return letterScore(w, i) })
	for score := range letters {
		total += score
	}
	for score := range filterSeq(letters, rareLetter) {
		total += score
	}
	return total
}

func tallySeq(items iter.Seq[int], t *tally) error {
	for v := range items {
		t.add(v)
	}
	return nil
}

func rangeSeq(start, count int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for v := start; v < start+count && yield(v); v++ {
		}
	}
}

func mapSeq[T, R any](items iter.Seq[T], fn func(T) R) iter.Seq[R] {
	return func(yield func(R) bool) { items(func(v T) bool { return yield(fn(v)) }) }
}

func filterSeq[T any](items iter.Seq[T], keep func(T) bool) iter.Seq[T] {
	return func(yield func(T) bool) { items(func(v T) bool { return !keep(v) || yield(v) }) }
}

// batchSeq gives each batch a slice of its own, as the libraries do.
func batchSeq(items iter.Seq[int]) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		batch := make([]int, 0, batchSize)
		for v := range items {
			if batch = append(batch, v); len(batch) == batchSize {
				if !yield(batch) {
					return
				}
				batch = make([]int, 0, batchSize)
			}
		}
		if len(batch) > 0 {
			yield(batch)
		}
	}
}

package flux_test

import (
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/flux"
)

var unchanged = func(v int) int { return v }

// mappedCases have a Map first, as most pipelines do, so that items come one at a
// time and not in runs.
func mappedCases() []versus {
	mapped := func(stages func(ints) ints) func(int) int {
		return onRange(func(f ints, _ int) ints { return stages(f.Map(unchanged)) })
	}
	return []versus{
		{"Buffer", mapped(func(f ints) ints { return f.Buffer(batchSize).Map(lastOf) }), mappedBatchesByHand(nil), 1.0 / batchSize},
		{"BufferUntil", mapped(func(f ints) ints { return f.BufferUntil(endsBatch).Map(lastOf) }), mappedBatchesByHand(endsBatch), 1.0 / batchSize},
		{"BufferTimeout", mapped(func(f ints) ints { return f.BufferTimeout(batchSize, forGood).Map(lastOf) }), timedBatchesByHand, 1.0 / batchSize},
		{"FlatMapSlice", mapped(func(f ints) ints { return f.FlatMapSlice(user.parts) }), byHand(func(n int, add adder) {
			for v := range n {
				for _, part := range user.parts(unchanged(v)) {
					_ = add(part)
				}
			}
		}), 0},
		{"Zip", mapped(func(f ints) ints { return flux.Zip(f, f, user.plus) }), byHand(func(n int, add adder) {
			for a, b := pulling(n), pulling(n); ; {
				x, more := a()
				if y, too := b(); !more || !too || add(user.plus(unchanged(x), unchanged(y))) != nil {
					return
				}
			}
		}), 0},
		{"SwitchMap", mapped(func(f ints) ints { return f.SwitchMap(justIt) }), byHand(func(n int, add adder) {
			var mu sync.Mutex // an earlier inner stream may still be emitting
			for v := range n {
				value := unchanged(unchanged(v)) // the second stands for justIt
				mu.Lock()
				_ = add(value)
				mu.Unlock()
			}
		}), 0},
		// The other input stays open, so that both sides must allow for its next item.
		{"WithLatestFrom", mapped(func(f ints) ints {
			return f.WithLatestFrom(flux.Just(1).ConcatWith(flux.Never[int]()), user.plus)
		}), byHand(func(n int, add adder) {
			var mu sync.Mutex
			for v := range n {
				item := unchanged(v)
				mu.Lock()
				_ = add(user.plus(item, 1))
				mu.Unlock()
			}
		}), 0},
		{"RateLimit", mapped(func(f ints) ints { return f.RateLimit(1000, time.Microsecond) }), byHand(func(n int, add adder) {
			start, expiries := time.Now(), make([]time.Duration, 1000)
			for v := range n {
				item, oldest, now := unchanged(v), &expiries[v%1000], time.Since(start)
				if now < *oldest {
					time.Sleep(*oldest - now)
					now = time.Since(start)
				}
				*oldest = now + time.Microsecond
				_ = add(item)
			}
		}), 0},
	}
}

// mappedBatchesByHand cuts after each item that ends a batch, or with no such function by size.
func mappedBatchesByHand(ends func(int) bool) func(int) int {
	return byHand(func(n int, add adder) {
		batch := make([]int, 0, batchSize)
		for v := range n {
			item := unchanged(v)
			if batch = append(batch, item); ends == nil && len(batch) == batchSize || ends != nil && ends(item) || v == n-1 {
				_ = add(lastOf(batch))
				batch = make([]int, 0, batchSize)
			}
		}
	})
}

// timedBatchesByHand keeps the batch under a lock, for a timer's goroutine to take.
var timedBatchesByHand = byHand(func(n int, add adder) {
	var mu sync.Mutex
	batch := make([]int, 0, batchSize)
	emit := func() {
		if len(batch) > 0 {
			_ = add(lastOf(batch))
			batch = make([]int, 0, batchSize)
		}
	}
	flush := func() { mu.Lock(); defer mu.Unlock(); emit() }
	timer := time.AfterFunc(forGood, flush)
	defer timer.Stop()
	for v := range n {
		item := unchanged(v)
		mu.Lock()
		if batch = append(batch, item); len(batch) == 1 {
			timer.Reset(forGood)
		} else if len(batch) == batchSize {
			emit()
		}
		mu.Unlock()
	}
	flush()
})

func BenchmarkVersusBehindMap(b *testing.B) { benchmarkVersus(b, mappedCases()) }

func TestMappedCasesAgreeAndDoNotAllocate(t *testing.T) { testVersus(t, mappedCases()) }

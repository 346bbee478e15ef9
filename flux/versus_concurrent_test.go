package flux_test

import (
	"cmp"
	"container/heap"
	"context"
	"fmt"
	"iter"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/sink"
)

const (
	batchSize = 64
	forGood   = time.Hour // a time that no case reaches
)

// More user functions that neither side can inline.
var (
	endsBatch = func(v int) bool { return v%batchSize == batchSize-1 }
	inBatch   = func(v int) bool { return v%batchSize != batchSize-1 }
	batchOf   = func(v int) int { return v / batchSize }
	weighsOne = func(int) int { return 1 }
	ascending = cmp.Compare[int]
	justIt    = func(v int) ints { return flux.Just(v) }
	lastOf    = func(batch []int) int { return batch[len(batch)-1] }
	crunch    = func(v int) int { // about a microsecond
		for range 1000 {
			v = v*31 + 7
		}
		return v & 0xff
	}
)

// batchesByHand cuts after each item for which a function from open says so.
func batchesByHand(open func() func(v int) (keep, cut bool)) func(int) int {
	return byHand(func(n int, add adder) {
		judge, batch := open(), make([]int, 0, batchSize)
		for v := range n {
			keep, cut := judge(v)
			if keep {
				batch = append(batch, v)
			}
			if cut || v == n-1 {
				_ = add(lastOf(batch))
				batch = make([]int, 0, batchSize)
			}
		}
	})
}

// A cutter is one way to cut, as batches, as windows and by hand.
type cutter struct {
	name    string
	batches func(ints) flux.Flux[[]int]
	windows func(ints) flux.Flux[ints]
	open    func() func(int) (keep, cut bool)
}

func counting() func(int) (bool, bool) {
	weight := 0
	return func(v int) (bool, bool) { weight += weighsOne(v); return true, weight%batchSize == 0 }
}

var cutters = []cutter{
	{"", func(f ints) flux.Flux[[]int] { return f.Buffer(batchSize) }, func(f ints) flux.Flux[ints] { return f.Window(batchSize) }, counting},
	{"Timeout", func(f ints) flux.Flux[[]int] { return f.BufferTimeout(batchSize, forGood) },
		func(f ints) flux.Flux[ints] { return f.WindowTimeout(batchSize, forGood) }, counting},
	{"On", func(f ints) flux.Flux[[]int] { return f.BufferOn(flux.Never[int](), flux.MaxSize(batchSize)) },
		func(f ints) flux.Flux[ints] { return f.WindowOn(flux.Never[int](), flux.MaxSize(batchSize)) }, counting},
	{"Weight", func(f ints) flux.Flux[[]int] { return f.BufferWeight(batchSize, weighsOne) },
		func(f ints) flux.Flux[ints] { return f.WindowWeight(batchSize, weighsOne) }, counting},
	{"Until", func(f ints) flux.Flux[[]int] { return f.BufferUntil(endsBatch) }, func(f ints) flux.Flux[ints] { return f.WindowUntil(endsBatch) },
		func() func(int) (bool, bool) { return func(v int) (bool, bool) { return true, endsBatch(v) } }},
	{"While", func(f ints) flux.Flux[[]int] { return f.BufferWhile(inBatch) }, func(f ints) flux.Flux[ints] { return f.WindowWhile(inBatch) },
		func() func(int) (bool, bool) {
			return func(v int) (bool, bool) { keep := inBatch(v); return keep, !keep }
		}},
	{"UntilChanged", func(f ints) flux.Flux[[]int] { return f.BufferUntilChanged(batchOf) },
		func(f ints) flux.Flux[ints] { return f.WindowUntilChanged(batchOf) },
		func() func(int) (bool, bool) {
			return func(v int) (bool, bool) { return true, batchOf(v+1) > v/batchSize }
		}},
}

func cutCases() (cases []versus) {
	for _, c := range cutters {
		hand := batchesByHand(c.open)
		cases = append(cases, versus{"Buffer" + c.name, onRange(func(f ints, _ int) ints { return c.batches(f).Map(lastOf) }), hand, 1.0 / batchSize},
			versus{"Window" + c.name, onRange(func(f ints, _ int) ints { return c.windows(f).ConcatMap(selfOf) }), windowsByHand(c.open), 3.0 / batchSize})
	}
	return append(cases, versus{"BufferSliding", onRange(func(f ints, _ int) ints { return f.BufferSliding(batchSize, batchSize).Map(lastOf) }),
		batchesByHand(counting), 1.0 / batchSize})
}

// windowsByHand hands each item on at once, to a consumer that it makes for each window.
func windowsByHand(open func() func(int) (keep, cut bool)) func(int) int {
	return byHand(func(n int, add adder) {
		judge, window := open(), newConsumer(add)
		for v := range n {
			keep, cut := judge(v)
			if keep {
				_ = window(v)
			}
			if cut {
				window = newConsumer(add)
			}
		}
	})
}

//go:noinline
func newConsumer(add adder) adder { return func(v int) error { return add(v) } }

// newestByHand keeps the newest item under a lock, for a timer's goroutine to take.
func newestByHand(each func(*time.Timer)) func(int) int {
	return byHand(func(n int, add adder) {
		var mu sync.Mutex
		newest := 0
		emit := func() { mu.Lock(); defer mu.Unlock(); _ = add(newest) }
		timer := time.AfterFunc(forGood, emit)
		defer timer.Stop()
		for v := range n {
			mu.Lock()
			newest = v
			mu.Unlock()
			each(timer)
		}
		emit()
	})
}

// clockedByHand reads the clock for each item.
var clockedByHand = byHand(func(n int, add adder) {
	start := time.Now()
	for v := range n {
		if time.Since(start) < forGood {
			_ = add(v)
		}
	}
})

// queuedByHand passes each item through a channel between two goroutines.
func queuedByHand(capacity int) func(int) int {
	return byHand(func(n int, add adder) {
		for v := range rangeChan(n, capacity) {
			_ = add(v)
		}
	})
}

func rangeChan(n, capacity int) <-chan int {
	ch := make(chan int, capacity)
	go func() {
		defer close(ch)
		for v := range n {
			ch <- v
		}
	}()
	return ch
}

func timedCases() []versus {
	return []versus{
		{"Timeout", onRange(func(f ints, _ int) ints { return f.Map(user.half).Timeout(forGood) }), byHand(func(n int, add adder) {
			timer := time.AfterFunc(forGood, func() {})
			defer timer.Stop()
			for v := range n {
				_ = add(user.half(v))
				timer.Reset(forGood)
			}
		}), 0},
		{"Sample", onRange(func(f ints, _ int) ints { return f.Sample(forGood) }), newestByHand(func(*time.Timer) {}), 0},
		{"Debounce", onRange(func(f ints, _ int) ints { return f.Debounce(forGood) }), newestByHand(func(t *time.Timer) { t.Reset(forGood) }), 0},
		{"SampleFirst", onRange(func(f ints, _ int) ints { return f.SampleFirst(forGood) }), keeping(func() func(int) bool {
			start := time.Now()
			return func(v int) bool { return time.Since(start) > forGood || v == 0 }
		}), 0},
		{"Timed", onRange(func(f ints, _ int) ints { return f.Timed().Map(func(t flux.Timed[int]) int { return t.Value }) }),
			keeping(func() func(int) bool { return func(int) bool { return !time.Now().IsZero() } }), 0},
		{"RateLimit", onRange(func(f ints, n int) ints { return f.RateLimit(n, time.Microsecond) }), clockedByHand, 0},
		{"DelayElements", onRange(func(f ints, _ int) ints { return f.DelayElements(0) }), clockedByHand, 0},
		{"DelaySequence", onRange(func(f ints, _ int) ints { return f.DelaySequence(0) }), clockedByHand, 0},
		passing("DelaySubscription", func(f ints, _ int) ints { return f.DelaySubscription(1) }),
		{"Interval", func(n int) int { return summed(flux.Interval(1).Take(n / 10)) }, byHand(func(n int, add adder) {
			ticker := time.NewTicker(1)
			defer ticker.Stop()
			for v := range n / 10 {
				<-ticker.C
				_ = add(v)
			}
		}), 0.1},
	}
}

// pulling is a source that hand-written code can take one item at a time from.
//
//go:noinline
func pulling(n int) func() (int, bool) {
	next := 0
	return func() (int, bool) { next++; return next - 1, next <= n }
}

var zipByHand = byHand(func(n int, add adder) {
	for a, b := pulling(n), pulling(n); ; {
		x, more := a()
		if y, too := b(); !more || !too || add(user.plus(x, y)) != nil {
			return
		}
	}
})

// latestByHand combines under a lock, as another goroutine may change the other value.
var latestByHand = byHand(func(n int, add adder) {
	var mu sync.Mutex
	for v := range n {
		mu.Lock()
		_ = add(user.plus(1, v))
		mu.Unlock()
	}
})

func combiningCases() []versus {
	return []versus{
		{"Zip", onRange(func(f ints, _ int) ints { return flux.Zip(f, f, user.plus) }), zipByHand, 0},
		{"Zip3", onRange(func(f ints, _ int) ints { return flux.Zip3(f, f, f, func(a, b, _ int) int { return a + b }) }), zipByHand, 0},
		{"ZipAll", onRange(func(f ints, _ int) ints { return flux.ZipAll([]ints{f, f}).Map(lastOf) }), byHand(func(n int, add adder) {
			for v := range n {
				_ = add(lastOf([]int{v, v}))
			}
		}), 1},
		{"CombineLatest", onRange(func(f ints, _ int) ints { return flux.CombineLatest(flux.Just(1), f, user.plus) }), latestByHand, 0},
		{"WithLatestFrom", onRange(func(f ints, _ int) ints { return f.WithLatestFrom(flux.Just(1), user.plus) }), latestByHand, 0},
		passing("FirstWithSignal", func(f ints, _ int) ints { return flux.FirstWithSignal(flux.Never[int](), f) }),
		passing("FirstWithValue", func(f ints, _ int) ints { return flux.FirstWithValue(flux.Never[int](), f) }),
		{"SwitchMap", onRange(func(f ints, _ int) ints { return f.SwitchMap(justIt) }), byHand(func(n int, add adder) {
			var mu sync.Mutex // an earlier inner stream may still be emitting
			for v := range n {
				mu.Lock()
				_ = add(user.half(2 * v))
				mu.Unlock()
			}
		}), 0},
	}
}

func pushing(n int, push func(int) bool) {
	for v := 0; v < n && push(v); v++ {
	}
}

// iterating is an iterator that neither side can inline.
//
//go:noinline
func iterating(n int) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		for v := 0; v < n && yield(v, nil); v++ {
		}
	}
}

var poolByHand = byHand(func(n int, add adder) {
	items, results := rangeChan(n/10, 256), make(chan int, 256)
	var workers sync.WaitGroup
	for range 2 {
		workers.Go(func() {
			for v := range items {
				results <- crunch(v)
			}
		})
	}
	go func() { workers.Wait(); close(results) }()
	for v := range results {
		_ = add(v)
	}
})

func handOffCases() []versus {
	ctx := context.Background()
	return []versus{
		{"OnBackpressureBuffer", onRange(func(f ints, _ int) ints { return f.OnBackpressure(sink.Buffer(256)) }), queuedByHand(256), 0},
		{"OnBackpressureLatest", onRange(func(f ints, _ int) ints { return f.OnBackpressure(sink.Latest()) }), queuedByHand(256), 0},
		passing("LimitRate", func(f ints, _ int) ints { return f.LimitRate(256) }),
		{"MapParallel", func(n int) int { return summed(flux.Range(0, n/10).MapParallel(2, crunch)) }, poolByHand, 0.05},
		{"Parallel", func(n int) int {
			return summed(flux.Range(0, n/10).Parallel(2, func(rail ints) ints { return rail.Map(crunch) }))
		}, poolByHand, 0.05},
		{"Share", onRange(func(f ints, _ int) ints { return f.Share() }), queuedByHand(256), 0},
		{"Cache", onRange(func(f ints, _ int) ints { return f.Cache() }), queuedByHand(256), 0},
		{"ToChan", byHand(func(n int, add adder) {
			for result := range flux.Range(0, n).ToChan(ctx) {
				_ = add(result.Value)
			}
		}), queuedByHand(1), 0},
		{"FromRxGo", func(n int) int { return summed(flux.FromRxGo[int](flux.Range(0, n).ToRxGo[rxItem])) }, queuedByHand(1), 1},
		{"FromSeq2", func(n int) int { return summed(flux.FromSeq2(iterating(n))) }, byHand(func(n int, add adder) {
			for v, err := range iterating(n) {
				if err != nil || add(v) != nil {
					return
				}
			}
		}), 0},
	}
}

// scaled cases have a width: their number of keys, sources or subscribers.
var scaled = []struct {
	name, unit string
	widths     []int
	build      func(width int) versus
}{
	{"GroupBy", "keys", []int{16, 160, 1600}, func(keys int) versus {
		key := modulo(keys)
		return versus{sluice: onRange(func(f ints, _ int) ints {
			return f.GroupBy(key).FlatMap(func(g intGroup) ints { return g.Fold(0, user.plus).Flux() }, flux.Concurrency(keys))
		}), hand: byHand(func(n int, add adder) {
			sums := map[int]int{}
			for v := range n {
				k := key(v)
				sums[k] = user.plus(sums[k], v)
			}
			for _, sum := range sums {
				_ = add(sum)
			}
		})}
	}},
	{"MergeSorted", "partitions", []int{4, 40}, func(sources int) versus {
		return versus{sluice: func(n int) int {
			return summed(flux.MergeSorted(slices.Repeat([]ints{flux.Range(0, n/sources)}, sources), ascending))
		}, hand: byHand(func(n int, add adder) {
			for heads := make(intHeap, sources); len(heads) > 0; {
				_ = add(heads[0])
				if heads[0]++; heads[0] < n/sources {
					heap.Fix(&heads, 0)
				} else {
					heap.Pop(&heads)
				}
			}
		})}
	}},
	{"Multicast", "subscribers", []int{8, 80}, func(subscribers int) versus {
		return versus{sluice: byHand(func(n int, add adder) {
			hot := sink.NewMulticast[int](context.Background(), sink.Buffer(0))
			var done sync.WaitGroup
			for range subscribers {
				done.Go(func() { _ = flux.From(hot).ForEach(context.Background(), add) })
			}
			for hot.Subscribers() < subscribers {
				time.Sleep(time.Microsecond)
			}
			pushing(n, hot.Next)
			hot.Complete()
			done.Wait()
		}), hand: listenersByHand(subscribers)}
	}},
	{"RefCount", "subscribers", []int{8, 80}, func(subscribers int) versus {
		return versus{sluice: byHand(func(n int, add adder) {
			shared := flux.Range(0, n).Publish().RefCount(subscribers)
			var done sync.WaitGroup
			for range subscribers {
				done.Go(func() { _ = shared.ForEach(context.Background(), add) })
			}
			done.Wait()
		}), hand: listenersByHand(subscribers)}
	}},
}

// listenersByHand calls a list of listeners under a lock.
func listenersByHand(count int) func(int) int {
	return byHand(func(n int, add adder) {
		var mu sync.Mutex
		listeners := slices.Repeat([]adder{add}, count)
		for v := range n {
			mu.Lock()
			for _, listener := range listeners {
				_ = listener(v)
			}
			mu.Unlock()
		}
	})
}

type intHeap []int

func (h *intHeap) Len() int           { return len(*h) }
func (h *intHeap) Less(i, j int) bool { return ascending((*h)[i], (*h)[j]) < 0 }
func (h *intHeap) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *intHeap) Push(v any)         { *h = append(*h, v.(int)) }
func (h *intHeap) Pop() any           { *h = (*h)[:len(*h)-1]; return nil }

func concurrentCases() []versus {
	return slices.Concat(cutCases(), timedCases(), combiningCases(), handOffCases())
}

func TestConcurrentCasesAgreeAndDoNotAllocate(t *testing.T) {
	cases := concurrentCases()
	for _, s := range scaled {
		c := s.build(s.widths[0])
		c.name = s.name
		cases = append(cases, c)
	}
	testVersus(t, cases)
}

// The counts are of a whole run of 100 items, of which a bare Range has six.
func TestSubscribingAllocatesLittle(t *testing.T) {
	most := map[string]float64{
		"Zip": 11, "Zip3": 11, "CombineLatest": 22, "FirstWithSignal": 16, "Window": 33,
		"Buffer": 15, "BufferOn": 24, "BufferSliding": 20, "BufferUntil": 24, "RateLimit": 21,
	}
	for _, c := range concurrentCases() {
		if limit, ok := most[c.name]; ok {
			if got := testing.AllocsPerRun(10, func() { c.sluice(100) }); got > limit {
				t.Errorf("%s: %v allocations, want at most %v", c.name, got, limit)
			}
		}
	}
}

func BenchmarkVersusConcurrent(b *testing.B) { benchmarkVersus(b, concurrentCases()) }

func BenchmarkVersusWidth(b *testing.B) {
	for _, s := range scaled {
		for _, width := range s.widths {
			benchmarkSides(b, fmt.Sprintf("%s/%s=%d", s.name, s.unit, width), s.build(width), 100_000)
		}
	}
}

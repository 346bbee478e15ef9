package flux_test

import (
	"context"
	"io"
	"iter"
	"log/slog"
	"slices"
	"testing"

	"github.com/sluice/sluice/flux"
)

// The user functions are variables, so that neither side can inline them.
var user = struct {
	double, half func(int) int
	even, always func(int) bool
	never        func(int) bool
	plus, minus  func(int, int) int
	try          func(int) (int, error)
	handle       func(int) (int, bool, error)
	next         func(*int) (int, error)
	see          func(int)
	parts        func(int) []int
	seq          func(int) iter.Seq[int]
	mono         func(int) oneInt
	signal       func(flux.Signal[int])
	value        func(flux.Signal[int]) int
}{
	double: func(v int) int { return 2 * v }, half: func(v int) int { return v / 2 },
	even: func(v int) bool { return v%2 == 0 }, always: func(int) bool { return true }, never: func(int) bool { return false },
	plus: func(a, b int) int { return a + b }, minus: func(a, b int) int { return b - a },
	try:    func(v int) (int, error) { return 2 * v, nil },
	handle: func(v int) (int, bool, error) { return v, v%2 == 0, nil },
	next:   func(n *int) (int, error) { *n++; return *n - 1, nil },
	see:    func(int) {},
	parts:  func(int) []int { return fourParts },
	seq:    func(int) iter.Seq[int] { return fourValues },
	mono:   func(v int) oneInt { return flux.Value(2 * v) },
	signal: func(flux.Signal[int]) {}, value: func(s flux.Signal[int]) int { return s.Value },
}

var (
	fourParts  = []int{1, 2, 3, 4}
	fourValues = slices.Values(fourParts)
)

type (
	ints   = flux.Flux[int]
	oneInt = flux.Mono[int]
	adder  = func(int) error
)

// passing is the hand-written side of a stage that only passes its items on.
func passing(name string, stages func(f ints, n int) ints) versus {
	return versus{name: name, sluice: onRange(stages), hand: byHand(func(n int, add adder) { addRange(0, n, add) })}
}

func addRange(from, to int, add adder) {
	for v := from; v < to && add(v) == nil; v++ {
	}
}

// keeping is the hand-written side of a filter, with state for each run.
func keeping(open func() func(int) bool) func(int) int {
	return byHand(func(n int, add adder) {
		keep := open()
		for v := range n {
			if keep(v) && add(v) != nil {
				return
			}
		}
	})
}

func listTo(n int) (all []int) {
	for v := range n {
		all = append(all, v)
	}
	return all
}

func asInt(b bool) int {
	if b {
		return 1
	}
	return 0
}

func length(all []int) int { return len(all) }

//nolint:errcheck // the hand-written loops' consumer never fails
var sequentialCases = []versus{
	passing("Range", func(f ints, _ int) ints { return f }),
	passing("Take", func(_ ints, n int) ints { return flux.Range(0, 2*n).Take(n) }),
	passing("Skip", func(_ ints, n int) ints { return flux.Range(-1, n+1).Skip(1) }),
	passing("SkipLast", func(_ ints, n int) ints { return flux.Range(0, n+8).SkipLast(8) }),
	passing("TakeUntilOther", func(f ints, _ int) ints { return f.TakeUntilOther(flux.Never[int]()) }),
	passing("SkipUntilOther", func(f ints, _ int) ints { return f.SkipUntilOther(flux.Just(1)) }),
	passing("Defer", func(f ints, _ int) ints { return flux.Defer(func(context.Context) ints { return f }) }),
	passing("Using", func(f ints, _ int) ints {
		return flux.Using(func(context.Context) (ints, error) { return f, nil }, func(f ints) ints { return f }, func(ints, error) error { return nil })
	}),
	passing("Concat", func(_ ints, n int) ints { return flux.Concat(flux.Range(0, n/2), flux.Range(n/2, n/2)) }),
	passing("Merge", func(_ ints, n int) ints { return flux.Merge(flux.Range(0, n/2), flux.Range(n/2, n/2)) }),
	passing("Repeat", func(f ints, _ int) ints { return f.Repeat(0) }),
	passing("StartWith", func(f ints, _ int) ints { return f.StartWith(0) }),
	passing("SwitchIfEmpty", func(f ints, _ int) ints { return flux.Empty[int]().SwitchIfEmpty(f) }),
	passing("ThenMany", func(f ints, _ int) ints { return flux.Just(1).ThenMany(f) }),
	passing("OnErrorResume", func(f ints, _ int) ints { return flux.Error[int](io.EOF).OnErrorResume(func(error) ints { return f }) }),
	passing("OnErrorMap", func(f ints, _ int) ints { return f.OnErrorComplete() }),
	passing("Retry", func(f ints, _ int) ints { return f.Retry(3) }),
	passing("DoFinally", func(f ints, _ int) ints { return f.DoFinally(func(error) {}) }),
	passing("DoOnRequest", func(f ints, _ int) ints { return f.DoOnRequest(func(int64) {}) }),
	passing("Name", func(f ints, _ int) ints { return f.ConcatWith().Name("range") }),
	passing("ContextWrite", func(f ints, _ int) ints {
		return f.ContextWrite(func(ctx context.Context) context.Context { return ctx })
	}),
	{name: "Log", sluice: onRange(func(f ints, _ int) ints { return f.Log("off", flux.LogLevel(slog.LevelDebug)) }),
		hand: byHand(func(n int, add adder) {
			for v := range n {
				if slog.Default().Enabled(context.Background(), slog.LevelDebug) {
					slog.Debug("next", "item", v)
				}
				add(v)
			}
		})},
	{name: "Generate", sluice: func(n int) int {
		return summed(flux.Generate(0, func(state *int) (int, error) {
			if *state == n {
				return 0, flux.ErrDone
			}
			return user.next(state)
		}))
	}, hand: byHand(func(n int, add adder) {
		for state := new(int); *state < n; {
			v, _ := user.next(state)
			add(v)
		}
	})},
	{name: "Map", sluice: onRange(func(f ints, _ int) ints { return f.Map(user.double) }), hand: byHand(func(n int, add adder) {
		for v := range n {
			add(user.double(v))
		}
	})},
	{name: "TryMap", sluice: onRange(func(f ints, _ int) ints { return f.TryMap(user.try) }), hand: mapByHand},
	{name: "Handle", sluice: onRange(func(f ints, _ int) ints { return f.Handle(user.handle) }), hand: byHand(func(n int, add adder) {
		for v := range n {
			if v, emit, err := user.handle(v); emit && err == nil {
				add(v)
			}
		}
	})},
	{name: "Index", sluice: onRange(func(f ints, _ int) ints { return f.Index(user.plus) }), hand: byHand(func(n int, add adder) {
		for v := range n {
			add(user.plus(v, v))
		}
	})},
	{name: "Scan", sluice: onRange(func(f ints, _ int) ints { return f.Scan(user.plus) }), hand: byHand(func(n int, add adder) {
		for v, last := 0, 0; v < n; v++ {
			last = user.plus(last, v)
			add(last)
		}
	})},
	{name: "Materialize", sluice: onRange(func(f ints, _ int) ints { return f.Materialize().Map(user.value) }), hand: byHand(func(n int, add adder) {
		for v := range n {
			add(user.value(flux.Signal[int]{Value: v}))
		}
	})},
	{name: "DoOnNext", sluice: onRange(func(f ints, _ int) ints { return f.DoOnNext(user.see) }), hand: byHand(func(n int, add adder) {
		for v := range n {
			user.see(v)
			add(v)
		}
	})},
	{name: "DoOnEach", sluice: onRange(func(f ints, _ int) ints { return f.DoOnEach(user.signal) }), hand: byHand(func(n int, add adder) {
		for v := range n {
			user.signal(flux.Signal[int]{Value: v})
			add(v)
		}
	})},
	{name: "Filter", sluice: onRange(func(f ints, _ int) ints { return f.Filter(user.even) }), hand: keeping(func() func(int) bool { return user.even })},
	{name: "TakeWhile", sluice: onRange(func(f ints, _ int) ints { return f.TakeWhile(user.always) }), hand: keeping(func() func(int) bool { return user.always })},
	passing("SkipWhile", func(f ints, _ int) ints { return f.SkipWhile(user.never) }),
	{name: "FilterWhen", sluice: onRange(func(f ints, _ int) ints {
		return f.FilterWhen(func(v int) flux.Mono[bool] { return flux.Value(user.even(v)) })
	}), hand: keeping(func() func(int) bool { return user.even })},
	{name: "Distinct", sluice: onRange(func(f ints, _ int) ints { return f.Distinct(user.half) }), hand: byHand(func(n int, add adder) {
		seen := map[int]struct{}{}
		for v := range n {
			key := user.half(v)
			if _, ok := seen[key]; !ok {
				seen[key] = struct{}{}
				add(v)
			}
		}
	})},
	{name: "DistinctUntilChanged", sluice: onRange(func(f ints, _ int) ints { return f.DistinctUntilChanged(user.half) }), hand: byHand(func(n int, add adder) {
		for v, last := 0, -1; v < n; v++ {
			if key := user.half(v); key != last {
				last = key
				add(v)
			}
		}
	})},
	{name: "TakeLast", sluice: onRange(func(f ints, _ int) ints { return f.TakeLast(8) }), hand: byHand(func(n int, add adder) {
		ring := make([]int, 8)
		for v := range n {
			ring[v%len(ring)] = v
		}
		for i := range ring {
			add(ring[(n+i)%len(ring)])
		}
	})},
	{name: "Fold", sluice: onRange(func(f ints, _ int) oneInt { return f.Fold(0, user.plus) }), hand: foldByHand},
	{name: "Reduce", sluice: onRange(func(f ints, _ int) oneInt { return f.Reduce(user.plus) }), hand: foldByHand},
	{name: "Count", sluice: onRange(func(f ints, _ int) oneInt { return f.Filter(user.even).Count() }), hand: func(n int) (count int) {
		for v := range n {
			count += asInt(user.even(v))
		}
		return count
	}},
	{name: "Last", sluice: onRange(func(f ints, _ int) oneInt { return f.Map(user.double).Last() }), hand: func(n int) (last int) {
		for v := range n {
			last = user.double(v)
		}
		return last
	}},
	{name: "Any", sluice: onRange(func(f ints, _ int) ints { return f.Any(user.never).Flux().Map(asInt) }), hand: func(n int) int {
		for v := range n {
			if user.never(v) {
				return 1
			}
		}
		return 0
	}},
	{name: "CollectList", sluice: onRange(func(f ints, _ int) ints { return f.CollectList().Flux().Map(length) }), hand: func(n int) int { return len(listTo(n)) }},
	{name: "CollectMap", sluice: onRange(func(f ints, _ int) ints {
		return f.CollectMap(user.half).Flux().Map(func(m map[int]int) int { return len(m) })
	}), hand: func(n int) int {
		m := map[int]int{}
		for v := range n {
			m[user.half(v)] = v
		}
		return len(m)
	}},
	{name: "Sort", sluice: onRange(func(f ints, _ int) ints { return f.Sort(user.minus) }), hand: byHand(func(n int, add adder) {
		all := listTo(n)
		slices.SortStableFunc(all, user.minus)
		for _, v := range all {
			add(v)
		}
	})},
	{name: "FlatMapSlice", sluice: onRange(func(f ints, _ int) ints { return f.FlatMapSlice(user.parts) }), hand: byHand(func(n int, add adder) {
		for v := range n {
			for _, part := range user.parts(v) {
				add(part)
			}
		}
	})},
	{name: "FlatMapSeq", sluice: onRange(func(f ints, _ int) ints { return f.FlatMapSeq(user.seq) }), hand: byHand(func(n int, add adder) {
		yield := func(part int) bool { return add(part) == nil }
		for v := range n {
			user.seq(v)(yield)
		}
	})},
	{name: "FlatMapMono", hand: mapByHand, sluice: onRange(func(f ints, _ int) ints { return f.FlatMapMono(user.mono) })},
	{name: "DelayUntil", hand: keeping(func() func(int) bool { return user.always }), sluice: onRange(func(f ints, _ int) ints { return f.DelayUntil(user.mono) })},
	{name: "Expand", sluice: func(n int) int {
		return summed(flux.Just(0).Expand(func(v int) ints { return flux.Range(children(v, n)) }))
	}, hand: byHand(func(n int, add adder) {
		for waiting := []int{0}; len(waiting) > 0; waiting = waiting[1:] {
			add(waiting[0])
			for child, count := children(waiting[0], n); count > 0; child, count = child+1, count-1 {
				waiting = append(waiting, child)
			}
		}
	})},
}

// children numbers a tree of n nodes, with four children each.
//
//go:noinline
func children(v, n int) (first, count int) { return 4*v + 1, max(0, min(4, n-4*v-1)) }

var mapByHand = byHand(func(n int, add adder) {
	for v := range n {
		if v, err := user.try(v); err != nil || add(v) != nil {
			return
		}
	}
})

func foldByHand(n int) (sum int) {
	for v := range n {
		sum = user.plus(sum, v)
	}
	return sum
}

func BenchmarkVersusOperators(b *testing.B) { benchmarkVersus(b, sequentialCases) }

func TestSequentialOperatorsAllocateNothingPerItem(t *testing.T) { testVersus(t, sequentialCases) }

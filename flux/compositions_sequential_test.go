package flux_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/reactive"
)

// The compositions that docs/from-reactor.md and docs/from-rxgo.md give.
func TestSequentialCompositions(t *testing.T) {
	five, is3 := flux.Range(1, 5), func(v int) bool { return v == 3 }
	failing := flux.Just(1).ConcatWith(flux.Error[int](io.EOF))
	both := []ints{failing, flux.Just(2)}
	var deep func(int) ints
	deep = func(v int) ints { return flux.Range(2*v, 2*asInt(v < 4)).ConcatMap(deep).StartWith(v) }
	var order []int
	note := func(v int) func() { return func() { order = append(order, v) } }
	for name, c := range map[string]struct {
		run  func(context.Context) string
		want string
	}{
		"elementAt":                 {printed(five.Skip(2).Take(1).Single()), "[3] <nil>"},
		"skipUntil":                 {printed(five.SkipWhile(func(v int) bool { return !is3(v) })), "[3 4 5] <nil>"},
		"hasElement":                {printed(five.Any(is3)), "[true] <nil>"},
		"concatWithValues":          {printed(five.ConcatWith(flux.Just(6, 7))), "[1 2 3 4 5 6 7] <nil>"},
		"concatDelayError":          {printed(flux.MergeAll(both, flux.Concurrency(1), flux.DelayErrors())), "[1 2] EOF"},
		"mergeDelayError":           {printed(flux.MergeAll(both, flux.DelayErrors()).OnErrorReturn(0).Sort(cmp.Compare)), "[0 1 2] <nil>"},
		"mergeSequentialDelayError": {printed(flux.MergeAll(both, flux.Ordered(), flux.DelayErrors())), "[1 2] EOF"},
		"concatMapDelayError":       {printed(flux.Range(0, 2).ConcatMap(func(i int) ints { return both[i] }, flux.DelayErrors())), "[1 2] EOF"},
		"expandDeep":                {printed(flux.Just(1).ConcatMap(deep)), "[1 2 4 5 3 6 7] <nil>"},
		"thenEmpty":                 {printed(five.Then(five.IgnoreElements())), "[] <nil>"},
		"hide":                      {printed(flux.From(struct{ reactive.Publisher[int] }{five})), "[1 2 3 4 5] <nil>"},
		"repeatWhen": {printed(flux.Interval(time.Second).Take(2).StartWith(0).ConcatMap(func(int) ints { return five.Take(2) })),
			"[1 2 1 2 1 2] <nil>"},
		"dematerialize": {printed(failing.Materialize().TakeUntil(func(s flux.Signal[int]) bool { return s.End }).
			Handle(func(s flux.Signal[int]) (int, bool, error) { return s.Value, !s.End, s.Err })), "[1] EOF"},
		"collectMultimap": {printed(five.Collect(func() map[bool][]int { return map[bool][]int{} },
			func(m map[bool][]int, v int) map[bool][]int { m[is3(v)] = append(m[is3(v)], v); return m })), "[map[false:[1 2 4 5] true:[3]]] <nil>"},
		"scanWith": {printed(flux.Defer(func(context.Context) ints { return five.Take(2).ScanFrom(10, user.plus) })), "[10 11 13] <nil>"},
		"doFirst": {printed(flux.Defer(func(context.Context) ints { note(1)(); return five.DoOnSubscribe(note(2)) }).
			ThenMany(flux.Defer(func(context.Context) ints { return flux.FromSlice(order) }))), "[1 2] <nil>"},
		"switchOnFirst": {printed(flux.Range(7, 3).TransformDeferred(func(_ context.Context, f ints) ints {
			var first *int
			return f.GroupBy(func(v int) int { first = cmp.Or(first, &v); return *first }).
				ConcatMap(func(g flux.Group[int, int]) ints { return g.Map(func(v int) int { return v - g.Key }) })
		})), "[0 1 2] <nil>"},
		"Find":           {printed(five.Filter(is3).Next()), "[3] <nil>"},
		"FirstOrDefault": {printed(five.Skip(9).Next().DefaultIfEmpty(-1)), "[-1] <nil>"},
		"LastOrDefault":  {printed(five.Skip(9).DefaultIfEmpty(-1).Last()), "[-1] <nil>"},
		"Max":            {printed(five.Reduce(func(a, b int) int { return max(a, b) })), "[5] <nil>"},
		"SequenceEqual": {printed(flux.Zip(five.Materialize(), five.Take(4).Materialize(), func(a, b flux.Signal[int]) bool { return a == b }).
			Every(func(same bool) bool { return same })), "[false] <nil>"},
	} {
		synctest.Test(t, func(t *testing.T) {
			if got := c.run(t.Context()); got != c.want {
				t.Errorf("%s: got %s, want %s", name, got, c.want)
			}
		})
	}
}

func printed[T any](p reactive.Publisher[T]) func(context.Context) string {
	return func(ctx context.Context) string {
		items, err := flux.From(p).ToSlice(ctx)
		return fmt.Sprint(items, " ", err)
	}
}

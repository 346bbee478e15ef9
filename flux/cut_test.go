package flux_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxtest"
	"github.com/sluice/sluice/reactive"
)

func selfOf[T any](v T) T { return v }

func listOf(f flux.Flux[int]) flux.Flux[[]int] {
	return f.Fold(nil, func(list []int, v int) []int { return append(list, v) }).Flux()
}

// Each way to cut gives the same batches as windows.
func TestCutsAgree(t *testing.T) {
	f, isZero := flux.Just(0, 1, 1, 0, 0, 3, 2, 2), func(v int) bool { return v == 0 }
	notZero := func(v int) bool { return v != 0 }
	for _, c := range []struct {
		want    string
		batches flux.Flux[[]int]
		windows flux.Flux[flux.Flux[int]]
	}{
		{"[[0 1 1] [0 0 3] [2 2]]", f.Buffer(3), f.Window(3)},
		{"[[0] [1 1 0] [0] [3 2 2]]", f.BufferUntil(isZero), f.WindowUntil(isZero)},
		{"[[0 1 1] [0] [0 3 2 2]]", f.BufferUntil(isZero, flux.CutBefore()), f.WindowUntil(isZero, flux.CutBefore())},
		{"[[0] [1 1] [0] [0] [3 2] [2]]", f.BufferUntil(isZero, flux.MaxSize(2)), f.WindowUntil(isZero, flux.MaxSize(2))},
		{"[[1 1] [3 2 2]]", f.BufferWhile(notZero), f.WindowWhile(notZero)},
		{"[[0] [1 1] [0 0] [3] [2 2]]", f.BufferUntilChanged(selfOf), f.WindowUntilChanged(selfOf)},
		{"[[0 1 1 0 0] [3] [2 2]]", f.BufferWeight(4, selfOf), f.WindowWeight(4, selfOf)},
	} {
		for _, lists := range []flux.Flux[[]int]{c.batches, c.windows.ConcatMap(listOf)} {
			if got, err := lists.ToSlice(t.Context()); fmt.Sprint(got) != c.want || err != nil {
				t.Errorf("got %v, %v, want %s", got, err, c.want)
			}
		}
	}
}

func TestBatchTimelines(t *testing.T) {
	timelines(t, map[string]func(*testing.T){
		"a timer that fires without demand waits for a request": func(t *testing.T) {
			fluxtest.Steps(bursts().BufferTimeout(5, second)).ExpectNothingFor(5 * second).
				Request(1).ExpectNext([]int{1, 2, 3}).At(5 * second).Cancel().Verify(t)
		},
		"a slow source and a request of 1 give one batch": func(t *testing.T) {
			src := scripted().Next(1).Pause(3 * second).Next(2).Pause(3 * second).Next(3)
			fluxtest.Steps(flux.From(src).BufferTimeout(5, second)).Request(1).ExpectNext([]int{1}).At(second).ExpectNothingFor(time.Minute).Cancel().Verify(t)
			if requests := src.Last().Requests; slices.Min(requests) <= 0 {
				t.Errorf("upstream got the requests %v", requests)
			}
		},
		"weight and time, whichever comes first": func(t *testing.T) {
			unbounded(bursts().BufferWeight(5, selfOf, flux.MaxWait(4*second))).ExpectNext([]int{1, 2}).At(3 * second).
				ExpectNext([]int{3}).At(7 * second).ExpectNext([]int{4}).At(10 * second).ExpectComplete().Verify(t)
		},
		"timed batches do not pile up demand": func(t *testing.T) {
			src := scripted()
			steps := fluxtest.Steps(flux.From(src).BufferWeight(9, selfOf, flux.MaxWait(second)))
			for range 5 {
				steps = steps.Request(1).Then(func() { src.Next(1) }).ExpectNext([]int{1})
			}
			steps.Cancel().Verify(t)
			if demand := src.Last().Demand; demand > 1 {
				t.Errorf("upstream has a demand of %d", demand)
			}
		},
		"an item that is too heavy fails after the batch before it": func(t *testing.T) {
			unbounded(flux.Just(1, 9).BufferWeight(5, selfOf)).ExpectNext([]int{1}).
				ExpectError(reactive.ErrOverflow).ExpectDiscards(reactive.Failed, 9).Verify(t)
		},
		"the last batch waits for demand": func(t *testing.T) {
			fluxtest.Steps(flux.Just(1, 2).BufferUntilChanged(selfOf)).Request(1).ExpectNext([]int{1}).ExpectNothingFor(second).
				Request(1).ExpectNext([]int{2}).ExpectComplete().Verify(t)
		},
		"a boundary gives no empty batch": func(t *testing.T) {
			every := flux.Interval(2 * second).Take(4)
			for _, lists := range []flux.Flux[[]int]{bursts().BufferOn(every), bursts().WindowOn(every).ConcatMap(listOf)} {
				unbounded(lists).ExpectNext([]int{1, 2}).At(2 * second).ExpectNext([]int{3}).At(4 * second).ExpectComplete().At(8 * second).Verify(t)
			}
		},
		"sliding": func(t *testing.T) {
			unbounded(flux.Range(1, 4).BufferSliding(3, 1)).ExpectNext([]int{1, 2, 3}, []int{2, 3, 4}, []int{3, 4}, []int{4}).ExpectComplete().Verify(t)
			unbounded(flux.Range(1, 4).BufferSliding(2, 3)).ExpectNext([]int{1, 2}, []int{4}).ExpectComplete().ExpectDiscards(reactive.Filtered, 3).Verify(t)
		},
	})
}

func namesMaxUnread(err error) bool {
	return errors.Is(err, reactive.ErrOverflow) && strings.Contains(err.Error(), "MaxUnread")
}

func TestWindowTimelines(t *testing.T) {
	timelines(t, map[string]func(*testing.T){
		"items do not wait for their window to fill": func(t *testing.T) {
			unbounded(bursts().Window(3).ConcatMap(selfOf)).ExpectNext(1, 2).At(0).ExpectNext(3).At(3 * second).Cancel().Verify(t)
		},
		"a window is timed from its first item": func(t *testing.T) {
			unbounded(bursts().WindowTimeout(5, 2*second).ConcatMap(listOf)).ExpectNext([]int{1, 2}).At(2 * second).
				ExpectNext([]int{3}).At(5 * second).ExpectNext([]int{4}).ExpectComplete().Verify(t)
		},
		"a blocking call on each window does not hang": func(t *testing.T) {
			for _, src := range []flux.Flux[int]{flux.Range(1, 4), bursts()} {
				var got [][]int
				err := src.Window(3).Take(9).ForEach(t.Context(), func(w flux.Flux[int]) error {
					items, err := w.ToSlice(t.Context())
					got = append(got, items)
					return err
				})
				if fmt.Sprint(got) != "[[1 2 3] [4]]" || err != nil {
					t.Errorf("got %v, %v", got, err)
				}
			}
		},
		"windows keep their items after the end, for one subscriber": func(t *testing.T) {
			windows, err := flux.Range(0, 3).Window(2).ToSlice(t.Context())
			if len(windows) != 2 || err != nil {
				t.Fatalf("got %d windows, %v", len(windows), err)
			}
			unbounded(windows[0]).ExpectNext(0, 1).ExpectComplete().Verify(t)
			unbounded(windows[0]).ExpectErrorMatch("one subscriber", func(err error) bool { return strings.Contains(err.Error(), "one subscriber") }).Verify(t)
		},
		"windows that nobody reads name the limit": func(t *testing.T) {
			if _, err := flux.Range(0, 100).Window(5, flux.MaxUnread(20)).ToSlice(t.Context()); !namesMaxUnread(err) {
				t.Errorf("got %v", err)
			}
		},
	})
}

type intGroup = flux.Group[int, int]

func modulo(n int) func(int) int { return func(v int) int { return v % n } }

func groupSize(g intGroup) flux.Flux[int] { return g.Count().Flux() }

func groupFlux(g intGroup) flux.Flux[int] { return g.Flux }

func TestGroupByTimelines(t *testing.T) {
	timelines(t, map[string]func(*testing.T){
		"6,000 keys and a reduce, with all defaults": func(t *testing.T) {
			unbounded(flux.Range(0, 60_000).GroupBy(modulo(6000)).FlatMap(groupSize)).ExpectNext(slices.Repeat([]int{10}, 6000)...).ExpectComplete().Verify(t)
		},
		"groups read one after the other give all items, or name the limit": func(t *testing.T) {
			for _, inTurn := range []func(flux.Flux[intGroup]) flux.Flux[int]{
				func(groups flux.Flux[intGroup]) flux.Flux[int] { return groups.ConcatMap(groupFlux) },
				func(groups flux.Flux[intGroup]) flux.Flux[int] { return groups.FlatMap(groupFlux, flux.Ordered()) },
			} {
				unbounded(inTurn(flux.Range(0, 90_000).GroupBy(modulo(3))).Count()).ExpectNext(90_000).ExpectComplete().Verify(t)
				unbounded(inTurn(flux.Range(0, 300_000).GroupBy(modulo(3))).Count()).ExpectErrorMatch("MaxUnread", namesMaxUnread).Verify(t)
				unbounded(inTurn(flux.Range(0, 300_000).GroupBy(modulo(3), flux.MaxUnread(200_000))).Count()).ExpectNext(300_000).ExpectComplete().Verify(t)
			}
		},
		"a slow subscriber is backpressure, and no error": func(t *testing.T) {
			read := 0
			groups := flux.Range(0, 1_000_000).DoOnNext(func(int) { read++ }).GroupBy(modulo(2), flux.MaxUnread(10))
			fluxtest.Steps(groups.FlatMap(groupFlux)).Request(1).ExpectNext(0).ExpectNothingFor(time.Hour).Cancel().Verify(t)
			if read > 600 {
				t.Errorf("it read %d items", read)
			}
		},
		"a group that is being read outlives the stream of groups": func(t *testing.T) {
			unbounded(flux.Range(0, 5).GroupBy(modulo(2)).Take(1).FlatMap(groupFlux)).ExpectNext(0, 2, 4).ExpectComplete().Verify(t)
		},
		"a group that was filtered out does not keep the source running": func(t *testing.T) {
			odd := flux.Interval(second).Take(100).GroupBy(modulo(2)).Filter(func(g intGroup) bool { return g.Key == 1 })
			start := time.Now()
			if got, err := odd.FlatMap(groupFlux).Take(2).BlockLast(t.Context()); got != 3 || err != nil || time.Since(start) != 4*second {
				t.Errorf("got %d, %v after %v", got, err, time.Since(start))
			}
		},
		"a key comes again after its group was cancelled": func(t *testing.T) {
			unbounded(flux.Just(1, 3, 5).GroupBy(modulo(2)).FlatMap(func(g intGroup) flux.Flux[int] { return g.Take(1) })).
				ExpectNext(1, 3, 5).ExpectComplete().Verify(t)
		},
		"a group that is filtered out does not count toward the limit": func(t *testing.T) {
			odd := flux.Range(0, 1000).GroupBy(modulo(2), flux.MaxUnread(10)).Filter(func(g intGroup) bool { return g.Key == 1 })
			unbounded(odd.FlatMap(groupSize)).ExpectNext(500).ExpectComplete().Verify(t)
		},
		"a range loop can wait for each group": func(t *testing.T) {
			var sizes []int
			for g, err := range bursts().GroupBy(modulo(2)).All(t.Context()) {
				size, sizeErr := g.Count().Await(t.Context())
				if sizes = append(sizes, size); err != nil || sizeErr != nil {
					t.Fatal(err, sizeErr)
				}
			}
			if !slices.Equal(sizes, []int{2, 2}) {
				t.Errorf("got %v", sizes)
			}
		},
	})
}

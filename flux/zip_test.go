package flux_test

import (
	"cmp"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxtest"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/sink"
)

// digits shows both items in one number.
func digits(a, b int) int { return 10*a + b }

func TestZipTimelines(t *testing.T) {
	timelines(t, map[string]func(*testing.T){
		"it ends with the shorter source": func(t *testing.T) {
			longer := scripted().Next(5, 6, 7)
			unbounded(flux.Zip(flux.Just(1, 2), flux.From(longer), digits)).ExpectNext(15, 26).ExpectComplete().ExpectDiscards(reactive.Cancelled, 7).Verify(t)
			if !longer.Last().Cancelled {
				t.Error("the longer source was not cancelled")
			}
		},
		"an error follows the rows before it": func(t *testing.T) {
			unbounded(bursts().ZipWith(flux.From(scripted().Next(5, 6, 7).Error(errUpstream)), digits)).
				ExpectNext(15, 26, 37).ExpectError(errUpstream).At(3 * second).Verify(t)
		},
		"a slow synchronous source holds up no row": func(t *testing.T) {
			slow := flux.Range(1, 3).DoOnNext(func(int) { time.Sleep(second) })
			unbounded(flux.Zip(slow, flux.Range(0, 9), digits)).ExpectNext(10).At(second).ExpectNext(21).At(2 * second).ExpectNext(32).ExpectComplete().Verify(t)
		},
	})
}

func TestLatestTimelines(t *testing.T) {
	other := flux.From(scripted().Pause(second).Next(5).Pause(4*second).Next(6, 7).Complete())
	timelines(t, map[string]func(*testing.T){
		"CombineLatest": func(t *testing.T) {
			unbounded(flux.CombineLatest(bursts(), other, digits)).ExpectNext(25).At(second).ExpectNext(35, 36, 37, 47).
				ExpectComplete().ExpectDiscards(reactive.Filtered, 1).Verify(t)
		},
		"CombineLatest completes with an empty source": func(t *testing.T) {
			unbounded(flux.CombineLatest(flux.Never[int](), flux.Just[int](), digits)).ExpectComplete().Verify(t)
		},
		"WithLatestFrom": func(t *testing.T) {
			src := flux.From(scripted().Pause(second).Next(5).Pause(4*second).Next(6, 7).Complete())
			unbounded(bursts().WithLatestFrom(src, digits)).ExpectNext(35, 47).ExpectComplete().ExpectDiscards(reactive.Filtered, 1, 2, 6).Verify(t)
		},
		"WithLatestFrom fails with the other source": func(t *testing.T) {
			unbounded(flux.Never[int]().WithLatestFrom(flux.Error[int](errUpstream), digits)).ExpectError(errUpstream).Verify(t)
		},
	})
}

func TestMergeSortedTimelines(t *testing.T) {
	failing := func() flux.Flux[int] { return flux.From(scripted().Next(2).Error(errUpstream)) }
	timelines(t, map[string]func(*testing.T){
		"it waits for an item of each source": func(t *testing.T) {
			unbounded(flux.MergeSorted([]flux.Flux[int]{bursts(), flux.Just(0, 9)}, cmp.Compare)).
				ExpectNext(0, 1, 2, 3, 4, 9).At(10 * second).ExpectComplete().Verify(t)
		},
		"eager": func(t *testing.T) {
			unbounded(flux.MergeSorted([]flux.Flux[int]{bursts(), flux.Just(0, 9)}, cmp.Compare, flux.Eager())).
				ExpectNext(0, 1, 2, 9).At(0).ExpectNext(3, 4).ExpectComplete().Verify(t)
		},
		"equal items keep the order of their sources": func(t *testing.T) {
			byTens := func(a, b int) int { return cmp.Compare(a/10, b/10) }
			unbounded(flux.MergeSorted([]flux.Flux[int]{flux.Just(9, 19), flux.Just(1, 11)}, byTens)).ExpectNext(9, 1, 19, 11).ExpectComplete().Verify(t)
		},
		"errors": func(t *testing.T) {
			unbounded(flux.MergeSorted([]flux.Flux[int]{flux.Just(1, 3), failing()}, cmp.Compare)).ExpectNext(1, 2).ExpectError(errUpstream).Verify(t)
			unbounded(flux.MergeSorted([]flux.Flux[int]{flux.Just(1, 3), failing()}, cmp.Compare, flux.DelayErrors())).
				ExpectNext(1, 2, 3).ExpectError(errUpstream).Verify(t)
		},
	})
}

func TestRaceTimelines(t *testing.T) {
	late := flux.Just(9).DelaySubscription(second)
	timelines(t, map[string]func(*testing.T){
		"the first item wins, and the loser is cancelled": func(t *testing.T) {
			loser := scripted().Pause(2 * second).Next(1)
			unbounded(flux.FirstWithSignal(flux.From(loser), late)).ExpectNext(9).ExpectComplete().Verify(t)
			if !loser.Last().Cancelled {
				t.Error("the loser was not cancelled")
			}
		},
		"an error is a signal, but no value": func(t *testing.T) {
			unbounded(flux.FirstWithSignal(late, flux.Error[int](errUpstream))).ExpectError(errUpstream).Verify(t)
			unbounded(flux.FirstWithValue(late, flux.Error[int](errUpstream), flux.Just[int]())).ExpectNext(9).ExpectComplete().Verify(t)
		},
		"no value at all": func(t *testing.T) {
			unbounded(flux.FirstWithValue(flux.Error[int](errUpstream), flux.Just[int]())).
				ExpectErrorMatch("both", func(err error) bool { return errors.Is(err, flux.ErrEmpty) && errors.Is(err, errUpstream) }).Verify(t)
		},
	})
}

func TestSwitchMapTimelines(t *testing.T) {
	timelines(t, map[string]func(*testing.T){
		"each item cancels the stream before it": func(t *testing.T) {
			ticks := func(v int) flux.Flux[int] {
				return flux.Interval(2 * second).Take(2).Map(func(i int) int { return digits(v, i) })
			}
			unbounded(bursts().SwitchMap(ticks)).ExpectNext(20, 30, 31, 40, 41).At(14 * second).ExpectComplete().Verify(t)
		},
		"items that wait for demand are discarded at a switch": func(t *testing.T) {
			fluxtest.Steps(flux.Just(1, 2).SwitchMap(func(v int) flux.Flux[int] { return flux.Range(10*v, 2) })).
				Request(2).ExpectNext(20, 21).ExpectComplete().ExpectDiscards(reactive.Cancelled, 10, 11).Verify(t)
		},
		"an error cancels the inner stream": func(t *testing.T) {
			unbounded(flux.From(scripted().Next(1).Error(errUpstream)).SwitchMap(func(int) flux.Flux[int] { return bursts() })).
				ExpectNext(1, 2).ExpectError(errUpstream).At(0).Verify(t)
		},
	})
}

func TestZipOfAnIntInAnInterface(t *testing.T) {
	zipped := flux.Zip(flux.Just[any](1), flux.Just(2), func(a any, b int) int { return digits(a.(int), b) })
	if got, err := zipped.BlockLast(t.Context()); got != 12 || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
}

// A request is sent on subscription, and its reply is lost unless somebody listens already.
func TestInputsAreSubscribedToInTheirOrder(t *testing.T) {
	for name, join := range map[string]func(a, b ints) ints{
		"Zip":           func(a, b ints) ints { return a.ZipWith(b, user.plus) },
		"CombineLatest": func(a, b ints) ints { return flux.CombineLatest(a, b, user.plus) },
		"MergeSorted":   func(a, b ints) ints { return flux.MergeSorted([]ints{a, b}, cmp.Compare[int]).Reduce(user.plus).Flux() },
	} {
		synctest.Test(t, func(t *testing.T) {
			replies := sink.NewMulticast[int](t.Context(), sink.Drop())
			request := flux.Just(1).DoOnSubscribe(func() { replies.Next(2) })
			if got, err := join(flux.From(replies).Take(1), request).Timeout(second).ToSlice(t.Context()); !slices.Equal(got, []int{3}) {
				t.Errorf("%s: got %v, %v", name, got, err)
			}
		})
	}
}

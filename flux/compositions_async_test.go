package flux_test

import (
	"context"
	"testing"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/sink"
)

// These are Reactor's rarer operators of time and concurrency, as docs/from-reactor.md spells them.
func TestConcurrentCompositions(t *testing.T) {
	after := func(d time.Duration, v int) ints { return flux.Just(v).DelaySubscription(d) }
	timelines(t, map[string]func(*testing.T){
		"bufferWhen and windowWhen": func(t *testing.T) {
			opens := flux.Merge(after(second, 4), after(2*second, 9)) // each stays open for that many seconds
			unbounded(bursts().PublishWith(func(shared ints) flux.Flux[[]int] {
				return opens.TakeUntilOther(shared.IgnoreElements()).FlatMap(func(length int) flux.Flux[[]int] {
					return listOf(shared.TakeUntilOther(after(time.Duration(length)*second, 0)))
				})
			})).ExpectNext([]int{3}).At(5 * second).ExpectNext([]int{3, 4}).ExpectComplete().Verify(t)
		},
		"groupJoin": func(t *testing.T) {
			unbounded(bursts().PublishWith(func(right ints) ints {
				return after(second, 7).TakeUntilOther(right.IgnoreElements()).FlatMap(func(left int) ints {
					return right.TakeUntilOther(after(5*second, 0)).Map(func(r int) int { return digits(left, r) })
				})
			})).ExpectNext(73).ExpectComplete().Verify(t)
		},
		"join": func(t *testing.T) {
			lasts := after(4*second, 0)
			unbounded(flux.Merge(after(second, 1), after(6*second, 2)).PublishWith(func(left ints) ints {
				return flux.Merge(after(3*second, 5), after(20*second, 6)).PublishWith(func(right ints) ints {
					return flux.Merge(
						left.FlatMap(func(l int) ints { return right.TakeUntilOther(lasts).Map(func(r int) int { return digits(l, r) }) }),
						right.FlatMap(func(r int) ints { return left.TakeUntilOther(lasts).Map(func(l int) int { return digits(l, r) }) }))
				})
			})).ExpectNext(15).At(3 * second).ExpectNext(25).At(6 * second).ExpectComplete().Verify(t)
		},
		"sample by a publisher": func(t *testing.T) {
			unbounded(after(4*second, 0).WithLatestFrom(bursts(), func(_, v int) int { return v })).ExpectNext(3).ExpectComplete().Verify(t)
		},
		"sampleTimeout with a time for each item": func(t *testing.T) {
			unbounded(bursts().SwitchMap(func(v int) ints { return flux.Just(v).DelayElements(time.Duration(v) * second) })).
				ExpectNext(2).At(2*second).ExpectNext(3, 4).At(14 * second).ExpectComplete().Verify(t)
		},
		"or": func(t *testing.T) {
			unbounded(flux.FirstWithSignal(after(second, 1), flux.Just(2))).ExpectNext(2).ExpectComplete().Verify(t)
		},
		"switchOnNext": func(t *testing.T) {
			unbounded(flux.Just(after(second, 1), after(second, 2)).SwitchMap(selfOf)).ExpectNext(2).ExpectComplete().Verify(t)
		},
		"shareNext": func(t *testing.T) {
			src := scripted().Pause(second).Next(1, 2)
			next := flux.From(src).Share().Next().Flux()
			if unbounded(flux.Merge(next, next)).ExpectNext(1, 1).ExpectComplete().Verify(t); len(src.Runs()) != 1 {
				t.Errorf("upstream ran %d times", len(src.Runs()))
			}
		},
		"zipWithIterable": func(t *testing.T) {
			unbounded(flux.Range(1, 9).ZipWith(flux.FromSlice([]int{5, 6}), digits)).ExpectNext(15, 26).ExpectComplete().Verify(t)
		},
		"cancelOn": func(t *testing.T) {
			slowToCancel := bursts().DoOnCancel(func() { time.Sleep(time.Minute) })
			unbounded(flux.Create(sink.Buffer(0), func(ctx context.Context, s *sink.Sink[int]) error {
				return slowToCancel.ForEach(ctx, func(v int) error { s.Next(v); return nil })
			}).Take(3)).ExpectNext(1, 2, 3).ExpectComplete().At(3 * second).Verify(t)
		},
	})
}

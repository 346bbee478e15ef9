package fluxtest

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/reactive"
)

// A Verifier is a list of steps for one publisher. Each method returns a longer
// list, and nothing happens until [Verifier.Verify].
type Verifier[T any] struct {
	publisher reactive.Publisher[T]
	ctx       context.Context
	steps     []step[T]
	discards  bool
}

type step[T any] struct {
	text string
	take func(*verification[T]) error
}

// Steps starts a Verifier. There is no demand until a Request step.
func Steps[T any](publisher reactive.Publisher[T]) Verifier[T] {
	return Verifier[T]{publisher: publisher, ctx: context.Background()}
}

// WithContext subscribes with ctx.
func (v Verifier[T]) WithContext(ctx context.Context) Verifier[T] {
	v.ctx = ctx
	return v
}

func (v Verifier[T]) add(text string, take func(*verification[T]) error) Verifier[T] {
	v.steps = append(slices.Clip(v.steps), step[T]{text, take})
	return v
}

// act adds a step that runs once every other goroutine is blocked.
func (v Verifier[T]) act(text string, fn func(*verification[T])) Verifier[T] {
	return v.add(text, func(run *verification[T]) error {
		synctest.Wait()
		fn(run)
		return nil
	})
}

// Request asks for n more items.
func (v Verifier[T]) Request(n int64) Verifier[T] {
	return v.act(Event[T]{Kind: Request, N: n}.String(), func(run *verification[T]) { run.Request(n) })
}

// Cancel cancels the subscription.
func (v Verifier[T]) Cancel() Verifier[T] {
	return v.act("cancel", func(run *verification[T]) { run.Cancel() })
}

// Then calls fn, once every other goroutine is blocked.
func (v Verifier[T]) Then(fn func()) Verifier[T] {
	return v.act("then", func(*verification[T]) { fn() })
}

// Wait lets d pass. Signals that come meanwhile are left for later steps.
func (v Verifier[T]) Wait(d time.Duration) Verifier[T] {
	return v.act("wait "+d.String(), func(*verification[T]) { time.Sleep(d) })
}

func (v Verifier[T]) expect(text string, matches func(Event[T]) bool) Verifier[T] {
	return v.add(text, func(run *verification[T]) error {
		if !run.Await(func() bool { return run.pending() != nil }) {
			return fmt.Errorf("got nothing for %v", patience)
		}
		if run.last = *run.pending(); !matches(run.last) {
			return fmt.Errorf("got %v", run.last)
		}
		run.cursor++
		return nil
	})
}

// ExpectNext waits for these items, compared with [reflect.DeepEqual].
func (v Verifier[T]) ExpectNext(items ...T) Verifier[T] {
	for _, item := range items {
		v = v.ExpectMatch(show(item), func(got T) bool { return reflect.DeepEqual(got, item) })
	}
	return v
}

// ExpectMatch waits for one item that matches. The timeline shows what.
func (v Verifier[T]) ExpectMatch(what string, matches func(T) bool) Verifier[T] {
	return v.expect("next "+what, func(e Event[T]) bool { return e.Kind == Next && matches(e.Item) })
}

// ExpectCount waits for any n items.
func (v Verifier[T]) ExpectCount(n int) Verifier[T] {
	one := Verifier[T]{}.ExpectMatch("", func(T) bool { return true }).steps[0]
	return v.add(fmt.Sprint(n, " items"), func(run *verification[T]) error {
		for i := range n {
			if err := one.take(run); err != nil {
				return fmt.Errorf("after %d, %w", i, err)
			}
		}
		return nil
	})
}

// ExpectComplete waits for completion.
func (v Verifier[T]) ExpectComplete() Verifier[T] {
	return v.expect("complete", func(e Event[T]) bool { return e.Kind == Complete })
}

// ExpectError waits for an error that is target, by [errors.Is].
func (v Verifier[T]) ExpectError(target error) Verifier[T] {
	return v.ExpectErrorMatch(fmt.Sprint(target), func(err error) bool { return errors.Is(err, target) })
}

// ExpectErrorMatch waits for an error that matches. The timeline shows what.
func (v Verifier[T]) ExpectErrorMatch(what string, matches func(error) bool) Verifier[T] {
	return v.expect("error "+what, func(e Event[T]) bool { return e.Kind == Error && matches(e.Err) })
}

// At expects that the signal of the step before came exactly d after the subscription.
func (v Verifier[T]) At(d time.Duration) Verifier[T] {
	return v.add("  at "+d.String(), func(run *verification[T]) error {
		if run.last.At != d {
			return fmt.Errorf("it came at %v", run.last.At)
		}
		return nil
	})
}

// ExpectNothingFor lets d pass, and fails on any signal before then. One that
// comes exactly at d is left for the next step. With d of 0 it fails on any
// signal that needs no time.
func (v Verifier[T]) ExpectNothingFor(d time.Duration) Verifier[T] {
	return v.add("nothing for "+d.String(), func(run *verification[T]) error {
		until := time.Since(run.start) + max(d, 1)
		time.Sleep(d)
		synctest.Wait()
		if e := run.pending(); e != nil && e.At < until {
			return fmt.Errorf("got %v at %v", e, e.At)
		}
		return nil
	})
}

// ExpectDiscards expects that each of items has been discarded for this reason,
// in any order and by any stage; a batch counts as its members. Once a Verifier
// has this step, even with no items, a discard that no step expects fails it.
func (v Verifier[T]) ExpectDiscards[E any](reason reactive.Reason, items ...E) Verifier[T] {
	v.discards = true
	for _, item := range items {
		want := discard{item: item, reason: reason}
		v = v.add(want.String(), func(run *verification[T]) error {
			synctest.Wait()
			return run.claim(want)
		})
	}
	return v
}

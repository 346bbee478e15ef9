package fluxtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/sluice/sluice/reactive"
)

// A Trait tells [CheckPublisher] what not to expect.
type Trait uint8

const (
	// Lossy is for a publisher whose items, or whose end, depend on when demand comes.
	Lossy Trait = iota + 1
	// Endless is for a publisher that may fall silent without an end.
	Endless
)

const (
	// enough is the number of items after which a check cancels a long stream.
	enough = 500
	// aWhile is the virtual time that a publisher is given to misbehave.
	aWhile = time.Minute
)

// CheckPublisher fails t at the first rule of Reactive Streams 1.0.4 that a
// publisher breaks, and if it ignores its context or leaves a goroutine behind.
//
// Each check calls newPublisher in a synctest bubble of its own, so do not call
// CheckPublisher in one. The stream may be empty, fail, or emit for ever, but
// the checks see most when it has ten items or more.
func CheckPublisher[T any](t *testing.T, newPublisher func() reactive.Publisher[T], traits ...Trait) {
	t.Helper()
	if err := checkPublisher(t, newPublisher, traits); err != nil {
		t.Fatal(err)
	}
}

type publisherCheck[T any] struct {
	newPublisher   func() reactive.Publisher[T]
	lossy, endless bool

	// What the publisher does under unbounded demand.
	count int
	fails bool
}

func checkPublisher[T any](t *testing.T, newPublisher func() reactive.Publisher[T], traits []Trait) error {
	c := &publisherCheck[T]{newPublisher: newPublisher, lossy: slices.Contains(traits, Lossy), endless: slices.Contains(traits, Endless)}
	// Cancellation comes first, since the later checks rely on it to stop.
	for _, check := range []struct {
		name string
		run  func(*trial[T]) error
	}{
		{"requests of 0 to 3 items", c.stepwise},
		{"Cancel in OnSubscribe", c.cancelAfter(0)},
		{"Cancel in OnNext", c.cancelAfter(1)},
		{"unbounded demand", c.unbounded},
		{"Request in OnNext", c.oneByOne},
		{"demand past Unbounded", c.saturating},
		{"requests from many goroutines", c.concurrent},
		{"Request(0)", c.invalid(0)},
		{"Request(-1)", c.invalid(-1)},
		{"a cancelled context", c.cancelledContext},
	} {
		if err := inBubble(t, func() error { return c.try(check.run) }); err != nil {
			return fmt.Errorf("with %s: %w", check.name, err)
		}
	}
	return inBubble(t, c.releasesSubscriber)
}

// inBubble returns the error of fn, or else says that it left goroutines blocked.
func inBubble(t *testing.T, fn func() error) (err error) {
	deadlock := reactive.Try(func() error {
		synctest.Test(t, func(*testing.T) { err = fn() })
		return nil
	})
	if err == nil && deadlock != nil {
		return violation("leak", "%v", deadlock)
	}
	return err
}

// A trial is one run of the publisher.
type trial[T any] struct {
	*Recorder[T]
	subscribe     func()
	cancelContext func()
}

func (c *publisherCheck[T]) try(check func(*trial[T]) error) error {
	scope := new(reactive.Scope)
	ctx, cancel := context.WithCancel(reactive.WithScope(context.Background(), scope))
	defer cancel()
	r := NewRecorder[T]()
	err := check(&trial[T]{r, func() { subscribe(ctx, c.newPublisher(), r) }, cancel})
	if r.Ended() { // nothing may revive it
		r.Request(1)
		r.Request(0)
	}
	r.Cancel()
	leak := awaitScope(scope)
	synctest.Wait()
	return cmp.Or(r.Violations(), err, leak)
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// linger invites overlapping signals. It does not sleep, since virtual time
// stands still while a goroutine waits for a mutex that the signaller holds.
func linger() {
	for range 3 {
		runtime.Gosched()
	}
}

// toEnd subscribes and waits for the end, or for enough items.
func (r *trial[T]) toEnd(subscribed, received func()) (finished bool) {
	r.Subscribed = subscribed
	r.Received = func(T) {
		if r.Count() >= enough {
			r.Cancel()
		} else if received != nil {
			received()
		}
	}
	r.subscribe()
	return r.Await(func() bool { return r.Ended() || r.Count() >= enough })
}

func (c *publisherCheck[T]) stepwise(r *trial[T]) error {
	r.subscribe()
	for n := range int64(4) {
		if n > 0 {
			r.Request(n)
		}
		pass(aWhile)
	}
	return nil // the Recorder has the verdict
}

func (c *publisherCheck[T]) cancelAfter(items int64) func(*trial[T]) error {
	return func(r *trial[T]) error {
		r.Received = func(T) { r.Cancel() }
		r.Subscribed = r.Cancel
		if items > 0 {
			r.Subscribed = func() { r.Request(items) }
		}
		r.subscribe()
		pass(aWhile)
		r.Cancel() // again, which rule 3.7 makes harmless
		pass(aWhile)
		count, ended := r.Count(), r.Ended()
		r.Request(5)
		r.Request(0)
		pass(aWhile)
		if r.Count() > count || r.Ended() != ended {
			return violation("3.6", "a request after Cancel brought signals")
		}
		return nil
	}
}

func (c *publisherCheck[T]) unbounded(r *trial[T]) error {
	if !r.toEnd(func() { r.Request(reactive.Unbounded); linger() }, nil) && !c.endless {
		return violation("1.5", "no OnComplete or OnError after %d items", r.Count())
	}
	c.count, c.fails = min(r.Count(), enough), r.Err() != nil
	return nil
}

// sameAsUnbounded holds a run that got all the demand it could use to the unbounded one.
func (c *publisherCheck[T]) sameAsUnbounded(r *trial[T], rule string, finished bool) error {
	count := min(r.Count(), enough)
	if !finished && !c.endless {
		return violation(rule, "stuck after %d items, with demand left", count)
	}
	if !c.lossy && (count != c.count || count < enough && c.fails != (r.Err() != nil)) {
		return violation(rule, "%d items and error %v, but unbounded demand gave %d items", count, r.Err(), c.count)
	}
	return nil
}

func (c *publisherCheck[T]) oneByOne(r *trial[T]) error {
	one := func() { r.Request(1) }
	return c.sameAsUnbounded(r, "3.2", r.toEnd(one, one))
}

func (c *publisherCheck[T]) saturating(r *trial[T]) error {
	twice := func() {
		r.Request(reactive.Unbounded - 1)
		r.Request(reactive.Unbounded - 1)
	}
	return c.sameAsUnbounded(r, "3.17", r.toEnd(func() { r.Request(1) }, sync.OnceFunc(twice)))
}

func (c *publisherCheck[T]) concurrent(r *trial[T]) error {
	const goroutines = 4
	var requesters sync.WaitGroup
	defer requesters.Wait()
	start := func() {
		for range goroutines {
			requesters.Go(func() {
				for range c.count/goroutines + 1 {
					r.Request(1)
					runtime.Gosched()
				}
			})
		}
	}
	finished := r.toEnd(start, linger)
	if !finished && c.lossy { // it may have more items than the unbounded run had
		r.Request(enough)
		finished = r.Await(func() bool { return r.Ended() || r.Count() >= enough })
	}
	return c.sameAsUnbounded(r, "3.8", finished)
}

func (c *publisherCheck[T]) invalid(n int64) func(*trial[T]) error {
	return func(r *trial[T]) error {
		r.Subscribed = func() { r.Request(n) }
		r.subscribe()
		return c.failsWith(r, "3.9", reactive.ErrInvalidRequest)
	}
}

func (c *publisherCheck[T]) cancelledContext(r *trial[T]) error {
	r.subscribe()
	synctest.Wait()
	if r.Ended() {
		return nil
	}
	r.cancelContext()
	return c.failsWith(r, "context", context.Canceled)
}

func (c *publisherCheck[T]) failsWith(r *trial[T], rule string, want error) error {
	r.Await(r.Ended)
	if err := r.Err(); err == nil || !c.fails && !errors.Is(err, want) {
		return violation(rule, "want the error %q, got the timeline %v", want, r.Events())
	}
	return nil
}

func (c *publisherCheck[T]) releasesSubscriber() error {
	publisher := c.newPublisher()
	defer runtime.KeepAlive(publisher)
	r := NewRecorder[T]()
	subscriber := weak.Make(r)
	subscribe(context.Background(), publisher, r)
	r.Request(1)
	synctest.Wait()
	r.Cancel()
	// A stopped timer, or a goroutine on its way out, may hold it for a moment.
	for range 5 {
		pass(patience)
		if runtime.GC(); subscriber.Value() == nil {
			return nil
		}
	}
	return violation("3.13", "the publisher keeps its subscriber after Cancel")
}

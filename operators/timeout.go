package operators

import (
	"errors"
	"fmt"
	"time"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// ErrTimeout ends a stream whose next item did not come in time.
var ErrTimeout = errors.New("sluice: timeout")

// Timeout fails with [ErrTimeout] if src keeps a request waiting for longer than
// first for its first item, or than each for a later one.
func Timeout[T any](src Source[T], first, each time.Duration) Source[T] {
	check.Positive("Timeout", "limit", min(first, each))
	return stream.New("Timeout", passing(src.Traits), func(run *stream.Run, out stream.Out[T], down stream.Down) {
		t := &timeout[T]{limit: first, each: each, clock: newClock()}
		t.init(run, down, t, out.Next())
		t.passed = t.restart
		t.attach(src)
	})
}

// passing returns the traits of a passage.
func passing(traits stream.Traits) stream.Traits {
	return stream.Traits{Mode: min(traits.Mode, stream.Pulled), Latest: traits.Latest}
}

type timeout[T any] struct {
	passage[T]
	clock       clock
	limit, each time.Duration
	running     bool // an item is wanted
	deadline    time.Duration
}

func (t *timeout[T]) restart() {
	t.limit, t.running = t.each, false
	t.watch()
}

func (t *timeout[T]) watch() {
	if !t.running && t.Ready() {
		now := t.clock.now()
		t.running, t.deadline = true, later(now, t.limit)
		t.clock.wakeBy(&t.Pump, now, t.deadline)
	}
}

func (t *timeout[T]) Drain() {
	if t.passage.Drain(); t.running && t.clock.reached(&t.Pump, t.deadline) {
		t.Finish(fmt.Errorf("%w: no item for %v", ErrTimeout, t.limit))
	}
	t.watch()
}

func (t *timeout[T]) Release(reason reactive.Reason) {
	t.clock.Stop(&t.Pump)
	t.passage.Release(reason)
}

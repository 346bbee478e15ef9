package flux

import (
	"time"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/operators"
)

// ErrTimeout ends a stream whose next item did not come in time.
var ErrTimeout = operators.ErrTimeout

// A FirstOption is what [FirstAfter] returns.
type FirstOption struct{ d time.Duration }

// FirstAfter gives the first item of [Interval] or Timeout a time of its own.
func FirstAfter(d time.Duration) FirstOption {
	check.NotNegative("FirstAfter", "d", d)
	return FirstOption{d}
}

func firstOr(d time.Duration, options []FirstOption) time.Duration {
	for _, option := range options {
		d = option.d
	}
	return d
}

// Interval emits 0, 1, 2 and so on, one every period, and never completes. It
// holds nothing: a tick that finds no demand, or the subscriber busy, is skipped
// and uses up no number.
func Interval(period time.Duration, options ...FirstOption) Flux[int] {
	return Flux[int]{operators.Interval(firstOr(period, options), period)}
}

// Timeout cancels upstream and fails with [ErrTimeout] when a request has waited
// longer than limit for the next item. The time does not run while there is no
// demand, or while downstream handles an item. It passes demand on, holds
// nothing, and discards an item that comes too late.
func (f Flux[T]) Timeout[_ Lazy](limit time.Duration, options ...FirstOption) Flux[T] {
	return Flux[T]{operators.Timeout(f.src, firstOr(limit, options), limit)}
}

// DelayElements waits d before each item, so that items are at least d apart. It
// requests and holds one at a time, and discards it on cancellation.
func (f Flux[T]) DelayElements[_ Lazy](d time.Duration) Flux[T] {
	return Flux[T]{operators.Delay("DelayElements", f.src, d, 1)}
}

// DelaySequence emits each item d after it came, so the gaps stay as they were.
// It requests and holds up to 256 items, or [Prefetch], and discards them on
// cancellation. The end follows the last item at once.
func (f Flux[T]) DelaySequence[_ Lazy](d time.Duration, options ...PrefetchOption) Flux[T] {
	return Flux[T]{operators.Delay("DelaySequence", f.src, d, prefetchOr(0, options))}
}

// DelaySubscription subscribes to f after d. It passes demand on and holds nothing.
func (f Flux[T]) DelaySubscription[_ Lazy](d time.Duration) Flux[T] {
	return Flux[T]{operators.DelaySubscription(f.src, d)}
}

// RateLimit emits at most n items in any stretch of time as long as per, and
// makes the others wait. Up to n go out at once; for an even pace use an n of 1.
// It requests and holds up to n items, at most 256, and discards them on
// cancellation. Each subscription has a limit of its own.
func (f Flux[T]) RateLimit[_ Lazy](n int, per time.Duration) Flux[T] {
	return Flux[T]{operators.RateLimit(f.src, n, per)}
}

// Sample emits the newest item at the end of each period that had one, and the
// last before the end. It requests everything, holds one item until there is
// demand, and discards as filtered each that a newer one replaces.
func (f Flux[T]) Sample[_ Lazy](period time.Duration) Flux[T] {
	return Flux[T]{operators.Sample(f.src, period)}
}

// SampleFirst throttles: it passes on an item, and then discards as filtered all
// that come within period of it, asking for another in place of each. It passes
// demand on and holds nothing.
func (f Flux[T]) SampleFirst[_ Lazy](period time.Duration) Flux[T] {
	return Flux[T]{operators.SampleFirst(f.src, period)}
}

// Debounce emits an item once no other has followed it for quiet, and the last
// before the end. It requests everything, holds one item until there is demand,
// and discards as filtered each that a newer one replaces.
func (f Flux[T]) Debounce[_ Lazy](quiet time.Duration) Flux[T] {
	return Flux[T]{operators.Debounce(f.src, quiet)}
}

// Timed is an item with the time at which it came.
type Timed[T any] struct {
	Value   T
	At      time.Time
	Elapsed time.Duration // since the item before, or the subscription
}

// Timed adds the time to each item. It passes demand on and holds nothing.
func (f Flux[T]) Timed[R Timed[T]]() Flux[R] {
	return Flux[R]{operators.Timed(f.src, func(item T, at time.Time, elapsed time.Duration) R {
		return R{Value: item, At: at, Elapsed: elapsed}
	})}
}

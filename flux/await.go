package flux

import (
	"context"

	"github.com/sluice/sluice/operators"
)

// ErrEmpty is the result of waiting for a Mono that completes without a value.
var ErrEmpty = operators.ErrEmpty

// Await runs the Mono and returns its value, or [ErrEmpty] if it has none. It
// returns when nothing of the run is left running, so it waits for a call that
// ignores its context.
func (m Mono[T]) Await[_ Lazy](ctx context.Context) (T, error) { return operators.Await(ctx, m.src) }

// AwaitAll runs all monos at once, and returns their values in the same order.
// The first error cancels the others, and is returned when they have ended; the
// values that did arrive are discarded. An empty Mono fails it with [ErrEmpty].
//
// For calls of different types, see [Mono.Into] and [Mono.ZipWith]. For more
// calls than should run at once, use [Flux.MapAsync].
func AwaitAll[T any](ctx context.Context, monos ...Mono[T]) ([]T, error) {
	return operators.AwaitAll(ctx, len(monos), func(i int) operators.Source[T] { return monos[i].src })
}

// A Result is the outcome of a Mono. Err is [ErrEmpty] if it had no value.
type Result[T any] struct {
	Value T
	Err   error
}

// AwaitSettled runs all monos at once, waits for every one, and returns their
// outcomes in the same order. An error cancels nothing.
func AwaitSettled[T any](ctx context.Context, monos ...Mono[T]) []Result[T] {
	results := make([]Result[T], len(monos))
	operators.AtOnce(len(monos), func(i int) {
		results[i].Value, results[i].Err = operators.Await(ctx, monos[i].src)
	})
	return results
}

package flux

import (
	"context"
	"errors"

	"github.com/sluice/sluice/operators"
	"github.com/sluice/sluice/reactive"
)

// ErrEmpty is the result of waiting for a Mono that completes without a value.
var ErrEmpty = errors.New("sluice: no value")

// A Mono is a cold, immutable recipe for a call: it ends with one value, with
// none, or with an error. The zero Mono is empty.
type Mono[T any] struct{ src operators.Source[T] }

// Call returns a Mono of fn's result. For each subscriber, fn runs on a goroutine
// of its own, with a context that ends when the subscriber leaves.
func Call[T any](fn func(context.Context) (T, error)) Mono[T] { return Mono[T]{operators.Call(fn)} }

// Subscribe starts a run, and implements [reactive.Publisher].
func (m Mono[T]) Subscribe(ctx context.Context, subscriber reactive.Subscriber[T]) {
	m.src.Subscribe(ctx, subscriber)
}

// Flux returns the Mono as a stream of at most one item.
func (m Mono[T]) Flux[_ Lazy]() Flux[T] { return Flux[T](m) }

// Await runs the Mono and returns its value, or [ErrEmpty] if it has none.
func (m Mono[T]) Await[_ Lazy](ctx context.Context) (T, error) {
	values, err := operators.ToSlice(ctx, m.src)
	if err == nil && len(values) == 0 {
		err = ErrEmpty
	}
	if err != nil {
		var zero T
		return zero, err
	}
	return values[0], nil
}

package flux

import (
	"context"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/operators"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/scheduler"
)

// A Mono is a cold, immutable recipe for a call: it ends with one value, with
// none, or with an error. The zero Mono is empty.
type Mono[T any] struct{ src operators.Source[T] }

// Subscribe starts a run, and implements [reactive.Publisher].
func (m Mono[T]) Subscribe(ctx context.Context, subscriber reactive.Subscriber[T]) {
	m.src.Subscribe(ctx, subscriber)
}

// Flux returns the Mono as a stream of at most one item.
func (m Mono[T]) Flux[_ Lazy]() Flux[T] { return Flux[T](m) }

// Call returns a Mono of fn's result. It calls fn for each subscriber, with a
// context that ends when fn returns or the subscriber leaves. The function may
// block: it runs on a goroutine of its own, or on one that only waits for it.
func Call[T any](fn func(context.Context) (T, error)) Mono[T] { return Mono[T]{operators.Call(fn)} }

// CallOptional is [Call] for a function that may find nothing, as a cache look-up
// does. The Mono is then empty.
func CallOptional[T any](fn func(context.Context) (value T, found bool, err error)) Mono[T] {
	return Mono[T]{operators.CallOptional(fn)}
}

// CallOn is [Call] on a worker of pool, whose policy applies when it is full. A
// call that is cancelled while it is queued never runs.
func CallOn[T any](pool *scheduler.WorkerPool, fn func(context.Context) (T, error)) Mono[T] {
	check.NotNil("CallOn", "pool", pool != nil)
	check.NotNil("CallOn", "fn", fn != nil)
	return Call(func(ctx context.Context) (value T, err error) {
		err = pool.Do(ctx, func() (err error) {
			value, err = fn(ctx)
			return err
		})
		return value, err
	})
}

// DeferMono calls fn for each subscriber, with the run's context, and subscribes
// to its result.
func DeferMono[T any](fn func(context.Context) Mono[T]) Mono[T] {
	return Mono[T]{operators.Defer("DeferMono", unwrap(fn))}
}

// UsingMono is [Using] for a Mono. Its value goes on only when release has succeeded.
func UsingMono[D, T any](acquire func(context.Context) (D, error), use func(D) Mono[T], release func(resource D, end error) error) Mono[T] {
	check.NotNil("UsingMono", "acquire, use and release", acquire != nil && use != nil && release != nil)
	return Mono[T]{operators.Single(operators.Using(acquire, unwrap(use), release), nil)}
}

// FirstToSucceed runs all monos at once, gives the first value, and cancels the
// others. If none has a value it fails with [ErrEmpty], joined with their errors.
func FirstToSucceed[T any](monos ...Mono[T]) Mono[T] {
	sources := make([]operators.Source[T], len(monos))
	for i, m := range monos {
		sources[i] = m.src
	}
	return Mono[T]{operators.FirstWithValue(sources, ErrEmpty)}
}

// Value returns a Mono of v. A zero or nil v is a value like any other.
func Value[T any](v T) Mono[T] { return Mono[T]{stream.Scalar(v)} }

// NoValue returns the empty Mono.
func NoValue[T any]() Mono[T] { return Mono[T]{} }

// Failure returns a Mono that fails at once with err.
func Failure[T any](err error) Mono[T] {
	check.NotNil("Failure", "err", err != nil)
	return Mono[T]{operators.Error[T](err)}
}

package flux

import (
	"context"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/operators"
)

// Map emits fn's result for each item. It passes demand on and holds nothing.
func (f Flux[T]) Map[R any](fn func(T) R) Flux[R] { return Flux[R]{operators.Map(f.src, fn)} }

// TryMap is Map with a function that can fail. An error discards the item as
// failed and ends the stream, except [reactive.ErrSkip] and those that [SkipIf]
// names, which discard it as filtered and ask for another. It passes demand on
// and holds nothing.
func (f Flux[T]) TryMap[R any](fn func(T) (R, error), options ...SkipOption) Flux[R] {
	for _, option := range options {
		check.NotNil("TryMap", "option", option != nil)
		fn = skipping(fn, option)
	}
	return Flux[R]{operators.TryMap(f.src, fn)}
}

// Handle maps, filters and ends a stream in one function. It emits the result
// if emit is true, and else discards the item as filtered and asks for another.
// [ErrDone] completes the stream, after the result if emit is true. Other errors
// act as in TryMap. It passes demand on and holds nothing.
func (f Flux[T]) Handle[R any](fn func(T) (result R, emit bool, err error)) Flux[R] {
	return Flux[R]{operators.Handle(f.src, fn)}
}

// Index is Map with each item's position, which counts from zero.
func (f Flux[T]) Index[R any](fn func(i int, item T) R) Flux[R] {
	return Flux[R]{operators.Index(f.src, fn)}
}

// Scan emits the first item, and then what fn makes of its last result and each
// further item. It passes demand on and holds that result.
func (f Flux[T]) Scan[_ Lazy](fn func(last, item T) T) Flux[T] {
	return Flux[T]{operators.Scan(f.src, fn)}
}

// ScanFrom is Scan that starts by emitting seed. All subscribers share the seed,
// so make a map or a slice that fn changes inside [Defer].
func (f Flux[T]) ScanFrom[R any](seed R, fn func(last R, item T) R) Flux[R] {
	return Flux[R]{operators.ScanFrom(f.src, seed, fn)}
}

// A Signal is an item, or the end of a stream.
type Signal[T any] struct {
	Value T
	End   bool
	Err   error // at the end; nil for completion
}

// Materialize emits a [Signal] for each item, and one for the end. It then
// completes, also after an error. It passes demand on, and holds the last signal
// until that is requested.
func (f Flux[T]) Materialize[S Signal[T]]() Flux[S] {
	return Flux[S]{operators.Materialize(f.src,
		func(item T) S { return S(Signal[T]{Value: item}) },
		func(end error) S { return S(Signal[T]{End: true, Err: end}) })}
}

// Transform calls fn with f, now, so that your own operator reads as one more
// link of the chain.
func (f Flux[T]) Transform[R any](fn func(Flux[T]) R) R {
	check.NotNil("Transform", "fn", fn != nil)
	return fn(f)
}

// TransformDeferred calls fn with f for each subscriber, as [Defer] does, so
// that the stages it adds can have state of their own.
func (f Flux[T]) TransformDeferred[R any](fn func(context.Context, Flux[T]) Flux[R]) Flux[R] {
	check.NotNil("TransformDeferred", "fn", fn != nil)
	return Defer(func(ctx context.Context) Flux[R] { return fn(ctx, f) })
}

// ContextWrite gives the stages before it the context that fn derives from the
// run's, for each subscriber. If that context ends first, it cancels them and
// fails with its error. It passes demand on and holds nothing.
func (f Flux[T]) ContextWrite[_ Lazy](fn func(context.Context) context.Context) Flux[T] {
	return Flux[T]{operators.ContextWrite(f.src, fn)}
}

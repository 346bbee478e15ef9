package flux

import "github.com/sluice/sluice/operators"

// MapParallel is Map on up to n cores. It keeps the order unless [Unordered], and
// requests, holds and discards as MapAsync does. It pays once fn takes longer
// than the hand-off; for less, Buffer first.
func (f Flux[T]) MapParallel[R any](n int, fn func(T) R, options ...AsyncOption) Flux[R] {
	return Flux[R]{operators.MapParallel(claimed(f.src, true), fn, calling("MapParallel", n, options))}
}

// Parallel deals items in turn to n rails that run at once, and merges what fn
// makes of each rail, in no order, on a goroutine that is not a rail's. A rail that
// ends early is replaced by a new one. It requests and holds up to 512 items, and as
// many again for each rail, and discards them on cancellation or an error.
func (f Flux[T]) Parallel[R any](n int, fn func(rail Flux[T]) Flux[R]) Flux[R] {
	return Flux[R]{operators.Parallel(f.src, n, onSources(fn))}
}

// onSources makes an operator's argument of a function from Flux to Flux.
func onSources[T, R any](fn func(Flux[T]) Flux[R]) func(operators.Source[T]) operators.Source[R] {
	if fn == nil {
		return nil
	}
	return func(src operators.Source[T]) operators.Source[R] { return fn(Flux[T]{src}).src }
}

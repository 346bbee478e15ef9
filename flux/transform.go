package flux

import "github.com/sluice/sluice/operators"

// Map emits fn's result for each item. It passes demand on and holds nothing.
func (f Flux[T]) Map[R any](fn func(T) R) Flux[R] { return Flux[R]{operators.Map(f.src, fn)} }

// TryMap is Map with a function that can fail. An error discards the item as
// failed and ends the stream, except [reactive.ErrSkip], which discards it as
// filtered and asks for another. It passes demand on and holds nothing.
func (f Flux[T]) TryMap[R any](fn func(T) (R, error)) Flux[R] {
	return Flux[R]{operators.TryMap(f.src, fn)}
}

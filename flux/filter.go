package flux

import "github.com/sluice/sluice/operators"

// Filter passes on the items that keep accepts. It discards each other one as
// filtered, and asks for another in its place. It holds nothing.
func (f Flux[T]) Filter[_ Lazy](keep func(T) bool) Flux[T] {
	return Flux[T]{operators.Filter(f.src, keep)}
}

// Take passes on the first n items, then cancels upstream and completes. It
// requests at most n in all, and holds nothing.
func (f Flux[T]) Take[_ Lazy](n int) Flux[T] { return Flux[T]{operators.Take(f.src, n)} }

package flux

import (
	"github.com/sluice/sluice/operators"
	"github.com/sluice/sluice/reactive"
)

// DoOnNext calls fn with each item before it goes on. It passes demand on and
// holds nothing.
func (f Flux[T]) DoOnNext[_ Lazy](fn func(T)) Flux[T] { return Flux[T]{operators.DoOnNext(f.src, fn)} }

// DoOnRequest calls fn with each request before it goes upstream, on the
// requester's goroutine. It holds nothing.
func (f Flux[T]) DoOnRequest[_ Lazy](fn func(n int64)) Flux[T] {
	return Flux[T]{operators.DoOnRequest(f.src, fn)}
}

// DoOnDiscard calls fn, from any goroutine, with each item of type E that a
// stage before it discards, and with each member of a discarded batch. For all
// stages of a run, use [reactive.WithDiscard].
func (f Flux[T]) DoOnDiscard[E any](fn func(E, reactive.Reason)) Flux[T] {
	return Flux[T]{operators.DoOnDiscard(f.src, fn)}
}

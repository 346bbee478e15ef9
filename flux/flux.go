package flux

import (
	"context"

	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/operators"
	"github.com/sluice/sluice/reactive"
)

// A Flux is a cold, immutable recipe for a stream of items. Nothing happens
// before a subscription, and each one starts afresh. The zero Flux is empty.
type Flux[T any] struct{ src operators.Source[T] }

// Lazy marks a method as generic, so that it is compiled only where it is used.
// It is always inferred.
type Lazy interface{ struct{} }

// Subscribe starts a run, and implements [reactive.Publisher]. A synchronous
// pipeline emits what is requested before Subscribe returns. When ctx ends, the
// subscriber gets its error. To wait for the end, use [Drain].
func (f Flux[T]) Subscribe(ctx context.Context, subscriber reactive.Subscriber[T]) {
	stream.Subscribe(ctx, &f.src, subscriber)
}

func sourceOf[T any](publisher reactive.Publisher[T]) operators.Source[T] {
	switch p := publisher.(type) {
	case Flux[T]:
		return p.src
	case Mono[T]:
		return p.src
	}
	return operators.From(publisher)
}

// unwrap makes an operator's argument of a function that returns a Flux or a Mono.
//
//go:noinline
func unwrap[T, R any, P ~struct{ src operators.Source[R] }](fn func(T) P) func(T) operators.Source[R] {
	if fn == nil {
		return nil
	}
	if isNested[T]() {
		discard := discardNested[T]
		return func(item T) operators.Source[R] { return stream.Reading(Flux[R](fn(item)).src, item, discard) }
	}
	return func(item T) operators.Source[R] { return Flux[R](fn(item)).src }
}

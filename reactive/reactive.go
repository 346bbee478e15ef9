// Package reactive defines the Reactive Streams interfaces, and what a
// connector needs to take part in a run: its [Scope], its discard hook and its
// [Observer]. All three travel in the context given to Subscribe.
package reactive

import (
	"context"
	"math"
)

// Unbounded is the demand that never runs out. Demand saturates here.
const Unbounded = math.MaxInt64

// A Publisher emits items to each Subscriber as far as that one asks for them.
type Publisher[T any] interface {
	// Subscribe starts a new run. It calls OnSubscribe before it returns. When
	// the context ends, the run ends with the context's error.
	Subscribe(context.Context, Subscriber[T])
}

// A Subscriber receives OnSubscribe, then any number of OnNext, then at most
// one of OnError and OnComplete. The calls never overlap.
type Subscriber[T any] interface {
	OnSubscribe(Subscription)
	OnNext(T)
	OnError(error)
	OnComplete()
}

// A Subscription is a Subscriber's handle on its run. Both methods are safe
// from any goroutine, and do nothing once the run has ended.
type Subscription interface {
	// Request asks for n more items. An n below 1 ends the run with
	// [ErrInvalidRequest].
	Request(n int64)
	// Cancel stops the run. Items already on their way may still arrive.
	Cancel()
}

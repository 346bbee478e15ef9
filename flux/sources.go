package flux

import (
	"context"
	"iter"
	"math"

	"github.com/sluice/sluice/operators"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/sink"
)

// Range emits the count integers that begin at start.
func Range(start, count int) Flux[int] { return Flux[int]{operators.Range(start, count)} }

// Just emits its arguments.
func Just[T any](items ...T) Flux[T] { return Flux[T]{operators.Just(items...)} }

// FromSlice emits the elements of items. It does not copy the slice, so do not
// change it during a run.
func FromSlice[T any](items []T) Flux[T] { return Flux[T]{operators.FromSlice(items)} }

// FromSeq ranges over seq for each subscriber, on a goroutine of its own, since
// an iterator may block. It runs one item ahead of demand, and discards that
// item on cancellation. A blocking call waits for seq to return.
func FromSeq[T any](seq iter.Seq[T]) Flux[T] { return Flux[T]{operators.FromSeq(seq)} }

// FromChan emits what it receives from ch, and completes when ch is closed. It
// receives only while there is demand, so the rest stays in the channel.
func FromChan[T any](ch <-chan T) Flux[T] { return Flux[T]{operators.FromChan(ch)} }

// From makes a Flux of any Publisher. It passes demand on as it comes and holds
// nothing. An item that was not requested is discarded, and fails the stream
// with [reactive.ErrOverflow].
func From[T any](publisher reactive.Publisher[T]) Flux[T] { return Flux[T]{sourceOf(publisher)} }

// Error fails at once with err.
func Error[T any](err error) Flux[T] { return Flux[T]{operators.Error[T](err)} }

// Create makes a Flux of a producer that pushes. For each subscriber it runs
// produce on a new goroutine, after OnSubscribe has returned. The strategy says
// what it holds, and what it discards, of the items that are not yet requested.
//
// Returning nil completes the stream, and an error fails it, after the queued
// items. The context ends when the subscriber leaves. A blocking call waits for
// produce to return.
func Create[T any](strategy sink.Strategy, produce func(context.Context, *sink.Sink[T]) error) Flux[T] {
	return From(sink.Create(strategy, produce))
}

// Empty completes at once.
func Empty[T any]() Flux[T] { return Flux[T]{} }

// Never emits nothing, and ends only when it is cancelled.
func Never[T any]() Flux[T] { return Flux[T]{operators.Never[T]()} }

// ErrDone completes the stream when the function of [Generate] or [Flux.Handle] returns it.
var ErrDone = operators.ErrDone

// Generate calls next once for each item requested, and holds nothing. Each
// subscriber has its own copy of state. [ErrDone] completes the stream,
// [reactive.ErrSkip] asks for another call, and any other error fails it.
//
// The function runs on the requester's goroutine. For one that blocks, use
// [FromSeq] or [Create].
func Generate[S, T any](state S, next func(*S) (T, error)) Flux[T] {
	return Flux[T]{operators.Generate(state, next)}
}

// Defer calls fn for each subscriber, with the run's context, and subscribes to
// its result. It passes demand on and holds nothing.
func Defer[T any](fn func(context.Context) Flux[T]) Flux[T] {
	return Flux[T]{operators.Defer("Defer", unwrap(fn))}
}

// Using acquires a resource for each subscriber, and emits the stream that use
// makes of it. It passes demand on and holds no items.
//
// Whatever was acquired is released exactly once: when nothing of that stream is
// left running, and before its end goes downstream. Release is told the end,
// which is nil, the error or [context.Canceled], and its own error joins the
// result. Acquire and release run on a goroutine of their own, and may block.
// The context ends when the subscriber leaves, or after release.
func Using[D, T any](acquire func(context.Context) (D, error), use func(D) Flux[T], release func(resource D, end error) error) Flux[T] {
	return Flux[T]{operators.Using(acquire, unwrap(use), release)}
}

// Forever is the count of Repeat or Retry that sets no limit.
const Forever = math.MaxInt

// Repeat subscribes again each time the stream completes, n times, so it runs
// n+1 times in all. It carries unused demand over and holds nothing.
func (f Flux[T]) Repeat[_ Lazy](n int) Flux[T] { return Flux[T]{operators.Repeat(f.src, n)} }

package flux

import (
	"context"
	"iter"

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

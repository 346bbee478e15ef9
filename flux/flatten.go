package flux

import (
	"iter"

	"github.com/sluice/sluice/operators"
)

// FlatMap emits the items of the stream that fn makes of each item, as they
// come. It runs 256 inner streams at a time, requests one item for each that
// ends, and holds up to 32 items of each, which it discards on cancellation.
//
// An error cancels all other streams at once, and follows the items already
// held. With [Ordered] it comes where it would in ConcatMap.
func (f Flux[T]) FlatMap[R any](fn func(T) Flux[R], options ...FlatMapOption) Flux[R] {
	return Flux[R]{operators.Flatten(claimed(f.src, true), unwrap(fn), flattening("FlatMap", options))}
}

// ConcatMap is FlatMap with one inner stream at a time, so the order is kept.
// It requests the next item when the inner stream has ended.
func (f Flux[T]) ConcatMap[R any](fn func(T) Flux[R], options ...FlatMapOption) Flux[R] {
	return Flux[R]{operators.Flatten(claimed(f.src, true), unwrap(fn), concatenating("ConcatMap", options))}
}

// FlatMapMono is FlatMap for a function that gives a Mono. It holds at most one
// value for each of those that run at a time.
func (f Flux[T]) FlatMapMono[R any](fn func(T) Mono[R], options ...FlatMapOption) Flux[R] {
	return Flux[R]{operators.Flatten(claimed(f.src, true), unwrap(fn), flattening("FlatMapMono", options))}
}

// FlatMapSlice emits the elements of the slice that fn makes of each item, in
// order. It requests one item at a time, holds one slice, and discards the rest
// of that on cancellation. It is done with a slice before it calls fn again, so
// fn may reuse it.
func (f Flux[T]) FlatMapSlice[R any](fn func(T) []R) Flux[R] {
	return Flux[R]{operators.FlatMapSlice("FlatMapSlice", f.src, fn)}
}

// FlatMapSeq is FlatMapSlice for iterators. It runs one value ahead of demand,
// and on cancellation discards that and stops the iterator. The iterator runs as
// part of the stage; for one that blocks, use ConcatMap with [FromSeq].
//
// Under limited demand the iterator must be able to pause, so it and the stages
// after it run on a goroutine of its own, while the one that drives the stage waits.
// That adds about as much to each item as an unbuffered channel would.
func (f Flux[T]) FlatMapSeq[R any](fn func(T) iter.Seq[R]) Flux[R] {
	return Flux[R]{operators.FlatMapSeq(f.src, fn)}
}

// Expand emits each item, and later those of the stream that fn makes of it, and
// so on: a tree breadth first, or page after page. It subscribes to one stream at
// a time, as ConcatMap does, and holds up to 32 of its items. It also holds one
// waiting stream for each item of the tree's widest level, with no bound.
func (f Flux[T]) Expand[_ Lazy](fn func(T) Flux[T]) Flux[T] {
	return Flux[T]{operators.Expand(f.src, unwrap(fn), concatenating("Level", nil))}
}

// DelayUntil passes on each item when the Mono that fn makes of it has completed,
// whatever its value. It keeps the order, and requests and holds one item at a
// time unless [Concurrency] says more. It discards those on an error or cancellation.
func (f Flux[T]) DelayUntil[U any](fn func(T) Mono[U], options ...FlatMapOption) Flux[T] {
	return Flux[T]{operators.DelayUntil(f.src, unwrap(fn), inOrder("DelayUntil", options))}
}

// inOrder is flattening that keeps the order, and by default runs one stream at a time.
func inOrder(name string, options []FlatMapOption) operators.Flattening {
	return flattening(name, append([]FlatMapOption{Concurrency(1), Ordered()}, options...))
}

package flux

import "github.com/sluice/sluice/operators"

// FlatMap emits the items of the stream that fn makes of each item, as they
// come. It runs 256 inner streams at a time, requests one item for each that
// ends, and holds up to 32 items of each, which it discards on cancellation.
//
// An error cancels all other streams at once, and follows the items already
// held. With [Ordered] it comes where it would in ConcatMap.
func (f Flux[T]) FlatMap[R any](fn func(T) Flux[R], options ...FlatMapOption) Flux[R] {
	return Flux[R]{operators.Flatten(f.src, unwrap(fn), flattening("FlatMap", options))}
}

// ConcatMap is FlatMap with one inner stream at a time, so the order is kept.
// It requests the next item when the inner stream has ended.
func (f Flux[T]) ConcatMap[R any](fn func(T) Flux[R], options ...FlatMapOption) Flux[R] {
	return Flux[R]{operators.Flatten(f.src, unwrap(fn), concatenating("ConcatMap", options))}
}

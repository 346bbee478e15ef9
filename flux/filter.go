package flux

import (
	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/operators"
	"github.com/sluice/sluice/reactive"
)

// Filter passes on the items that keep accepts. It discards each other one as
// filtered, and asks for another in its place. It holds nothing.
func (f Flux[T]) Filter[_ Lazy](keep func(T) bool) Flux[T] {
	return Flux[T]{operators.Filter(f.src, keep)}
}

// Take passes on the first n items, then cancels upstream and completes. It
// requests at most n in all, and holds nothing.
func (f Flux[T]) Take[_ Lazy](n int) Flux[T] { return Flux[T]{operators.Take(f.src, n)} }

// TakeWhile passes on items until keep refuses one, then cancels upstream and
// completes. It discards that item as cancelled, so an ack.Envelope is read again
// by the next run. It passes demand on and holds nothing.
func (f Flux[T]) TakeWhile[_ Lazy](keep func(T) bool) Flux[T] {
	return Flux[T]{operators.TakeWhile(f.src, keep)}
}

// TakeUntil passes on items up to and with the first that last accepts, then
// cancels upstream and completes. It passes demand on and holds nothing.
func (f Flux[T]) TakeUntil[_ Lazy](last func(T) bool) Flux[T] {
	return Flux[T]{operators.TakeUntil(f.src, last)}
}

// TakeUntilOther passes on items until other emits or completes, then cancels
// both and completes. An error of other fails the stream. It passes demand on,
// holds nothing, and requests one item of other, which it discards as filtered.
func (f Flux[T]) TakeUntilOther[U any](other reactive.Publisher[U]) Flux[T] {
	check.NotNil("TakeUntilOther", "other", other != nil)
	return Flux[T]{operators.TakeUntilOther(f.src, sourceOf(other))}
}

// TakeLast emits the last n items when upstream has completed. It requests
// everything, holds n items and discards older ones as filtered. An error
// discards those that it holds.
func (f Flux[T]) TakeLast[_ Lazy](n int) Flux[T] { return Flux[T]{operators.TakeLast(f.src, n)} }

// Skip discards the first n items as filtered, and asks for others in their
// place. It holds nothing.
func (f Flux[T]) Skip[_ Lazy](n int) Flux[T] { return Flux[T]{operators.Skip(f.src, n)} }

// SkipWhile discards items as filtered, and asks for others in their place,
// until skip refuses one. It passes on that one and all later. It holds nothing.
func (f Flux[T]) SkipWhile[_ Lazy](skip func(T) bool) Flux[T] {
	return Flux[T]{operators.SkipWhile(f.src, skip)}
}

// SkipUntilOther discards items as filtered, and asks for others in their place,
// until other emits or completes. An error of other fails the stream. It holds
// nothing, and requests one item of other, which it discards too.
func (f Flux[T]) SkipUntilOther[U any](other reactive.Publisher[U]) Flux[T] {
	check.NotNil("SkipUntilOther", "other", other != nil)
	return Flux[T]{operators.SkipUntilOther(f.src, sourceOf(other))}
}

// SkipLast leaves out the last n items. It requests and holds n items beyond
// the demand, and discards them at the end, as filtered if upstream completed.
func (f Flux[T]) SkipLast[_ Lazy](n int) Flux[T] { return Flux[T]{operators.SkipLast(f.src, n)} }

// Distinct discards as filtered each item whose key it has seen before, and asks
// for another in its place. It holds every key, with no bound.
func (f Flux[T]) Distinct[K comparable](key func(T) K) Flux[T] {
	return Flux[T]{operators.Distinct(f.src, key)}
}

// DistinctUntilChanged discards as filtered each item with the same key as the
// one before, and asks for another in its place. It holds one key.
func (f Flux[T]) DistinctUntilChanged[K comparable](key func(T) K) Flux[T] {
	return Flux[T]{operators.DistinctUntilChanged(f.src, key)}
}

// FilterWhen is Filter whose answer is a Mono, where no value means false. It
// keeps the order, and requests and holds one item at a time unless
// [Concurrency] says more. It discards those that it holds on cancellation.
func (f Flux[T]) FilterWhen[_ Lazy](keep func(T) Mono[bool], options ...FlatMapOption) Flux[T] {
	return Flux[T]{operators.FilterWhen(f.src, unwrap(keep), inOrder("FilterWhen", options))}
}

// Next is the first item, if there is one. It requests one item, then cancels
// upstream, and holds nothing.
func (f Flux[T]) Next[_ Lazy]() Mono[T] { return Mono[T]{operators.Take(f.src, 1)} }

// Last is the last item, or fails with [ErrEmpty]. It requests everything, holds
// one item and discards older ones as filtered.
func (f Flux[T]) Last[_ Lazy]() Mono[T] { return Mono[T]{operators.Last(f.src)} }

// ErrNotSingle is the error of Single and SingleOrEmpty at a second item.
var ErrNotSingle = operators.ErrNotSingle

// Single is the only item. It fails with [ErrEmpty] if there is none, and with
// [ErrNotSingle] at a second, discarding both. It requests everything and holds
// one item.
func (f Flux[T]) Single[_ Lazy]() Mono[T] { return Mono[T]{operators.Single(f.src, ErrEmpty)} }

// SingleOrEmpty is Single, but has no value if there is no item.
func (f Flux[T]) SingleOrEmpty[_ Lazy]() Mono[T] { return Mono[T]{operators.Single(f.src, nil)} }

// IgnoreElements has no value, and ends as upstream does. It requests
// everything, holds nothing, and discards each item as filtered, which acks an
// ack.Envelope just as Filter does.
func (f Flux[T]) IgnoreElements[_ Lazy]() Mono[T] {
	return Mono[T]{operators.IgnoreElements[T, T](f.src)}
}

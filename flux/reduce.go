package flux

import "github.com/sluice/sluice/operators"

// Reduce is what fn makes of all items, starting from the first. It has no value
// if there is no item.
//
// Like every reducer it requests everything when it is subscribed to, holds its
// result until that is requested, and discards it on an error or cancellation.
// A reducer acks no ack.Envelope that goes into its result: keep the envelopes in
// the result, and ack them when that is stored.
func (f Flux[T]) Reduce[_ Lazy](fn func(sofar, item T) T) Mono[T] {
	return Mono[T]{operators.Reduce(f.src, fn)}
}

// Fold is Reduce that starts from seed, and so always has a value. All
// subscribers share the seed; for one that fn changes, use Collect.
func (f Flux[T]) Fold[R any](seed R, fn func(sofar R, item T) R) Mono[R] {
	return Mono[R]{operators.Fold("Fold", f.src, func() R { return seed }, fn)}
}

// Collect is Fold with a seed that is made for each subscriber, such as a map.
func (f Flux[T]) Collect[R any](seed func() R, fn func(sofar R, item T) R) Mono[R] {
	return Mono[R]{operators.Fold("Collect", f.src, seed, fn)}
}

// Count is the number of items. It requests everything, and neither holds,
// discards nor acks an item. Only what is inside a group or window is discarded,
// as filtered.
func (f Flux[T]) Count[_ Lazy]() Mono[int] { return Mono[int]{operators.Count(leftUnread(f.src))} }

// CollectList is all items in one slice. It requests and holds everything, and
// discards it on an error or cancellation.
func (f Flux[T]) CollectList[S []T]() Mono[S] { return Mono[S]{operators.CollectList[T, S](f.src)} }

// CollectSortedList is CollectList with a stable sort by compare.
func (f Flux[T]) CollectSortedList[S []T](compare func(a, b T) int) Mono[S] {
	return Mono[S]{operators.CollectSortedList[T, S]("CollectSortedList", f.src, compare)}
}

// Sort emits the items of CollectSortedList one by one, and holds the rest.
func (f Flux[T]) Sort[_ Lazy](compare func(a, b T) int) Flux[T] {
	return Flux[T]{operators.Sort(f.src, compare)}
}

// CollectMap is the items by their keys. It requests everything and holds one
// item per key, discarding as filtered each that a later one replaces.
func (f Flux[T]) CollectMap[K comparable, M map[K]T](key func(T) K) Mono[M] {
	return Mono[M]{operators.CollectMap[T, K, M](f.src, key)}
}

// Any is whether test accepts some item. It requests everything, and cancels
// upstream at the first such item. It neither holds, discards nor acks an item.
func (f Flux[T]) Any[_ Lazy](test func(T) bool) Mono[bool] {
	return Mono[bool]{operators.Find("Any", f.src, test, true)}
}

// Every is whether test accepts all items. It is like Any, and stops at the
// first item that test refuses.
func (f Flux[T]) Every[_ Lazy](test func(T) bool) Mono[bool] {
	return Mono[bool]{operators.Find("Every", f.src, test, false)}
}

// HasElements is whether there is an item. It is like Any, but requests only one.
func (f Flux[T]) HasElements[_ Lazy]() Mono[bool] {
	return Mono[bool]{operators.Find("HasElements", operators.Take(f.src, 1), func(T) bool { return true }, true)}
}

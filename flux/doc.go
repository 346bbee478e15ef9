// Package flux is Sluice's fluent API: [Flux], a stream of any number of items,
// and [Mono], a call with at most one.
//
//	err := flux.Range(0, 1000).
//		Map(strconv.Itoa).
//		MapAsync(8, lookUp).
//		BufferTimeout(100, time.Second).
//		ForEach(ctx, save)
//
// # The contract
//
// It holds for every source, operator and connector, and docs/contract.md states
// it in full. In short: no stage emits more than was requested; every queue has
// an exact bound; every item is delivered or discarded once, with a reason; an
// error comes after the items before it; cancellation reaches the source; a
// panic becomes a [reactive.PanicError]; and when a blocking call returns,
// nothing of its run is left running.
//
// # Type parameters that you never write
//
// Go compiles every plain method of Flux[T] for each element type of a program,
// used or not. A generic method is compiled only where it is called, so each
// operator has a type parameter, if only the marker [Lazy]. A result that wraps T,
// such as Buffer's []T, is named by a type parameter too, because Flux[[]T] in a
// method of Flux[T] would be an instantiation cycle. Both are always inferred.
package flux

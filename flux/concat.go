package flux

import "github.com/sluice/sluice/operators"

// Concat emits the items of each source in turn, and subscribes to the next when
// one has completed. It carries unused demand over and holds nothing.
func Concat[T any](sources ...Flux[T]) Flux[T] {
	return Flux[T]{operators.Concat("Concat", sourcesOf(sources)...)}
}

// ConcatWith is [Concat] of f and others.
func (f Flux[T]) ConcatWith[_ Lazy](others ...Flux[T]) Flux[T] {
	return Flux[T]{operators.Concat("ConcatWith", sourcesOf(append([]Flux[T]{f}, others...))...)}
}

// StartWith emits items, and then subscribes to f, as [Concat] does.
func (f Flux[T]) StartWith[_ Lazy](items ...T) Flux[T] {
	return Flux[T]{operators.Concat("StartWith", operators.Just(items...), f.src)}
}

// SwitchIfEmpty goes on with other if f completes without an item. It carries
// demand over and holds nothing.
func (f Flux[T]) SwitchIfEmpty[_ Lazy](other Flux[T]) Flux[T] {
	return Flux[T]{operators.SwitchIfEmpty("SwitchIfEmpty", f.src, other.src)}
}

// DefaultIfEmpty emits value if f completes without an item. It passes demand
// on, and holds the value until that is requested.
func (f Flux[T]) DefaultIfEmpty[_ Lazy](value T) Flux[T] {
	return Flux[T]{operators.SwitchIfEmpty("DefaultIfEmpty", f.src, operators.Just(value))}
}

// Then is next, which it subscribes to when f has completed. It treats the items
// of f as IgnoreElements does: it requests all, and discards them as filtered.
func (f Flux[T]) Then[R any](next Mono[R]) Mono[R] {
	return Mono[R]{operators.Then("Then", f.src, next.src)}
}

// ThenMany is Then for a stream.
func (f Flux[T]) ThenMany[R any](next Flux[R]) Flux[R] {
	return Flux[R]{operators.Then("ThenMany", f.src, next.src)}
}

// Merge subscribes to all sources at once, and emits their items as they come.
// It requests and holds up to 32 items of each, which it discards on
// cancellation. An error cancels the other sources, and follows the items held.
func Merge[T any](sources ...Flux[T]) Flux[T] { return MergeAll(sources) }

// MergeAll is [Merge] with the options of FlatMap.
func MergeAll[T any](sources []Flux[T], options ...FlatMapOption) Flux[T] {
	all := []FlatMapOption{Concurrency(max(1, len(sources)))}
	return Flux[T]{operators.Merge(sourcesOf(sources), flattening("Merge", append(all, options...)))}
}

// MergeWith is [Merge] of f and others.
func (f Flux[T]) MergeWith[_ Lazy](others ...Flux[T]) Flux[T] {
	return Flux[T]{operators.MergeWith(sourcesOf(append([]Flux[T]{f}, others...)), flattening("Merge", nil))}
}

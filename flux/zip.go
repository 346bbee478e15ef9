package flux

import (
	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/operators"
)

func prefetchOr(n int, options []PrefetchOption) int {
	for _, option := range options {
		n = option.n
	}
	return n
}

func sourcesOf[T any](fluxes []Flux[T]) []operators.Source[T] {
	sources := make([]operators.Source[T], len(fluxes))
	for i, f := range fluxes {
		sources[i] = f.src
	}
	return sources
}

// Zip emits fn's result for the first items of a and b, then for the second, and
// so on. It ends as the first source to run out does, and cancels the other. It
// requests and holds up to 256 items of each, or [Prefetch], and discards those
// that find no partner.
func Zip[A, B, R any](a Flux[A], b Flux[B], fn func(A, B) R, options ...PrefetchOption) Flux[R] {
	return Flux[R]{operators.Zip(a.src, b.src, fn, prefetchOr(0, options))}
}

// ZipWith is [Zip] of f and other.
func (f Flux[T]) ZipWith[U, R any](other Flux[U], fn func(T, U) R, options ...PrefetchOption) Flux[R] {
	check.NotNil("ZipWith", "fn", fn != nil)
	return Flux[R]{operators.Zip(f.src, other.src, fn, prefetchOr(0, options))}
}

// Zip3 is [Zip] for three sources.
func Zip3[A, B, C, R any](a Flux[A], b Flux[B], c Flux[C], fn func(A, B, C) R, options ...PrefetchOption) Flux[R] {
	return Flux[R]{operators.Zip3(a.src, b.src, c.src, fn, prefetchOr(0, options))}
}

// ZipAll is [Zip] for any number of sources, and emits a new slice for each row.
func ZipAll[T any](sources []Flux[T], options ...PrefetchOption) Flux[[]T] {
	return Flux[[]T]{operators.ZipAll[T, []T](sourcesOf(sources), prefetchOr(0, options))}
}

// CombineLatest emits fn's result for the newest items of a and b whenever either
// emits, once both have. It completes when both have, or when one does with no
// item. It requests and holds up to 256 items of each, or [Prefetch], and discards
// as filtered one that is replaced before it was in a result. An item that must
// be acked fails it with [ErrUncounted].
func CombineLatest[A, B, R any](a Flux[A], b Flux[B], fn func(A, B) R, options ...PrefetchOption) Flux[R] {
	return Flux[R]{operators.CombineLatest(a.src, b.src, fn, prefetchOr(0, options))}
}

// CombineLatestAll is [CombineLatest] for any number of sources, and emits a new
// slice each time.
func CombineLatestAll[T any](sources []Flux[T], options ...PrefetchOption) Flux[[]T] {
	return Flux[[]T]{operators.CombineLatestAll[T, []T](sourcesOf(sources), prefetchOr(0, options))}
}

// WithLatestFrom emits fn's result for each item and the newest item of other. It
// passes demand on to f, requests everything of other, and holds its newest item.
// It discards as filtered the items of f before other's first, and those of other
// that it never used. It ends early if other fails, or completes with no item. An
// item of other that must be acked fails it with [ErrUncounted].
func (f Flux[T]) WithLatestFrom[U, R any](other Flux[U], fn func(T, U) R) Flux[R] {
	return Flux[R]{operators.WithLatestFrom(f.src, other.src, fn)}
}

// A SortedOption configures [MergeSorted]: [Prefetch], [Eager] or [DelayErrors].
type SortedOption interface{ sorting(*operators.Sorting) }

func (o PrefetchOption) sorting(c *operators.Sorting)  { c.Prefetch = o.n }
func (DelayErrorsOption) sorting(c *operators.Sorting) { c.DelayErrors = true }

type eager struct{}

func (eager) sorting(c *operators.Sorting) { c.Eager = true }

// Eager makes [MergeSorted] choose among the items at hand, and wait for no
// source. The order is then a priority, and not a promise.
func Eager() SortedOption { return eager{} }

// MergeSorted merges sorted sources into one sorted stream: it waits for an item
// of each, and emits the least. Of equal items, the earlier source's comes first.
// It requests and holds up to 256 items of each, and discards them on cancellation.
func MergeSorted[T any](sources []Flux[T], compare func(a, b T) int, options ...SortedOption) Flux[T] {
	var config operators.Sorting
	for _, option := range options {
		check.NotNil("MergeSorted", "option", option != nil)
		option.sorting(&config)
	}
	return Flux[T]{operators.MergeSorted(sourcesOf(sources), compare, config)}
}

// FirstWithSignal becomes whichever source first emits or ends, and cancels the
// others. It passes demand on to all until then, holds nothing, and discards the
// items of those that lost.
func FirstWithSignal[T any](sources ...Flux[T]) Flux[T] {
	return Flux[T]{operators.FirstWithSignal(sourcesOf(sources))}
}

// FirstWithValue is [FirstWithSignal] in which only an item wins. If no source
// has one, it fails with [ErrEmpty] joined with their errors.
func FirstWithValue[T any](sources ...Flux[T]) Flux[T] {
	return Flux[T]{operators.FirstWithValue(sourcesOf(sources), ErrEmpty)}
}

// SwitchMap emits the items of the stream that fn makes of the newest item, and
// cancels the stream before it. It requests everything of f. It holds up to 32
// items of the inner stream, or [Prefetch], and discards them as cancelled at a
// switch. An item of f that must be acked fails it with [ErrUncounted].
func (f Flux[T]) SwitchMap[R any](fn func(T) Flux[R], options ...PrefetchOption) Flux[R] {
	return Flux[R]{operators.SwitchMap(claimed(f.src, true), unwrap(fn), prefetchOr(defaultInnerPrefetch, options))}
}

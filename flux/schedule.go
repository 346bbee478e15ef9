package flux

import (
	"context"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/operators"
	"github.com/sluice/sluice/scheduler"
)

// PublishOn runs the stages after it on s, one item at a time and in order. It
// requests and holds up to 256 items, asks again when three quarters of them are
// consumed, and discards the rest on cancellation. Behind a Latest stage it holds
// one item, unless [Prefetch] says otherwise. Right behind [Flux.SubscribeOn], it
// first finishes a last quarter that takes only microseconds.
func (f Flux[T]) PublishOn[_ Lazy](s scheduler.Scheduler, options ...PublishOption) Flux[T] {
	prefetch := 0
	for _, option := range options {
		check.NotNil("PublishOn", "option", option != nil)
		prefetch = option.publishPrefetch()
	}
	return Flux[T]{operators.PublishOn(f.src, s, prefetch)}
}

// SubscribeOn subscribes and requests on s, so a synchronous source and the
// stages after it run there. It asks such a source for about a millisecond's
// worth at a time, to give way to other work, and holds nothing. Sources that
// have a goroutine of their own, such as [Create], stay on it.
func (f Flux[T]) SubscribeOn[_ Lazy](s scheduler.Scheduler) Flux[T] {
	return Flux[T]{operators.SubscribeOn(f.src, s)}
}

// MapAsync emits fn's result for each item, in the items' order, with up to n
// calls running at once. It requests and holds up to 256 items beyond those n
// (none behind a Latest stage), and discards them on cancellation.
//
// An error comes after the results of all earlier items. With [Unordered] it
// cancels the other calls at once. [reactive.ErrSkip] discards the item as
// filtered, and is no error. See also [RetryItem] and [SkipIf].
func (f Flux[T]) MapAsync[R any](n int, fn func(context.Context, T) (R, error), options ...AsyncOption) Flux[R] {
	return Flux[R]{operators.MapAsync(claimed(f.src, true), perItem(fn, options), calling("MapAsync", n, options))}
}

// MapByKey is an unordered MapAsync in which items with the same key are
// handled, and emitted, one after the other. A slow key holds up no other until
// its items fill the window of n plus [Prefetch].
func (f Flux[T]) MapByKey[K comparable, R any](n int, key func(T) K, fn func(context.Context, T) (R, error), options ...AsyncOption) Flux[R] {
	return Flux[R]{operators.MapByKey(claimed(f.src, true), key, perItem(fn, options), calling("MapByKey", n, options))}
}

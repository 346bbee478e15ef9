package flux

import (
	"time"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/operators"
)

// A CutOption configures where batches or windows end: [MaxSize] or [MaxWait].
type CutOption interface {
	UntilOption
	WindowOption
	anyCut()
}

// An UntilOption configures BufferUntil: a [CutOption] or [CutBefore].
type UntilOption interface {
	WindowUntilOption
	untilCut()
}

// A WindowOption configures a window: a [CutOption] or [MaxUnread].
type WindowOption interface {
	WindowUntilOption
	windowCut()
}

// A WindowUntilOption configures WindowUntil: a [WindowOption] or [CutBefore].
type WindowUntilOption interface{ cutting(*operators.Cutting) }

type cutOption func(*operators.Cutting)

func (o cutOption) cutting(c *operators.Cutting) { o(c) }
func (cutOption) anyCut()                        {}
func (cutOption) untilCut()                      {}
func (cutOption) windowCut()                     {}

// MaxSize also ends a batch or window at n items.
func MaxSize(n int) CutOption {
	check.Positive("MaxSize", "n", n)
	return cutOption(func(c *operators.Cutting) { c.Size = n })
}

// MaxWait also ends a batch or window once its first item is d old.
func MaxWait(d time.Duration) CutOption {
	check.Positive("MaxWait", "d", d)
	return cutOption(func(c *operators.Cutting) { c.MaxWait = d })
}

// CutBefore makes the item that matches the first of the next batch or window,
// and not the last of this one.
func CutBefore() UntilOption { return cutOption(func(c *operators.Cutting) { c.Before = true }) }

func cutting[O WindowUntilOption](name string, options []O) operators.Cutting {
	config := operators.Cutting{Name: name}
	for _, option := range options {
		check.NotNil(name, "option", WindowUntilOption(option) != nil)
		option.cutting(&config)
	}
	return config
}

// BufferUntil collects items into batches, each ending with an item that matches.
// It requests one item at a time while a batch is wanted. It holds one partial
// batch, as large as it gets unless [MaxSize] is set, which it emits before
// completion or an error and discards on cancellation. A batch is never empty.
func (f Flux[T]) BufferUntil[S []T](match func(T) bool, options ...UntilOption) Flux[S] {
	config := cutting("BufferUntil", options)
	return Flux[S]{operators.BufferCut[T, S](f.src, operators.CutUntil(match, config), config)}
}

// BufferWhile is BufferUntil for runs of items that keep accepts. It discards each
// other item as filtered.
func (f Flux[T]) BufferWhile[S []T](keep func(T) bool, options ...CutOption) Flux[S] {
	config := cutting("BufferWhile", options)
	return Flux[S]{operators.BufferCut[T, S](f.src, operators.CutWhile(keep, config), config)}
}

// BufferUntilChanged is BufferUntil for runs of items with the same key.
func (f Flux[T]) BufferUntilChanged[K comparable, S []T](key func(T) K, options ...CutOption) Flux[S] {
	config := cutting("BufferUntilChanged", options)
	return Flux[S]{operators.BufferCut[T, S](f.src, operators.CutChanged(key, config), config)}
}

// BufferWeight is BufferUntil for batches that weigh no more than most, in bytes
// or any other unit. An item that alone weighs more is discarded as failed, and
// ends the stream with reactive.ErrOverflow.
func (f Flux[T]) BufferWeight[S []T](most int, weigh func(T) int, options ...CutOption) Flux[S] {
	config := cutting("BufferWeight", options)
	return Flux[S]{operators.BufferCut[T, S](f.src, operators.CutWeight(most, weigh, config), config)}
}

// BufferOn is BufferUntil for batches that end at each item of boundary, which it
// discards as filtered. When boundary ends, so does the stream.
func (f Flux[T]) BufferOn[U any, S []T](boundary Flux[U], options ...CutOption) Flux[S] {
	config := cutting("BufferOn", options)
	config.Boundary = operators.TriggerOf(boundary.src)
	return Flux[S]{operators.BufferCut[T, S](f.src, nil, config)}
}

// BufferSliding begins a batch of n at every step-th item, and emits those that
// are open at the end as they are. It requests one item at a time while a batch is
// wanted, and holds up to n. With a step above n it discards the items between
// batches as filtered. With one below, batches overlap, and an item that must be
// acked fails it with [ErrUncounted].
func (f Flux[T]) BufferSliding[S []T](n, step int) Flux[S] {
	return Flux[S]{operators.BufferSliding[T, S](f.src, n, step)}
}

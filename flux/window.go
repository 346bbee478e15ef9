package flux

import (
	"time"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/operators"
	"github.com/sluice/sluice/reactive"
)

// An UnreadOption is what [MaxUnread] returns.
type UnreadOption struct{ n int }

// MaxUnread sets how many items may wait in groups or windows that nobody
// is reading. The default is 65,536.
func MaxUnread(n int) UnreadOption {
	check.Positive("MaxUnread", "n", n)
	return UnreadOption{n}
}

func (o UnreadOption) cutting(c *operators.Cutting) { c.Limit = o.n }
func (UnreadOption) windowCut()                     {}

// A Group is the items that have one key. It can have one subscriber.
type Group[K comparable, T any] struct {
	Key K
	Flux[T]
}

// Discarded implements [reactive.Discardable]: a group or window that a stage such
// as Filter discards has its items discarded for the same reason. Any other Flux
// holds no items, and ignores it.
func (f Flux[T]) Discarded(reason reactive.Reason) { stream.Discarded(&f.src, reason) }

// A nested item is a Flux or a Group.
type nested interface{ nested() }

func (Flux[T]) nested() {}

// isNested asks a pointer, which has the methods of T and needs no allocation.
func isNested[T any]() bool {
	_, ok := any((*T)(nil)).(nested)
	return ok
}

func discardNested[T any](item T, reason reactive.Reason) {
	any(item).(reactive.Discardable).Discarded(reason)
}

// claimed is for a stage that may subscribe to a group or window some time after it
// came. One that has no queue is done with them when its input ends.
//
//go:noinline
func claimed[T any](src operators.Source[T], queues bool) operators.Source[T] {
	if src.Traits.Mode == stream.Sync || !isNested[T]() {
		return src
	}
	return stream.Claimed(src, queues)
}

// leftUnread is for a stage that forgets its items, and so will read no group or window.
func leftUnread[T any](src operators.Source[T]) operators.Source[T] {
	if !isNested[T]() {
		return src
	}
	return operators.Map(src, func(item T) T {
		discardNested(item, reactive.Filtered)
		return item
	})
}

// GroupBy emits a [Group] for each new key, and gives it the items with that key.
// A group whose subscriber leaves discards what it holds, and the key's next item
// begins a new one. When the stream of groups is cancelled, as by Take, those that are
// being read go on. So do those on their way to FlatMap, MapAsync, ForEach or their
// like, until that stage ends. The others are discarded, as are unread groups inside
// [Using], whose end would wait for them. It does wait for a window to fill.
//
// It reads up to 256 items ahead, and waits while as many more are held for groups
// whose subscribers have no demand. Groups that nobody reads yet hold up to
// [MaxUnread] items in all: those beyond FlatMap's [Concurrency], behind the first
// with [Ordered], or in a Zip that waits for another group. If they stay full, it
// fails with reactive.ErrOverflow and names that limit: after a second if every
// reader is waiting for items, and after a minute if one may yet come.
//
// A blocking call on a group works in ForEach, Map, [Call] or a range loop. In the
// function of FlatMap or ConcatMap it would wait for itself, so the call and the
// stream fail with an error that says so.
func (f Flux[T]) GroupBy[K comparable, G Group[K, T]](key func(T) K, options ...UnreadOption) Flux[G] {
	return Flux[G]{operators.GroupBy(f.src, key, cutting("GroupBy", options).Limit, func(p operators.Part[K, T]) G {
		return G{Key: p.Key, Flux: Flux[T]{p.Source()}}
	})}
}

func windows[T any, W Flux[T]](src operators.Source[T], rule operators.Rule[T], config operators.Cutting) operators.Source[W] {
	return operators.Window(src, rule, config, func(window operators.Source[T]) W { return W{window} })
}

// Window is Buffer that does not wait: it emits a stream with its first item, and
// gives it n items as they come. A window is never empty, and can have one
// subscriber. If that leaves, the rest of the window is discarded.
//
// It reads up to 256 items ahead, and waits while as many more are held for want
// of demand. Windows that nobody reads, and blocking calls on a window, are as in
// GroupBy.
func (f Flux[T]) Window[W Flux[T]](n int, options ...WindowOption) Flux[W] {
	check.Positive("Window", "n", n)
	config := cutting("Window", options)
	config.Size = n
	return Flux[W]{windows[T, W](f.src, nil, config)}
}

// WindowTimeout is Window that also ends a window once its first item is maxWait
// old. One that is due before it was requested goes on filling.
func (f Flux[T]) WindowTimeout[W Flux[T]](n int, maxWait time.Duration, options ...UnreadOption) Flux[W] {
	check.Positive("WindowTimeout", "n", n)
	check.Positive("WindowTimeout", "maxWait", maxWait)
	config := cutting("WindowTimeout", options)
	config.Size, config.MaxWait = n, maxWait
	return Flux[W]{windows[T, W](f.src, nil, config)}
}

// WindowUntil is Window, cut as by BufferUntil.
func (f Flux[T]) WindowUntil[W Flux[T]](match func(T) bool, options ...WindowUntilOption) Flux[W] {
	config := cutting("WindowUntil", options)
	return Flux[W]{windows[T, W](f.src, operators.CutUntil(match, config), config)}
}

// WindowWhile is Window, cut as by BufferWhile.
func (f Flux[T]) WindowWhile[W Flux[T]](keep func(T) bool, options ...WindowOption) Flux[W] {
	config := cutting("WindowWhile", options)
	return Flux[W]{windows[T, W](f.src, operators.CutWhile(keep, config), config)}
}

// WindowUntilChanged is Window, cut as by BufferUntilChanged.
func (f Flux[T]) WindowUntilChanged[K comparable, W Flux[T]](key func(T) K, options ...WindowOption) Flux[W] {
	config := cutting("WindowUntilChanged", options)
	return Flux[W]{windows[T, W](f.src, operators.CutChanged(key, config), config)}
}

// WindowWeight is Window, cut as by BufferWeight.
func (f Flux[T]) WindowWeight[W Flux[T]](most int, weigh func(T) int, options ...WindowOption) Flux[W] {
	config := cutting("WindowWeight", options)
	return Flux[W]{windows[T, W](f.src, operators.CutWeight(most, weigh, config), config)}
}

// WindowOn is Window, cut as by BufferOn.
func (f Flux[T]) WindowOn[U any, W Flux[T]](boundary Flux[U], options ...WindowOption) Flux[W] {
	config := cutting("WindowOn", options)
	config.Boundary = operators.TriggerOf(boundary.src)
	return Flux[W]{windows[T, W](f.src, nil, config)}
}

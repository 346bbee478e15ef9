package flux

import (
	"time"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/operators"
	"github.com/sluice/sluice/reactive"
)

// An UnreadOption is what [MaxUnread] returns.
type UnreadOption struct{ n int }

// MaxUnread sets how many items may wait in groups or windows that have no
// subscriber yet. The default is 65,536.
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
	part reactive.Discardable
}

// Discarded implements [reactive.Discardable]: a group that a stage such as Filter
// discards has its items discarded for the same reason.
func (g Group[K, T]) Discarded(reason reactive.Reason) {
	if g.part != nil {
		g.part.Discarded(reason)
	}
}

// GroupBy emits a [Group] for each new key, and gives it the items with that key.
// A group whose subscriber leaves discards what it holds, and the key's next item
// begins a new one. Groups that are being read go on when the stream of groups is
// cancelled; the others are discarded.
//
// It reads up to 256 items ahead, and waits while as many more are held for groups
// whose subscribers have no demand. Groups that nobody reads yet, such as those
// beyond FlatMap's [Concurrency] or behind the first with [Ordered], hold up to
// [MaxUnread] items in all. If they are still full a second later, it fails with
// reactive.ErrOverflow and names that limit.
//
// A blocking call on a group is safe in ForEach, Map or a range loop, but not in
// the function of FlatMap or ConcatMap, which must return the group's stream.
func (f Flux[T]) GroupBy[K comparable, G Group[K, T]](key func(T) K, options ...UnreadOption) Flux[G] {
	return Flux[G]{operators.GroupBy(f.src, key, cutting("GroupBy", options).Limit, func(p operators.Part[K, T]) G {
		return G{Key: p.Key, Flux: Flux[T]{p.Source()}, part: p}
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
// of demand. Windows that were emitted and have no subscriber hold up to
// [MaxUnread] items in all. If they are still full a minute later, it fails with
// reactive.ErrOverflow and names that limit. As with GroupBy, the function of
// FlatMap or ConcatMap must not wait for its window.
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

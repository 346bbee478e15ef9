package stream

import (
	"sync/atomic"

	"github.com/sluice/sluice/reactive"
)

// Out is where a stage's items go: a list of fused steps, then a function.
// Calls never overlap. An Out is immutable, and may be attached to many times.
type Out[T any] struct {
	steps *step[T]
	exit  func(T) bool
	last  *lastStep[T]
	bulk  Bulk[T]
}

// A step is one synchronous stage that keeps the item's type. Running a list of
// them in one loop costs one indirect call a stage, where a chain of closures
// costs two.
type step[T any] struct {
	apply   func(T) T
	keep    func(T) bool
	discard reactive.Discard[T]
	next    *step[T]
}

// Bulk takes a run of items in one call. It behaves exactly as the Out's
// function would for each item in turn, and keeps the cursor up to date before
// it calls anything that may panic. It must not keep the slice.
type Bulk[T any] interface {
	TakeAll(items []T, cursor *Cursor)
}

// Passive marks a [Bulk] that only stores items, and so returns at once.
type Passive interface{ Passive() }

// A Cursor is an emitter's progress through a run of items.
type Cursor struct {
	Taken   int   // items handed over
	Budget  int64 // demand left
	stopped atomic.Bool
}

// Stopped reports whether the emitter must not emit again.
func (c *Cursor) Stopped() bool { return c.stopped.Load() }

// More reports whether one more of n items may be taken.
func (c *Cursor) More(n int) bool { return c.Taken < n && c.Budget > 0 && !c.stopped.Load() }

// TakeUpTo takes as many of items as demand allows, at most limit, and returns them.
func TakeUpTo[T any](c *Cursor, items []T, limit int) []T {
	n := int(min(int64(min(len(items)-c.Taken, limit)), c.Budget))
	c.Taken += n
	c.Budget -= int64(n)
	return items[c.Taken-n : c.Taken]
}

// Func returns an Out that calls next, which reports whether the item used demand.
func Func[T any](next func(T) bool) Out[T] { return Out[T]{exit: next} }

// FuncAndBulk is [Func] for a stage that can also take runs of items.
func FuncAndBulk[T any](next func(T) bool, bulk Bulk[T]) Out[T] {
	return Out[T]{exit: next, bulk: bulk}
}

// Each returns an Out that calls fn, and fails the terminal with its error.
//
//go:noinline
func Each[T any](fn func(T) error, terminal *Terminal) Out[T] {
	return Out[T]{last: &lastStep[T]{fn, terminal}}
}

// lastStep takes the place of the function, which would only call another.
type lastStep[T any] struct {
	fn       func(T) error
	terminal *Terminal
}

// takeAll is emit with no steps before it, and so with nothing to look up per item.
func (l *lastStep[T]) takeAll[_ lazy](items []T, c *Cursor) {
	fn := l.fn
	for i, item := range items[:min(int64(len(items)), c.Budget)] {
		if c.stopped.Load() {
			break
		}
		c.Taken = i + 1
		if err := fn(item); err != nil {
			l.terminal.Fail(err)
		}
	}
	c.Budget -= int64(c.Taken)
}

// Mapped returns an Out that sends fn's results to out.
//
//go:noinline
func Mapped[T, R any](out Out[R], fn func(T) R) Out[T] {
	if same, ok := any(out).(Out[T]); ok {
		return Out[T]{exit: same.exit, last: same.last, steps: &step[T]{apply: any(fn).(func(T) T), next: same.steps}}
	}
	next := out.Next()
	return Func(func(item T) bool { return next(fn(item)) })
}

// Filtered returns an Out that sends to out the items that keep accepts.
func Filtered[T any](out Out[T], keep func(T) bool, discard reactive.Discard[T]) Out[T] {
	return Out[T]{exit: out.exit, last: out.last, steps: &step[T]{keep: keep, discard: discard, next: out.steps}}
}

// IsPassive reports whether emitting a run to o calls no user code.
func (o Out[T]) IsPassive[_ lazy]() bool {
	_, ok := o.bulk.(Passive)
	return ok
}

// Next returns the function that takes one item and reports whether it used
// demand. Call Next once per subscription: it may allocate.
//
//go:noinline
func (o Out[T]) Next[_ lazy]() func(T) bool {
	if o.steps == nil && o.last == nil {
		return o.exit
	}
	steps, exit, last := o.steps, o.exit, o.last
	return func(item T) bool {
		for s := steps; s != nil; s = s.next {
			if s.apply != nil {
				item = s.apply(item)
			} else if !s.keep(item) {
				s.discard.Item(item, reactive.Filtered)
				return false
			}
		}
		if last == nil {
			return exit(item)
		}
		if err := last.fn(item); err != nil {
			last.terminal.Fail(err)
		}
		return true
	}
}

// emit sends items, one through all steps before the next, while c allows. It
// repeats the loop of Next because a call per item would cost as much as a stage.
func (o *Out[T]) emit[_ lazy](items []T, c *Cursor) {
	if o.bulk != nil {
		o.bulk.TakeAll(items, c)
		return
	}
	if o.steps == nil && o.last != nil {
		o.last.takeAll(items, c)
		return
	}
items:
	for i := 0; i < len(items) && !c.stopped.Load(); {
		item := items[i]
		i++
		c.Taken = i
		for s := o.steps; s != nil; s = s.next {
			if s.apply != nil {
				item = s.apply(item)
			} else if !s.keep(item) {
				s.discard.Item(item, reactive.Filtered)
				continue items
			}
		}
		if last := o.last; last != nil {
			if err := last.fn(item); err != nil {
				last.terminal.Fail(err)
			}
		} else if !o.exit(item) {
			continue
		}
		if c.Budget--; c.Budget == 0 {
			return
		}
	}
}

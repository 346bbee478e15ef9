package stream

import "sync/atomic"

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

// TakeEach calls take with one item after another, while c allows. Given the
// result of a small method that returns a closure, it compiles to one loop with
// that closure's body in it.
func TakeEach[T any](items []T, c *Cursor, take func(T) bool) {
	for c.Taken < len(items) && c.Budget > 0 {
		if c.stopped.Load() { // a call on the right of && compiles to slower code
			return
		}
		if c.Taken++; take(items[c.Taken-1]) {
			c.Budget--
		}
	}
}

package operators

import (
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// flattenOuter is the half of Flatten that turns items into inner streams.
type flattenOuter[T, R any] struct {
	flatten[R]
	fn           func(T) Source[R]
	discardOuter reactive.Discard[T]
}

// take reports false for an item whose inner stream went straight through: it
// took no place among the concurrent ones, so none has to be requested again.
func (f *flattenOuter[T, R]) take(item T) bool {
	src := f.fn(item)
	if (src.Traits.Mode == stream.Sync || stream.Known(src) >= 0) && f.TryOwn() && f.passOwned(src) {
		return false
	}
	f.add(src)
	return true
}

func (f *flatten[R]) passOwned(src Source[R]) (passed bool) {
	defer f.Disown()
	passed = true // also if it panics
	return f.backlog.Len() == 0 && f.events.Len() == 0 && f.failure.Load() == nil && f.pass(src)
}

// TakeAll owns the loop for a whole run of items whose inner streams go straight through.
func (f *flattenOuter[T, R]) TakeAll(items []T, c *stream.Cursor) {
	for c.More(len(items)) {
		if !f.ownAlone() {
			c.Taken++
			if f.take(items[c.Taken-1]) {
				c.Budget--
			}
		} else if src, left := f.passAll(items, c); left {
			c.Budget--
			f.add(src)
		}
	}
}

// ownAlone takes the loop only if there is no inner stream, which might want it.
func (f *flatten[R]) ownAlone() bool {
	return f.added.Load() == f.retired.Load() && f.TryOwn()
}

func (f *flattenOuter[T, R]) passAll(outer []T, c *stream.Cursor) (none Source[R], left bool) {
	defer f.Disown()
	for send := f.out.Sender(); c.Taken < len(outer) && c.Budget > 0; {
		if c.Stopped() {
			break
		}
		c.Taken++
		src := f.fn(outer[c.Taken-1])
		if value, isScalar := stream.Value(src); isScalar {
			if f.Ready() {
				f.Spend(send(value)) // what pass does, without the call
				continue
			}
		}
		if !f.pass(src) {
			return src, true
		}
	}
	return none, false
}

// add makes src one of the concurrent inner streams.
func (f *flatten[R]) add(src Source[R]) {
	f.added.Add(1)
	var in *inner[R]
	pulled := src.Traits.Mode == stream.Sync
	if pulled {
		in, _ = f.spare.Pop()
	}
	if in == nil {
		in = &inner[R]{parent: f}
	}
	if count := stream.Known(src); count >= 0 {
		in.known, in.rest = true, unread[R]{src: src, end: count}
		f.announce(in)
		return
	}
	in.Init(f.Run, in, f.Prefetch)
	in.src, in.sync = src, pulled
	f.attached.add(in)
	if pulled || f.Ordered {
		f.announce(in)
	}
	if !pulled {
		in.attach()
	}
}

func (f *flatten[R]) announce(in *inner[R]) {
	in.marked.Store(true)
	f.events.Push(in)
	f.Wake()
}

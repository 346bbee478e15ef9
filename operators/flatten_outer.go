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

func (f *flattenOuter[T, R]) TakeAll(items []T, c *stream.Cursor) {
	stream.TakeEach(items, c, f.taker())
}

// taker reports false for an item whose inner stream went straight through: it
// took no place among the concurrent ones, so none has to be requested again.
func (f *flattenOuter[T, R]) taker[_ lazy]() func(T) bool {
	send := f.out.Sender()
	return func(item T) bool {
		src := f.fn(item)
		if !f.Kept() {
			return f.place(src)
		}
		if value, isScalar := stream.Value(src); isScalar {
			if f.Ready() {
				f.Spend(send(value)) // what pass does, without the call
				return false
			}
		}
		if f.pass(src) {
			return false
		}
		return f.place(src)
	}
}

// place passes src through or holds it, and reports whether it holds it.
func (f *flatten[R]) place(src Source[R]) (held bool) {
	count := stream.Known(src)
	alone := f.added.Load() == f.retired.Load() // so nobody else can want the loop
	switch {
	case count == 0:
		return false
	case f.Kept() || count < 0 && src.Traits.Mode != stream.Sync || f.values.Len() > 0:
	case alone:
		if f.Keep() && f.failure.Load() == nil && f.pass(src) {
			return false
		}
	case f.TryOwn() && f.passOwned(src):
		return false
	}
	f.Yield()
	if value, isScalar := stream.Value(src); !isScalar || !alone {
		f.add(src)
	} else if f.values.Push(value); f.values.Len() == 1 { // else the owner has yet to take an older one
		f.Wake()
	}
	return true
}

func (f *flatten[R]) passOwned(src Source[R]) (passed bool) {
	defer f.Disown()
	passed = true // also if it panics
	return f.backlog.Len() == 0 && f.events.Len() == 0 && f.failure.Load() == nil && f.pass(src)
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

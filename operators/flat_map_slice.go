package operators

import (
	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// FlatMapSlice emits the elements of the slice that fn makes of each item.
func FlatMapSlice[T, R any](name string, src Source[T], fn func(T) []R) Source[R] {
	check.NotNil(name, "fn", fn != nil)
	fn = splitting(fn)
	traits := stream.Traits{Mode: src.Traits.Mode}
	return stream.New(name, traits, func(run *stream.Run, out stream.Out[R], down stream.Down) {
		s := &sliceSpread[T, R]{out: out, fn: stream.Guard(stream.DiscardOf[T](run), fn)}
		s.emit = s.emitRest
		s.discard = func(reason reactive.Reason) { stream.DiscardOf[R](run).Items(s.rest[s.Taken:], reason) }
		s.Init(run, down, &s.spread)
		src.Attach(run, stream.FuncAndBulk(func(item T) bool { return s.take(s.fn(item)) }, s), s)
	})
}

// sliceSpread keeps Taken at zero, unless a panic has left the count there.
type sliceSpread[T, R any] struct {
	spread[[]R]
	out stream.Out[R]
	fn  func(T) []R
}

func (s *sliceSpread[T, R]) emitRest() (done bool) {
	if len(s.rest) > 0 {
		stream.Emit(&s.Pump, &s.out, s.rest)
		s.rest, s.Taken = s.rest[s.Taken:], 0
	}
	return len(s.rest) == 0
}

// TakeAll owns the loop for a whole run of items.
func (s *sliceSpread[T, R]) TakeAll(items []T, c *stream.Cursor) {
	for c.More(len(items)) {
		if s.TryOwn() {
			s.passAll(items, c)
		} else if c.Taken++; s.take(s.fn(items[c.Taken-1])) {
			c.Budget--
		}
	}
}

func (s *sliceSpread[T, R]) passAll(items []T, c *stream.Cursor) {
	defer s.Disown()
	defer func() {
		if len(s.rest) > 0 {
			s.full.Store(true)
			c.Budget--
		}
	}()
	for i := c.Taken; i < len(items) && !c.Stopped(); i++ {
		c.Taken = i + 1
		s.rest = s.fn(items[i])
		if stream.Emit(&s.Pump, &s.out, s.rest); s.Taken < len(s.rest) {
			s.rest, s.Taken = s.rest[s.Taken:], 0
			return
		}
		s.rest, s.Taken = nil, 0
	}
}

// splitting returns fn such that each part of a [reactive.Branching] item is
// accounted for on its own. An item with no parts is finished.
func splitting[T, R any](fn func(T) []R) func(T) []R {
	if !reactive.MayBranch[T]() {
		return fn
	}
	return func(item T) []R {
		reactive.Hold(item)
		defer reactive.Release(item)
		parts := fn(item)
		if len(parts) == 0 {
			reactive.Settle(item, reactive.Filtered)
		}
		return reactive.Branch(parts)
	}
}

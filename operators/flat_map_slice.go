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
		s := &sliceSpread[T, R]{out: out}
		s.emit = func() bool { return s.emitter()() }
		s.discard = func(reason reactive.Reason) { stream.DiscardOf[R](run).Items(s.rest[s.Taken:], reason) }
		s.attach(run, src, fn, stream.FuncAndBulk(func(item T) bool { return s.taker(s.emit)(item) }, s), down)
	})
}

// sliceSpread keeps Taken at zero, unless a panic has left the count there.
type sliceSpread[T, R any] struct {
	spread[T, []R]
	out stream.Out[R]
}

func (s *sliceSpread[T, R]) TakeAll(items []T, c *stream.Cursor) {
	stream.TakeEach(items, c, s.taker(s.emitter()))
}

func (s *sliceSpread[T, R]) emitter[_ lazy]() func() (done bool) {
	emit := stream.Emitter(&s.Pump, &s.out)
	return func() (done bool) {
		emit(s.rest)
		s.rest, s.Taken = s.rest[s.Taken:], 0
		return len(s.rest) == 0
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

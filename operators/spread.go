package operators

import (
	"sync/atomic"

	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// spread emits the parts P of one item after another, and holds the parts of one.
//
// It keeps one item requested. An item whose parts all go out at once is
// refused, so that upstream goes on with no further request.
type spread[T, P any] struct {
	stream.Pump
	up      stream.Upstream
	ending  stream.Ending
	full    atomic.Bool // rest belongs to the loop's owner, not to upstream
	rest    P
	fn      func(T) P
	emit    func() (done bool) // moves rest on, as far as demand allows
	discard func(reactive.Reason)
	// pass takes items and emits their parts, until some are left in rest. Owner only.
	pass func(items []T, c *stream.Cursor) (done bool)
}

func (s *spread[T, P]) OnSubscribe(up reactive.Subscription) {
	s.up.Set(up)
	s.Owe(&s.up, 1)
	s.Start()
}

func (s *spread[T, P]) OnEnd(end error) {
	if s.Stopped() {
		s.Run.LatePanic(end)
	}
	s.ending.Set(end)
	s.Wake()
}

// attach starts the stage, once its functions are set.
func (s *spread[T, P]) attach(run *stream.Run, src Source[T], fn func(T) P, down stream.Down) {
	s.fn = stream.Guard(stream.DiscardOf[T](run), fn)
	s.Init(run, down, s)
	src.Attach(run, stream.FuncAndBulk(s.take, s), s)
}

// take reports whether any parts of item are left for later.
func (s *spread[T, P]) take(item T) (held bool) {
	s.rest, held = s.fn(item), true
	if !s.TryOwn() {
		s.full.Store(true)
		s.Wake()
		return held
	}
	defer s.Disown()
	defer s.keep(&held)
	return s.Stopped() || !s.emit()
}

// TakeAll owns the loop for a whole run of items.
func (s *spread[T, P]) TakeAll(items []T, c *stream.Cursor) {
	for c.More(len(items)) {
		var held bool
		if s.TryOwn() {
			held = s.passOwned(items, c)
		} else {
			c.Taken++
			held = s.take(items[c.Taken-1])
		}
		if held {
			c.Budget--
		}
	}
}

func (s *spread[T, P]) passOwned(items []T, c *stream.Cursor) (held bool) {
	defer s.Disown()
	defer s.keep(&held)
	held = true // if pass panics
	return !s.pass(items, c)
}

func (s *spread[T, P]) keep(held *bool) {
	if *held {
		s.full.Store(true)
	}
}

func (s *spread[T, P]) Drain() {
	ended, end := s.ending.Get()
	if s.full.Load() {
		if !s.emit() {
			return
		}
		s.full.Store(false)
		s.Owe(&s.up, 1)
	}
	if ended {
		s.Finish(end)
	}
}

func (s *spread[T, P]) Halt() { s.up.Cancel() }

func (s *spread[T, P]) Release(reason reactive.Reason) {
	if s.full.Load() {
		s.discard(reason)
		s.full.Store(false)
	}
}

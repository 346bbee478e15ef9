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
	passing bool // upstream is emitting rest; at its end, that means a panic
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
	if s.passing {
		s.full.Store(true)
		s.Finish(end)
	}
	s.ending.Set(end)
	s.Wake()
	s.Yield()
}

// attach starts the stage, once its functions are set.
func (s *spread[T, P]) attach(run *stream.Run, src Source[T], fn func(T) P, in stream.Out[T], down stream.Down) {
	s.fn = stream.Guard(stream.DiscardOf[T](run), fn)
	s.Init(run, down, s)
	src.Attach(run, in, s)
}

// taker reports whether any parts of an item are left for later. It is compiled
// into one loop with emit, which does what the field of that name does.
func (s *spread[T, P]) taker[_ lazy](emit func() (done bool)) func(T) bool {
	return func(item T) (held bool) {
		if s.rest = s.fn(item); s.Kept() || s.Keep() {
			s.passing = true
			done := emit()
			if s.passing = false; done {
				return false
			}
		}
		s.full.Store(true)
		s.Wake()
		s.Yield()
		return true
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

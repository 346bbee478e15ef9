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
type spread[P any] struct {
	stream.Pump
	up      stream.Upstream
	ending  stream.Ending
	full    atomic.Bool // rest belongs to the loop's owner, not to upstream
	rest    P
	emit    func() (done bool) // moves rest on, as far as demand allows
	discard func(reactive.Reason)
}

func (s *spread[P]) OnSubscribe(up reactive.Subscription) {
	s.up.Set(up)
	s.Owe(&s.up, 1)
	s.Start()
}

func (s *spread[P]) OnEnd(end error) {
	if s.Stopped() {
		s.Run.LatePanic(end)
	}
	s.ending.Set(end)
	s.Wake()
}

// take reports whether any of parts are left for later.
func (s *spread[P]) take(parts P) (held bool) {
	s.rest, held = parts, true
	if !s.TryOwn() {
		s.full.Store(true)
		s.Wake()
		return held
	}
	defer s.Disown()
	defer func() {
		if held {
			s.full.Store(true)
		}
	}()
	return s.Stopped() || !s.emit()
}

func (s *spread[P]) Drain() {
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

func (s *spread[P]) Halt() { s.up.Cancel() }

func (s *spread[P]) Release(reason reactive.Reason) {
	if s.full.Load() {
		s.discard(reason)
		s.full.Store(false)
	}
}

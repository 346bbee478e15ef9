package stream

import (
	"sync/atomic"

	"github.com/sluice/sluice/internal/demand"
	"github.com/sluice/sluice/reactive"
)

// Solo is the subscription of a stage that has all its items before it emits, and
// so waits for nobody but downstream. That takes far less than a [Pump]: whoever
// makes it owns it, and gives it up only when demand runs out. The scope counts
// it only from then on, since any goroutine may bring the next request.
type Solo struct {
	Cursor
	requested demand.Total
	used      int64
	parked    atomic.Bool // nobody owns it
	turn      func() (ended bool)
	scope     *reactive.Scope
}

// Request implements [reactive.Subscription].
func (s *Solo) Request(n int64) {
	if s.requested.Add(n); s.parked.Load() {
		s.resume()
	}
}

// Cancel implements [reactive.Subscription].
func (s *Solo) Cancel() {
	if s.stopped.Store(true); s.parked.Load() {
		s.resume()
	}
}

func (s *Solo) resume() {
	if s.parked.CompareAndSwap(true, false) && !s.again() {
		s.park()
	}
}

// again takes a further turn. One that does not return has ended the stage.
func (s *Solo) again() (ended bool) {
	defer func() {
		if ended {
			s.scope.Leave()
		}
	}()
	ended = true
	return s.turn()
}

// Ready reports whether one item may be emitted now. Owner only.
func (s *Solo) Ready() bool { return s.requested.Load() > s.used && !s.stopped.Load() }

// Turn calls emit, which reports whether it has emitted everything. If so, or if
// the stage has stopped or panicked, Turn calls end and reports true. Owner only.
func (s *Solo) Turn(run *Run, emit func() (done bool), end func(error)) (ended bool) {
	var failure error
	if !s.Stopped() {
		failure = run.attempt(func() { ended = emit() }, func(last error) { end(s.result(run, last)) })
	}
	if ended = ended || failure != nil || s.Stopped(); ended {
		end(s.result(run, failure))
	}
	return ended
}

func (s *Solo) result(run *Run, failure error) error {
	if s.Stopped() {
		run.LatePanic(failure)
		return ErrCancelled
	}
	return run.End(failure)
}

// Await follows a Turn that did not end. It gives the stage up, and has turn
// called after each request, and after a cancellation, until it reports the end.
func (s *Solo) Await(run *Run, turn func() (ended bool)) {
	s.turn, s.scope = turn, run.Scope
	s.scope.Enter()
	s.park()
}

func (s *Solo) park() {
	for {
		used := s.used
		s.parked.Store(true)
		if s.requested.Load() <= used && !s.Stopped() || !s.parked.CompareAndSwap(true, false) || s.again() {
			return
		}
	}
}

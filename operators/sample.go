package operators

import (
	"sync"
	"time"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// Sample emits the newest item at the end of each period that had one.
func Sample[T any](src Source[T], period time.Duration) Source[T] {
	check.Positive("Sample", "period", period)
	return thinning("Sample", src, period, false)
}

// Debounce emits an item once no other has followed it for quiet.
func Debounce[T any](src Source[T], quiet time.Duration) Source[T] {
	check.Positive("Debounce", "quiet", quiet)
	return thinning("Debounce", src, quiet, true)
}

func thinning[T any](name string, src Source[T], period time.Duration, restarts bool) Source[T] {
	return stream.New(name, stream.Traits{Latest: src.Traits.Latest}, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		s := &sampler[T]{next: out.Next(), discard: stream.DiscardOf[T](run), clock: newClock(), period: period, restarts: restarts}
		s.Init(run, down, s)
		src.Attach(run, stream.Func(s.offer), s)
	})
}

// sampler holds the newest item until that is due.
type sampler[T any] struct {
	stream.Pump
	up       stream.Upstream
	ending   stream.Ending
	next     func(T) bool
	discard  reactive.Discard[T]
	clock    clock
	period   time.Duration
	restarts bool // each item starts the period anew

	mu   sync.Mutex
	item T
	full bool
	due  time.Duration
}

func (s *sampler[T]) OnSubscribe(up reactive.Subscription) {
	s.up.Set(up)
	s.Owe(&s.up, reactive.Unbounded)
	s.Start()
}

func (s *sampler[T]) offer(item T) bool {
	s.mu.Lock()
	old, replaced := s.item, s.full
	s.item, s.full = item, true
	if s.restarts {
		s.due = later(s.clock.now(), s.period)
	} else if !replaced {
		s.due = nextTick(later(s.due, s.period), s.period, s.clock.now())
	}
	s.mu.Unlock()
	if replaced {
		s.discard.Item(old, reactive.Filtered)
	} else {
		s.Wake()
	}
	return true
}

func (s *sampler[T]) OnEnd(end error) {
	s.ending.Set(end)
	s.Wake()
}

// take removes the item if it is due, or if forced.
func (s *sampler[T]) take(force bool) (item T, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ok = s.full && (force || s.clock.reached(&s.Pump, s.due)); ok {
		item, s.item, s.full = s.item, item, false
	}
	return item, ok
}

func (s *sampler[T]) Drain() {
	ended, end := s.ending.Get()
	if s.Ready() {
		if item, ok := s.take(ended); ok {
			s.Spend(s.next(item))
		}
	}
	if ended && !s.full { // upstream writes no more
		s.Finish(end)
	}
}

func (s *sampler[T]) Halt() { s.up.Cancel() }

func (s *sampler[T]) Release(reason reactive.Reason) {
	s.clock.Stop(&s.Pump)
	if item, ok := s.take(true); ok {
		s.discard.Item(item, reason)
	}
}

package operators

import (
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// WithLatestFrom emits fn's result for each item and the newest item of other.
func WithLatestFrom[T, U, R any](src Source[T], other Source[U], fn func(T, U) R) Source[R] {
	check.NotNil("WithLatestFrom", "fn", fn != nil)
	other = unacked("WithLatestFrom", other)
	return stream.New("WithLatestFrom", passing(src.Traits), func(run *stream.Run, out stream.Out[R], down stream.Down) {
		w, next := new(withLatest[T, U]), out.Next()
		combine := stream.Guard(stream.DiscardOf[T](run), func(item T) R { return fn(item, w.other.current) })
		w.init(run, down, w, func(item T) bool {
			if w.other.fresh.Load() {
				w.other.advance()
			}
			if !w.other.has {
				w.discard.Item(item, reactive.Filtered)
				return false
			}
			result := combine(item)
			w.other.used = true
			return next(result)
		})
		w.other.pump, w.other.discard = &w.Pump, stream.DiscardOf[U](run)
		other.Attach(run, stream.Func(w.other.offer), &w.other)
		w.attach(src)
	})
}

type withLatest[T, U any] struct {
	passage[T]
	other sideInput[U]
}

func (w *withLatest[T, U]) Drain() {
	ended, end := w.other.ending.Get()
	w.alone = ended
	if w.passage.Drain(); ended && (end != nil || !w.other.has && !w.other.fresh.Load()) {
		w.Finish(end)
	}
}

func (w *withLatest[T, U]) Halt() {
	w.passage.Halt()
	w.other.Cancel()
}

func (w *withLatest[T, U]) Release(reason reactive.Reason) {
	w.passage.Release(reason)
	if w.other.forget(reason); w.other.fresh.Load() {
		w.other.advance()
		w.other.forget(reason)
	}
}

// sideInput keeps the newest item of a source. Its reader locks only for news.
type sideInput[U any] struct {
	stream.Upstream
	pump    *stream.Pump
	ending  stream.Ending
	discard reactive.Discard[U]

	mu      sync.Mutex
	pending U
	fresh   atomic.Bool

	current   U // these are the loop owner's
	has, used bool
}

func (s *sideInput[U]) OnSubscribe(up reactive.Subscription) {
	s.Set(up)
	up.Request(reactive.Unbounded)
}

func (s *sideInput[U]) offer(item U) bool {
	s.mu.Lock()
	old, replaced := s.pending, s.fresh.Swap(true)
	s.pending = item
	s.mu.Unlock()
	if replaced {
		s.discard.Item(old, reactive.Filtered)
	}
	return true
}

func (s *sideInput[U]) OnEnd(end error) {
	s.ending.Set(end)
	s.pump.Wake()
}

func (s *sideInput[U]) advance() {
	s.forget(reactive.Filtered)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current, s.has, s.used = s.pending, true, false
	s.fresh.Store(false)
}

func (s *sideInput[U]) forget(reason reactive.Reason) {
	if s.has && !s.used {
		s.discard.Item(s.current, reason)
	}
	s.has = false
}

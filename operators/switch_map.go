package operators

import (
	"sync/atomic"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// SwitchMap emits the items of the stream that fn makes of the newest item, and
// cancels the one before. It holds up to prefetch items of that stream.
func SwitchMap[T, R any](src Source[T], fn func(T) Source[R], prefetch int) Source[R] {
	check.NotNil("SwitchMap", "fn", fn != nil)
	check.Positive("SwitchMap", "prefetch", prefetch)
	src = unacked("SwitchMap", src)
	return stream.New("SwitchMap", stream.Traits{}, func(run *stream.Run, out stream.Out[R], down stream.Down) {
		s := &switcher[R]{out: out, next: out.Next(), prefetch: prefetch}
		s.Init(run, down, s)
		if run.Probe != nil {
			run.Gauge(s.depth, prefetch)
		}
		in := &switchInput[T, R]{s, stream.Guard(stream.DiscardOf[T](run), fn)}
		src.Attach(run, stream.FuncAndBulk(func(item T) bool {
			s.switchTo(in.fn(item))
			return true
		}, in), s)
	})
}

type switchInput[T, R any] struct {
	s  *switcher[R]
	fn func(T) Source[R]
}

// TakeAll owns the loop for a whole run of items that each give a single value.
func (in *switchInput[T, R]) TakeAll(items []T, c *stream.Cursor) {
	for s := in.s; c.More(len(items)); {
		if s.current.Load() != nil || !s.TryOwn() {
			s.switchTo(in.fn(stream.TakeUpTo(c, items, 1)[0]))
		} else if src, left := in.passAll(items, c); left {
			s.switchTo(src)
		}
	}
}

func (in *switchInput[T, R]) passAll(items []T, c *stream.Cursor) (src Source[R], left bool) {
	s := in.s
	defer s.Disown()
	for c.More(len(items)) {
		c.Taken++
		c.Budget--
		src = in.fn(items[c.Taken-1])
		value, isScalar := stream.Value(src)
		if !isScalar || !s.Ready() {
			return src, true
		}
		s.Spend(s.next(value))
	}
	return src, false
}

type switcher[R any] struct {
	stream.Pump
	out      stream.Out[R]
	next     func(R) bool
	prefetch int
	outer    stream.Upstream
	outerEnd stream.Ending
	current  atomic.Pointer[switched[R]]
	stale    queue.MPSC[*switched[R]] // replaced inner streams with items to discard
}

type switched[R any] struct {
	stream.Inlet[R]
	parent   *switcher[R]
	replaced atomic.Bool
}

func (in *switched[R]) Wake() {
	if in.replaced.Load() {
		in.parent.stale.Push(in)
	}
	in.parent.Wake()
}

func (in *switched[R]) OnEnd(end error) {
	if in.replaced.Load() {
		in.parent.Run.LatePanic(end)
	}
	in.Inlet.OnEnd(end)
}

func (s *switcher[R]) OnSubscribe(up reactive.Subscription) {
	s.outer.Set(up)
	s.Owe(&s.outer, reactive.Unbounded)
	s.Start()
}

func (s *switcher[R]) OnEnd(end error) {
	s.outerEnd.Set(end)
	if in := s.current.Load(); in != nil && end != nil {
		in.Cancel()
	}
	s.Wake()
}

func (s *switcher[R]) switchTo(src Source[R]) {
	value, isScalar := stream.Value(src)
	if isScalar && s.current.Load() == nil && s.TryOwn() && s.passOwned(value) {
		return
	}
	in := &switched[R]{parent: s}
	in.Init(s.Run, in, s.prefetch)
	if s.replace(in); s.Stopped() {
		s.replace(nil)
	}
	if !isScalar {
		src.Attach(s.Run, in.Out(), in)
		return
	}
	in.Cancel() // there is nobody to ask for more
	in.Queue.Push(value)
	in.OnEnd(nil)
}

func (s *switcher[R]) passOwned(value R) (passed bool) {
	defer s.Disown()
	if passed = s.Ready(); passed {
		s.Spend(s.next(value))
	}
	return passed
}

func (s *switcher[R]) replace(with *switched[R]) {
	if old := s.current.Swap(with); old != nil {
		old.replaced.Store(true)
		old.Cancel()
		old.Wake()
	}
}

func (s *switcher[R]) Drain() {
	s.releaseStale(reactive.Cancelled)
	outerEnded, outerEnd := s.outerEnd.Get()
	if in := s.current.Load(); in != nil {
		for !in.replaced.Load() && in.EmitRun(&s.Pump, &s.out, maxSlice) > 0 {
		}
		ended, end := in.Ended()
		if !ended && (outerEnd == nil || in.Queue.Len() > 0) {
			return
		}
		if ended && s.current.CompareAndSwap(in, nil) && end != nil && (stream.IsFailure(end) || !in.Cancelled()) {
			s.Finish(end)
		}
	}
	if outerEnded {
		s.Finish(outerEnd)
	}
}

func (s *switcher[R]) depth() int {
	if in := s.current.Load(); in != nil {
		return in.Queue.Len()
	}
	return 0
}

func (s *switcher[R]) Halt() {
	s.outer.Cancel()
	s.replace(nil)
}

func (s *switcher[R]) Release(reason reactive.Reason) { s.releaseStale(reason) }

func (s *switcher[R]) releaseStale(reason reactive.Reason) {
	for in, ok := s.stale.Pop(); ok; in, ok = s.stale.Pop() {
		in.Release(reason)
	}
}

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
		s := &switcher[R]{out: out, prefetch: prefetch}
		s.Init(run, down, s)
		if run.Probe != nil {
			run.Gauge(s.depth, prefetch)
		}
		in := &switchInput[T, R]{s, stream.Guard(stream.DiscardOf[T](run), fn)}
		src.Attach(run, stream.FuncAndBulk(func(item T) bool { return in.taker()(item) }, in), s)
	})
}

type switchInput[T, R any] struct {
	s  *switcher[R]
	fn func(T) Source[R]
}

func (in *switchInput[T, R]) TakeAll(items []T, c *stream.Cursor) {
	stream.TakeEach(items, c, in.taker())
}

// taker keeps the loop for as long as each item gives a single value that is wanted.
func (in *switchInput[T, R]) taker[_ lazy]() func(T) bool {
	s := in.s
	send := s.out.Sender()
	return func(item T) bool {
		src := in.fn(item)
		if value, isScalar := stream.Value(src); isScalar && (s.Kept() || s.keepIfAlone()) {
			if s.Ready() {
				s.Spend(send(value))
				return true
			}
		}
		s.Yield()
		s.switchTo(src)
		return true
	}
}

type switcher[R any] struct {
	stream.Pump
	out      stream.Out[R]
	prefetch int
	outer    stream.Upstream
	outerEnd stream.Ending
	current  atomic.Pointer[switched[R]]
	running  atomic.Int64             // inner streams that have yet to end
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
	in.parent.running.Add(-1)
}

func (s *switcher[R]) OnSubscribe(up reactive.Subscription) {
	s.outer.Set(up)
	s.Owe(&s.outer, reactive.Unbounded)
	s.Start()
}

func (s *switcher[R]) OnEnd(end error) {
	if s.Stopped() {
		s.Run.LatePanic(end)
	}
	s.outerEnd.Set(end)
	if in := s.current.Load(); in != nil && end != nil {
		in.Cancel()
	}
	s.Wake()
	s.Yield()
}

// keepIfAlone takes the loop if no inner stream can want it.
func (s *switcher[R]) keepIfAlone() bool {
	return s.running.Load() == 0 && s.current.Load() == nil && s.Keep()
}

func (s *switcher[R]) switchTo(src Source[R]) {
	value, isScalar := stream.Value(src)
	s.running.Add(1)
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

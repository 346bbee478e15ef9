package operators

import (
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// reducer requests everything, and emits at most one value when upstream has
// completed. Until then it belongs to whoever emits upstream.
type reducer[R any] struct {
	Run  *stream.Run
	solo stream.Solo
	up   stream.Upstream
	out  stream.Out[R]
	down stream.Down

	value   R
	has     bool
	decided bool
	discard reactive.Discard[R] // of a value that is never emitted
	ifEmpty error               // the end, when there is no value
	verdict error
}

// reduce returns a source whose reducer is fed by the Out that open returns.
//
//go:noinline
func reduce[T, R any](name string, src Source[T], open func(*reducer[R]) stream.Out[T]) Source[R] {
	r := &reduction[T, R]{src: src, open: open}
	return r.node.Init(name, stream.Traits{Mode: max(src.Traits.Mode, stream.Pulled)}, r)
}

type reduction[T, R any] struct {
	node stream.Node[R]
	src  Source[T]
	open func(*reducer[R]) stream.Out[T]
}

func (s *reduction[T, R]) Attach(run *stream.Run, out stream.Out[R], down stream.Down) {
	r := &reducer[R]{Run: run, out: out, down: down}
	var in stream.Out[T]
	made(func() Source[T] { in = s.open(r); return s.src }).Attach(run, in, r)
}

// decide ends the reduction before upstream has ended. Call it while handling an item.
func (r *reducer[R]) decide(verdict error) {
	r.decided, r.verdict = true, verdict
	r.up.Cancel()
}

func (r *reducer[R]) OnSubscribe(up reactive.Subscription) {
	r.up.Set(up)
	if r.down.OnSubscribe(r); !r.up.Cancelled() {
		up.Request(reactive.Unbounded)
	}
}

func (r *reducer[R]) Request(n int64) { r.solo.Request(n) }

func (r *reducer[R]) Cancel() {
	r.solo.Cancel()
	r.up.Cancel()
}

func (r *reducer[R]) OnEnd(end error) {
	r.up.Close()
	switch {
	case r.decided:
		end = r.verdict
	case r.solo.Stopped():
		r.Run.LatePanic(end)
	}
	if end == nil && !r.has {
		end = r.ifEmpty
	}
	if end != nil && !r.solo.Stopped() {
		r.end(r.Run.End(end))
	} else if !r.turn() {
		r.solo.Await(r.Run, r.turn)
	}
}

func (r *reducer[R]) turn() (ended bool) {
	return r.solo.Turn(r.Run, func() bool {
		if r.has && r.solo.Ready() {
			r.out.Send(r.take())
		}
		return !r.has
	}, r.end)
}

func (r *reducer[R]) take() (value R) {
	value, r.value, r.has = r.value, value, false
	return value
}

func (r *reducer[R]) end(end error) {
	if r.has {
		r.discard.Item(r.take(), stream.ReasonFor(end))
	}
	r.down.OnEnd(end)
}

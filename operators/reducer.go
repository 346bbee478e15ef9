package operators

import (
	"cmp"

	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// reducer requests everything, and emits at most one value when upstream has
// completed. Until then its value belongs to whoever emits upstream.
type reducer[R any] struct {
	stream.Pump
	up     stream.Upstream
	ending stream.Ending
	next   func(R) bool

	value   R
	has     bool
	discard reactive.Discard[R] // of a value that is never emitted
	ifEmpty error               // the end, when there is no value

	decided bool
	verdict error
}

// reduce returns a source whose reducer is fed by the Out that open returns.
func reduce[T, R any](name string, src Source[T], open func(*reducer[R]) stream.Out[T]) Source[R] {
	traits := stream.Traits{Mode: max(src.Traits.Mode, stream.Pulled)}
	return stream.New(name, traits, func(run *stream.Run, out stream.Out[R], down stream.Down) {
		r := &reducer[R]{next: out.Next()}
		r.Init(run, down, r)
		var in stream.Out[T]
		made(func() Source[T] { in = open(r); return src }).Attach(run, in, r)
	})
}

// decide ends the reduction before upstream has ended. Call it while handling an item.
func (r *reducer[R]) decide(verdict error) {
	r.decided, r.verdict = true, verdict
	r.up.Cancel()
}

func (r *reducer[R]) OnSubscribe(up reactive.Subscription) {
	r.up.Set(up)
	if r.Start(); !r.up.Cancelled() {
		up.Request(reactive.Unbounded)
	}
}

func (r *reducer[R]) OnEnd(end error) {
	if r.decided {
		end = r.verdict
	} else if r.Stopped() {
		r.Run.LatePanic(end)
	}
	r.ending.Set(end)
	r.Wake()
}

func (r *reducer[R]) Drain() {
	switch ended, end := r.ending.Get(); {
	case !ended:
	case end != nil || !r.has:
		r.Finish(cmp.Or(end, r.ifEmpty))
	case r.Ready():
		r.next(r.take())
		r.Finish(nil)
	}
}

func (r *reducer[R]) take() (value R) {
	value, r.value, r.has = r.value, value, false
	return value
}

func (r *reducer[R]) Halt() {
	if ended, _ := r.ending.Get(); !ended {
		r.up.Cancel()
	}
}

func (r *reducer[R]) Release(reason reactive.Reason) {
	if ended, _ := r.ending.Get(); ended && r.has {
		r.discard.Item(r.take(), reason)
	}
}

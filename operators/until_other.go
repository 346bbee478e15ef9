package operators

import (
	"sync/atomic"

	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// TakeUntilOther passes on items until other emits or completes.
func TakeUntilOther[T, U any](src Source[T], other Source[U]) Source[T] {
	return untilOther("TakeUntilOther", src, other, false)
}

// SkipUntilOther drops items until other emits or completes.
func SkipUntilOther[T, U any](src Source[T], other Source[U]) Source[T] {
	return untilOther("SkipUntilOther", src, other, true)
}

func untilOther[T, U any](name string, src Source[T], other Source[U], skipping bool) Source[T] {
	traits := stream.Traits{Mode: min(src.Traits.Mode, stream.Pulled), Latest: src.Traits.Latest}
	return stream.New(name, traits, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		g := &gate{Relay: stream.Relay{Down: down}, run: run, skipping: skipping}
		other.Attach(run, stream.Func(func(signal U) bool {
			stream.DiscardOf[U](run).Item(signal, reactive.Filtered)
			g.fire(nil)
			return true
		}), (*gateSignal)(g))
		if skipping {
			stage := stream.Filtered(out, func(T) bool { return g.open.Load() }, stream.DiscardOf[T](run))
			out = stream.Bypassed(stage, out, g.open.Load)
		}
		src.Attach(run, out, g)
	})
}

// gate passes on or ends the main stream when another one fires.
type gate struct {
	stream.Relay
	run         *stream.Run
	main, other stream.Upstream
	skipping    bool
	open        atomic.Bool
	verdict     stream.Ending // the end, if the gate has cancelled the main stream
}

func (g *gate) fire(end error) {
	if g.other.Cancelled() {
		g.run.LatePanic(end)
		return
	}
	if g.other.Cancel(); g.skipping && end == nil {
		g.open.Store(true)
		return
	}
	g.verdict.Set(end)
	g.main.Cancel()
}

func (g *gate) OnSubscribe(up reactive.Subscription) {
	g.main.Set(up)
	g.Interpose(up, g)
}

func (g *gate) Cancel() {
	g.other.Cancel()
	g.main.Cancel()
}

func (g *gate) OnEnd(end error) {
	g.other.Cancel()
	if fired, verdict := g.verdict.Get(); fired && stream.IsCancelled(end) {
		end = verdict
	}
	g.Down.OnEnd(end)
}

type gateSignal gate

func (s *gateSignal) OnSubscribe(up reactive.Subscription) {
	s.other.Set(up)
	up.Request(1)
}

func (s *gateSignal) OnEnd(end error) { (*gate)(s).fire(end) }

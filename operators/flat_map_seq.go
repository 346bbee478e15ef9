package operators

import (
	"iter"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// FlatMapSeq emits the values of the iterator that fn makes of each item.
func FlatMapSeq[T, R any](src Source[T], fn func(T) iter.Seq[R]) Source[R] {
	const name = "FlatMapSeq"
	check.NotNil(name, "fn", fn != nil)
	if reactive.MayBranch[T]() { // only Flatten holds an item while its parts are made
		return Flatten(src, func(item T) Source[R] { return spreadSeqs(Just(fn(item)), identity[iter.Seq[R]]) },
			Flattening{Name: name, Concurrency: 1, Prefetch: 1, Ordered: true})
	}
	return spreadSeqs(src, fn)
}

func spreadSeqs[T, R any](src Source[T], fn func(T) iter.Seq[R]) Source[R] {
	traits := stream.Traits{Mode: src.Traits.Mode}
	return stream.New("FlatMapSeq", traits, func(run *stream.Run, out stream.Out[R], down stream.Down) {
		s := &seqSpread[T, R]{out: out}
		s.emit, s.discard, s.body = s.emitRest, s.abandon, s.rangeAll
		s.yield = func(part R) bool {
			switch {
			case s.Stopped():
				stream.DiscardOf[R](run).Item(part, reactive.Cancelled)
				return false
			case s.midway && (!s.Ready() || run.InBody != nil): // the body of a range stays on its goroutine
				s.ahead, s.hasAhead = part, true
				return s.aside.pause()
			}
			s.Spend(s.out.Sender()(part))
			return !s.Stopped()
		}
		down = stream.BeforeEnd(down, func() { run.Scope.Report(s.aside.stop()) })
		s.attach(run, src, fn, stream.FuncAndBulk(func(item T) bool { return s.taker(s.emit)(item) }, s), down)
	})
}

// seqSpread ranges over an iterator in place while demand is unbounded. Otherwise
// a coroutine does, and pauses one value ahead, so that the end needs no demand.
type seqSpread[T, R any] struct {
	spread[T, iter.Seq[R]]
	out      stream.Out[R]
	yield    func(R) bool
	aside    coroutine
	body     func()
	midway   bool // the coroutine is inside the iterator
	ahead    R
	hasAhead bool
}

func (s *seqSpread[T, R]) rangeAll() {
	for more := true; more; more = s.aside.pause() {
		s.midway = true
		s.rest(s.yield)
		s.midway = false
	}
}

func (s *seqSpread[T, R]) emitRest() (done bool) {
	for !s.Stopped() {
		switch {
		case s.hasAhead && !s.Ready():
			return false
		case s.hasAhead:
			s.hasAhead = false
			s.Spend(s.out.Send(s.ahead))
		case !s.midway && s.Demand() == reactive.Unbounded:
			s.rest(s.yield)
			return true
		default:
			if s.aside.resume(s.Run.Scope, s.body); !s.midway {
				return true
			}
		}
	}
	return false
}

func (s *seqSpread[T, R]) TakeAll(items []T, c *stream.Cursor) {
	stream.TakeEach(items, c, s.taker(s.emit))
}

func (s *seqSpread[T, R]) abandon(reason reactive.Reason) {
	if s.hasAhead {
		s.hasAhead = false
		stream.DiscardOf[R](s.Run).Item(s.ahead, reason)
	}
}

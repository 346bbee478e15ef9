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
		s.emit, s.discard = s.emitRest, s.abandon
		s.yield = func(part R) bool {
			if s.Stopped() {
				stream.DiscardOf[R](run).Item(part, reactive.Cancelled)
				return false
			}
			s.out.Sender()(part)
			return !s.Stopped()
		}
		s.attach(run, src, fn, stream.FuncAndBulk(func(item T) bool { return s.taker(s.emit)(item) }, s), down)
	})
}

// seqSpread ranges over an iterator while demand is unbounded. Otherwise it
// pulls, one value ahead, so that the end needs no demand.
type seqSpread[T, R any] struct {
	spread[T, iter.Seq[R]]
	out      stream.Out[R]
	yield    func(R) bool
	pull     func() (R, bool)
	stop     func()
	ahead    R
	hasAhead bool
}

func (s *seqSpread[T, R]) emitRest() (done bool) {
	if s.Stopped() {
		return false
	}
	if s.pull == nil {
		if s.Demand() == reactive.Unbounded {
			s.rest(s.yield)
			return true
		}
		s.pull, s.stop = iter.Pull(s.rest)
	}
	for !s.Stopped() {
		if !s.hasAhead {
			if s.ahead, s.hasAhead = s.pull(); !s.hasAhead {
				s.pull, s.stop = nil, nil
				return true
			}
		}
		if !s.Ready() {
			break
		}
		s.hasAhead = false
		s.Spend(s.out.Send(s.ahead))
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
	if s.stop != nil {
		s.Run.Scope.Report(try(s.stop))
	}
}

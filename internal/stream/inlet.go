package stream

import (
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/reactive"
)

// Inlet is a pump's buffered input. It asks for prefetch items, and asks again
// when three quarters of them are consumed. Apart from Cancel and the signals
// from upstream, its methods are for the loop's owner.
type Inlet[T any] struct {
	Upstream
	Queue   queue.SPSC[T]
	Discard reactive.Discard[T]

	waker     interface{ Wake() }
	ending    Ending
	prefetch  int
	collector *Collector
	due       int   // items to consume before the next request
	lease     Lease // upstream's, under Keep
}

// Init prepares the inlet, which calls waker after each item and at the end.
func (in *Inlet[T]) Init[_ lazy](run *Run, waker interface{ Wake() }, prefetch int) {
	in.waker, in.prefetch, in.Discard = waker, prefetch, DiscardOf[T](run)
	in.due = Replenish(prefetch)
}

// Replenish returns three quarters of prefetch, and at least one.
func Replenish(prefetch int) int { return prefetch - prefetch/4 }

// Out returns the Out to attach upstream to, with the inlet as its Down.
//
//go:noinline
func (in *Inlet[T]) Out[_ lazy]() Out[T] {
	return FuncAndBulk(func(item T) bool {
		in.Queue.Push(item)
		in.waker.Wake()
		return true
	}, in)
}

// KeepingOut is Out for the only input that has items for p, which emits them to
// out. While there is demand, they skip the queue, as under [Pump.Keep].
//
//go:noinline
func (in *Inlet[T]) KeepingOut[_ lazy](p *Pump, out *Out[T], bulk Bulk[T]) Out[T] {
	return FuncAndBulk(func(item T) bool {
		if in.lease.pump == nil && in.Queue.Len() == 0 {
			in.Keep(p)
		}
		if in.lease.pump == nil || !p.Ready() {
			in.Queue.Push(item)
			in.wake()
			return true
		}
		in.lease.passing = true
		p.Spend(out.Sender()(item))
		in.lease.passing = false
		in.Consumed(1)
		return true
	}, bulk)
}

// Keep is [Pump.Keep] for one of several inputs. It is for upstream, as is Yield.
func (in *Inlet[T]) Keep[_ lazy](p *Pump) bool { return in.lease.pump != nil || in.lease.take(p) }

// Yield ends a Keep, if there is one.
func (in *Inlet[T]) Yield[_ lazy]() { in.lease.End() }

func (in *Inlet[T]) wake[_ lazy]() {
	in.waker.Wake()
	in.Yield()
}

// PassiveOut is Out for a pump whose waking runs no user code. Its Drain must
// fetch what the collector is offered.
//
//go:noinline
func (in *Inlet[T]) PassiveOut[_ lazy](p *Pump, collector *Collector) Out[T] {
	in.collector = collector
	return FuncAndBulk(func(item T) bool {
		if in.Queue.Push(item); !p.Missed() || p.Run.Probe != nil { // spares most items a call
			p.Wake()
		}
		return true
	}, (*passiveInlet[T])(in))
}

type passiveInlet[T any] Inlet[T]

func (in *passiveInlet[T]) Passive()                     {}
func (in *passiveInlet[T]) TakeAll(items []T, c *Cursor) { (*Inlet[T])(in).TakeAll(items, c) }

// TakeAll implements [Bulk].
func (in *Inlet[T]) TakeAll(items []T, c *Cursor) {
	in.Queue.PushAll(TakeUpTo(c, items, len(items)))
	in.wake()
}

// OnSubscribe implements [Down].
func (in *Inlet[T]) OnSubscribe(up reactive.Subscription) {
	in.Set(up)
	up.Request(int64(in.prefetch))
}

// OnEnd implements [Down].
func (in *Inlet[T]) OnEnd(end error) {
	if in.lease.passing {
		in.lease.pump.Finish(end) // a panic downstream
	}
	in.ending.Set(end)
	in.wake()
}

// Ended reports whether upstream has ended and its items are all consumed.
func (in *Inlet[T]) Ended[_ lazy]() (ended bool, end error) {
	if ended, end = in.ending.Get(); ended && in.Queue.Len() == 0 {
		return true, end
	}
	return false, nil
}

// Pop removes the oldest item. Follow it with Consumed once it is dealt with.
func (in *Inlet[T]) Pop[_ lazy]() (T, bool) { return in.Queue.Pop() }

// Count notes n consumed items, and returns how many to request now.
func (in *Inlet[T]) Count[_ lazy](n int) int64 {
	if in.due -= n; in.due > 0 {
		return 0
	}
	request := Replenish(in.prefetch) - in.due
	in.due = Replenish(in.prefetch)
	return int64(request)
}

// Consumed notes n consumed items, and asks upstream for more when it is time.
func (in *Inlet[T]) Consumed[_ lazy](n int) {
	if request := in.Count(n); request > 0 && !in.Cancelled() {
		in.Request(request)
	}
}

// EmitRun emits one run of at most limit items, asks upstream for more when it
// is time, and returns how many it emitted.
func (in *Inlet[T]) EmitRun[_ lazy](p *Pump, out *Out[T], limit int) int {
	n := in.EmitQueued(p, out, min(limit, in.due))
	in.Consumed(n)
	return n
}

// EmitQueued is EmitRun for an owner that makes the requests itself.
func (in *Inlet[T]) EmitQueued[_ lazy](p *Pump, out *Out[T], limit int) int {
	return EmitFrom(&in.Queue, p, out, limit)
}

// Release discards the queued items.
func (in *Inlet[T]) Release(reason reactive.Reason) { DiscardAll(&in.Queue, in.Discard, reason) }

// DiscardAll empties q. Consumer only.
func DiscardAll[T any](q *queue.SPSC[T], discard reactive.Discard[T], reason reactive.Reason) {
	for run := q.Peek(); len(run) > 0; run = q.Peek() {
		discard.Items(run, reason)
		q.Drop(run)
	}
}

package operators

import (
	"time"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// Delay emits each item d after it came, and holds up to prefetch of them. With
// a prefetch of 1 the items are therefore d apart. Zero means the default.
func Delay[T any](name string, src Source[T], d time.Duration, prefetch int) Source[T] {
	check.NotNegative(name, "d", d)
	prefetch = prefetchFor(src.Traits, prefetch)
	return stream.New(name, stream.Traits{}, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		p := newPaced(run, out, down, prefetch)
		in := &delayed[T]{paced: p, by: d}
		p.due = func() time.Duration { return in.dues.Peek()[0].at }
		p.emitting = in.emitting
		src.Attach(run, stream.FuncAndBulk(func(item T) bool {
			in.take(item)
			return true
		}, in), p)
	})
}

// delayed is the input of Delay, which reads the clock once for each run of items.
type delayed[T any] struct {
	paced *paced[T]
	by    time.Duration
	dues  queue.SPSC[dueRun]
}

type dueRun struct {
	at    time.Duration
	items int
}

func (d *delayed[T]) take(item T) {
	p := d.paced
	now := p.clock.now()
	due := later(now, d.by)
	if p.clear() {
		if p.now = now; p.reached(due) {
			p.pass(item)
			return
		}
	}
	d.dues.Push(dueRun{due, 1})
	p.queue(item)
}

// TakeAll implements [stream.Bulk].
func (d *delayed[T]) TakeAll(items []T, c *stream.Cursor) {
	if run := stream.TakeUpTo(c, items, len(items)); len(run) == 1 {
		d.take(run[0])
	} else if len(run) > 1 {
		d.dues.Push(dueRun{later(d.paced.clock.now(), d.by), len(run)})
		d.paced.in.Queue.PushAll(run)
		d.paced.Wake()
		d.paced.Yield()
	}
}

func (d *delayed[T]) emitting() {
	oldest := &d.dues.Peek()[0]
	if oldest.items--; oldest.items == 0 {
		d.dues.Pop()
	}
}

// RateLimit emits at most n items in any stretch of time as long as per.
func RateLimit[T any](src Source[T], n int, per time.Duration) Source[T] {
	check.Positive("RateLimit", "n", n)
	check.Positive("RateLimit", "per", per)
	prefetch := min(n, prefetchFor(src.Traits, 0))
	return stream.New("RateLimit", stream.Traits{}, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		p := newPaced(run, out, down, prefetch)
		var expiries queue.FIFO[time.Duration] // of the emissions that still count
		p.due = func() time.Duration {
			if expiries.Len() < n {
				return 0
			}
			return *expiries.At(0)
		}
		p.emitting = func() {
			p.now = p.clock.now()
			for expiries.Len() > 0 && *expiries.At(0) <= p.now {
				expiries.Pop()
			}
			expiries.Push(later(p.now, per))
		}
		src.Attach(run, stream.Func(func(item T) bool {
			if p.clear() && p.reached(p.due()) {
				p.emitting()
				p.pass(item)
			} else {
				p.queue(item)
			}
			return true
		}), p)
	})
}

// paced emits each item once that is due. With an empty queue no timer needs the
// loop, so upstream keeps it.
type paced[T any] struct {
	stream.Pump
	in       stream.Inlet[T]
	out      stream.Out[T]
	clock    clock
	now      time.Duration        // when the clock was last read
	due      func() time.Duration // of the oldest item
	emitting func()
}

func newPaced[T any](run *stream.Run, out stream.Out[T], down stream.Down, prefetch int) *paced[T] {
	p := &paced[T]{out: out, clock: newClock()}
	p.Init(run, down, p)
	p.in.Init(run, &p.Pump, prefetch)
	if run.Probe != nil {
		run.Gauge(p.in.Queue.Len, prefetch)
	}
	return p
}

func (p *paced[T]) OnSubscribe(up reactive.Subscription) {
	p.in.OnSubscribe(up)
	p.Start()
}

func (p *paced[T]) OnEnd(end error) {
	if p.Stopped() {
		p.Run.LatePanic(end)
	}
	p.in.OnEnd(end)
	p.Yield()
}

// clear reports whether only time can hold back the item that has just come.
func (p *paced[T]) clear() bool {
	return (p.Kept() || p.in.Queue.Len() == 0 && p.Keep()) && p.Ready()
}

func (p *paced[T]) pass(item T) {
	p.Spend(p.out.Sender()(item))
	p.in.Consumed(1)
}

func (p *paced[T]) queue(item T) {
	// Whoever takes an earlier item out looks at the queue again.
	if p.in.Queue.Push(item); p.in.Queue.Len() == 1 {
		p.Wake()
	}
	p.Yield()
}

// reached reports whether due has come. If not, the pump wakes by then.
func (p *paced[T]) reached(due time.Duration) bool {
	if due > p.now {
		if p.now = p.clock.now(); due > p.now {
			p.clock.wakeBy(&p.Pump, p.now, due)
		}
	}
	return due <= p.now
}

func (p *paced[T]) Drain() {
	for run := p.in.Queue.Peek(); len(run) > 0 && p.emitDue(run); run = p.in.Queue.Peek() {
	}
	if ended, end := p.in.Ended(); ended {
		p.Finish(end)
	}
}

// emitDue reports false once an item must wait.
func (p *paced[T]) emitDue(run []T) bool {
	if p.Run.Probe != nil {
		run = run[:1] // keeps the queue's depth exact for the observer
	}
	n := 0
	defer func() { // an item that panics was handed over
		p.in.Queue.Drop(run[:n])
		p.Owe(&p.in, p.in.Count(n))
	}()
	for _, item := range run {
		if !p.Ready() || !p.reached(p.due()) {
			return false
		}
		p.emitting()
		n++
		p.Spend(p.out.Sender()(item))
	}
	return true
}

func (p *paced[T]) Halt() { p.in.Cancel() }

func (p *paced[T]) Release(reason reactive.Reason) {
	p.clock.Stop(&p.Pump)
	p.in.Release(reason)
}

// DelaySubscription subscribes to src after d.
func DelaySubscription[T any](src Source[T], d time.Duration) Source[T] {
	check.NotNegative("DelaySubscription", "d", d)
	if d == 0 {
		return src
	}
	return Concat("DelaySubscription", silence[T]("Delay", d), src)
}

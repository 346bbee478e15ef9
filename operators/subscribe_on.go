package operators

import (
	"sync/atomic"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/scheduler"
)

// firstSlice is the most that SubscribeOn requests before it has timed an item.
const firstSlice = 32

// SubscribeOn subscribes to src, and makes every request, on s.
func SubscribeOn[T any](src Source[T], s scheduler.Scheduler) Source[T] {
	check.NotNil("SubscribeOn", "scheduler", s != nil)
	traits := stream.Traits{Latest: src.Traits.Latest}
	return stream.New("SubscribeOn", traits, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		o := &subscribeOn{down: down, mode: src.Traits.Mode}
		if o.mode == stream.Pulled {
			next := out.Next()
			out = stream.Func(func(item T) bool { return o.count(next(item)) })
		}
		if o.seated = *run; run.Seat == nil {
			o.seated.Seat = &o.ownSeat
		}
		o.attach = func() { src.Attach(&o.seated, out, (*subscribeOnInput)(o)) }
		o.Init(run, o, o)
		o.turns.init(&o.Pump, s, o)
		o.turns.slice = firstSlice
		o.Start()
	})
}

// subscribeOn is a pump for requests alone: items go straight downstream. A
// source that works inside Request is asked a slice at a time, so that it gives
// the worker back. Any other gets all demand at once, or it might drop items.
type subscribeOn struct {
	stream.Pump
	turns   dispatcher
	down    stream.Down
	up      stream.Upstream
	mode    stream.Mode
	seated  stream.Run // upstream's
	ownSeat stream.Seat
	attach  func() // nil once called
	asked   int64
	due     int64       // of the slice that is out; the emitter's while pending
	pending atomic.Bool // a slice of a Pulled source is out
}

func (o *subscribeOn) count(used bool) bool {
	if used {
		if o.due--; o.due == 0 {
			o.pending.Store(false)
			o.Wake()
		}
	}
	return used
}

func (o *subscribeOn) unasked() int64 {
	if o.asked == reactive.Unbounded || o.pending.Load() {
		return 0
	}
	return o.Requested().Less(o.asked)
}

func (o *subscribeOn) idle() bool { return o.attach == nil && o.unasked() == 0 }

func (o *subscribeOn) Drain() {
	if seat := o.seated.Seat; seat.Wanted.Load() || o.attach != nil {
		o.turns.seat = &seat.Subscribing
		o.turns.sit()
		defer seat.Subscribing.Store(nil)
	}
	if attach := o.attach; attach != nil {
		o.attach = nil
		attach()
	}
	for n := o.unasked(); n > 0 && !o.Stopped() && o.mode != stream.Free; n = o.unasked() {
		n = o.nextSlice(n)
		start := o.turns.startSlice(int(n))
		o.up.Request(n)
		if o.turns.endSlice(start, int(n)) {
			return
		}
	}
	o.askFree()
}

// nextSlice returns how much of the demand to ask for now, and counts it as asked.
func (o *subscribeOn) nextSlice(unasked int64) int64 {
	n := min(unasked, int64(o.turns.slice))
	if o.asked += n; o.mode == stream.Pulled {
		o.due = n
		o.pending.Store(true)
	}
	return n
}

func (o *subscribeOn) askFree() {
	if total := o.Requested().Load(); o.mode == stream.Free && total > o.asked {
		n := total - o.asked
		if o.asked = total; total == reactive.Unbounded {
			n = total
		}
		o.up.Request(n)
	}
}

func (o *subscribeOn) Halt()                   { o.up.Cancel() }
func (o *subscribeOn) Release(reactive.Reason) {}

func (o *subscribeOn) OnSubscribe(reactive.Subscription) { o.down.OnSubscribe(o) }

// Cancel reaches the emitter itself, for Halt may be under way on another goroutine.
func (o *subscribeOn) Cancel() {
	o.Pump.Cancel()
	o.up.Cancel()
}

// OnEnd is the pump's own end. Once attached, upstream's end is the one that
// counts, since only that is sure to follow the last item.
func (o *subscribeOn) OnEnd(end error) {
	if o.attach != nil {
		o.down.OnEnd(end)
	}
}

type subscribeOnInput subscribeOn

func (i *subscribeOnInput) OnSubscribe(up reactive.Subscription) {
	i.up.Set(up)
	// Now, so that a producer finds the demand, and so does a stage that reads ahead.
	o := (*subscribeOn)(i)
	if n := o.unasked(); n > 0 && o.mode == stream.Pulled {
		up.Request(o.nextSlice(n))
	}
	o.askFree()
}

func (i *subscribeOnInput) OnEnd(end error) {
	i.down.OnEnd(end)
	i.Cancel()
}

package operators

import (
	"sync/atomic"

	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// passage is the base of a pump that passes demand on as it comes, and so needs
// no prefetch, but that a timer or a second input can move as well. An operator
// embeds it, and wraps the methods of [stream.Body] as it needs.
type passage[T any] struct {
	stream.Pump
	// pass handles an item while there is demand, and reports whether it used any.
	pass func(T) bool
	// hold, if set, takes the next items of a run for as long as pass would only
	// store them. It runs no user code.
	hold func([]T, *stream.Cursor)
	// passed, if set, follows each run of items.
	passed  func()
	discard reactive.Discard[T]

	up      stream.Upstream
	ending  stream.Ending
	waiting queue.SPSC[T] // items that found the loop owned, or no demand
	asked   int64         // downstream's demand that needs no passing on
	// alone lets upstream keep the loop between items, which saves two atomic
	// writes on each. Its owner sets it once no timer or second input needs a turn.
	alone  bool
	inPass bool // upstream is in pass; at its end, that means a panic
}

func (p *passage[T]) init(run *stream.Run, down stream.Down, body stream.Body, pass func(T) bool) {
	p.Init(run, down, body)
	p.pass, p.discard = pass, stream.DiscardOf[T](run)
}

// attach subscribes to src, which starts the pump.
//
//go:noinline
func (p *passage[T]) attach(src Source[T]) {
	src.Attach(p.Run, stream.FuncAndBulk(func(item T) bool { return p.taker(p.pass)(item) }, p), p)
}

func (p *passage[T]) OnSubscribe(up reactive.Subscription) {
	p.up.Set(up)
	p.Start()
}

func (p *passage[T]) OnEnd(end error) {
	if p.inPass {
		p.Abort(end)
	} else {
		p.ending.Set(end)
		p.Wake()
	}
	p.Yield()
}

// taker is compiled into one function with pass, which does what the field of that name does.
func (p *passage[T]) taker[_ lazy](pass func(T) bool) func(T) bool {
	return func(item T) bool {
		if !p.Kept() && !p.enter() || !p.Ready() {
			return p.queue(item)
		}
		p.inPass = true
		used := pass(item)
		p.inPass = false
		if p.Spend(used); !p.alone || used && p.mustLeave() {
			p.leave()
		}
		return used
	}
}

// TakeAll implements [stream.Bulk].
func (p *passage[T]) TakeAll(items []T, c *stream.Cursor) { p.runTaker(p.pass)(items, c) }

// runTaker keeps the loop for a whole run, as nothing can hold up its next item.
func (p *passage[T]) runTaker[_ lazy](pass func(T) bool) func([]T, *stream.Cursor) {
	return func(items []T, c *stream.Cursor) {
		for c.More(len(items)) {
			if !p.Kept() && !p.enter() || !p.Ready() {
				p.queue(stream.TakeUpTo(c, items, 1)[0])
				continue
			}
			if p.hold != nil {
				p.hold(items, c)
			}
			p.inPass = true
			for _, item := range items[c.Taken:] {
				if c.Taken++; pass(item) {
					c.Budget--
					p.Spend(true)
					break
				}
				if p.hold != nil || p.Missed() || c.Stopped() {
					break
				}
			}
			if p.inPass = false; p.mustLeave() {
				p.leave()
			}
		}
		if p.Kept() && !p.alone {
			p.leave()
		}
	}
}

func (p *passage[T]) enter() bool { return p.waiting.Len() == 0 && p.Keep() }

// mustLeave includes that upstream has no demand left: more needs the loop to reach it.
func (p *passage[T]) mustLeave() bool { return p.Used() >= p.asked || p.Missed() }

func (p *passage[T]) queue(item T) (used bool) {
	p.waiting.Push(item)
	if p.Wake(); p.Kept() {
		p.leave()
	}
	return true
}

func (p *passage[T]) leave() {
	if p.passed != nil {
		p.passed()
	}
	p.Yield()
}

// flow passes the waiting items down and new demand up, and reports upstream's
// end once no item is left.
func (p *passage[T]) flow() (ended bool, end error) {
	ended, end = p.ending.Get()
	for p.waiting.Len() > 0 && p.Ready() {
		item, _ := p.waiting.Pop()
		used := p.pass(item)
		if p.Spend(used); !used && p.asked != reactive.Unbounded {
			p.Owe(&p.up, 1)
		}
		if p.passed != nil {
			p.passed()
		}
	}
	if total := p.Requested().Load(); total == reactive.Unbounded && p.asked != total {
		p.Owe(&p.up, total)
		p.asked = total
	} else if total > p.asked {
		p.Owe(&p.up, total-p.asked)
		p.asked = total
	}
	return ended && p.waiting.Len() == 0, end
}

// spendOwn accounts for an emission that no item caused. Upstream still has that
// demand, so it is given one less.
func (p *passage[T]) spendOwn(used bool) {
	if p.Spend(used); used && p.asked != reactive.Unbounded {
		p.asked++
	}
}

func (p *passage[T]) Drain() {
	if ended, end := p.flow(); ended {
		p.Finish(end)
	}
}

func (p *passage[T]) Halt() { p.up.Cancel() }

func (p *passage[T]) Release(reason reactive.Reason) {
	for item, ok := p.waiting.Pop(); ok; item, ok = p.waiting.Pop() {
		p.discard.Item(item, reason)
	}
}

// trigger is an input whose items only say "now". They are discarded as filtered.
type trigger struct {
	stream.Upstream
	ending stream.Ending
	fired  atomic.Bool
	pump   *stream.Pump
}

// A Trigger is a source of any type whose items serve only as signals.
type Trigger func(*trigger)

// TriggerOf makes a Trigger of src.
func TriggerOf[T any](src Source[T]) Trigger {
	return func(t *trigger) {
		discard := stream.DiscardOf[T](t.pump.Run)
		src.Attach(t.pump.Run, stream.Func(func(item T) bool {
			if t.Cancelled() {
				discard.Item(item, reactive.Cancelled)
				return true
			}
			discard.Item(item, reactive.Filtered)
			t.fired.Store(true)
			t.pump.Wake()
			return true
		}), t)
	}
}

// open subscribes, and asks for one signal. The pump asks for each further one.
func (t *trigger) open(pump *stream.Pump, source Trigger) {
	t.pump = pump
	source(t)
}

func (t *trigger) OnSubscribe(up reactive.Subscription) {
	t.Set(up)
	up.Request(1)
}

func (t *trigger) OnEnd(end error) {
	t.ending.Set(end)
	t.pump.Wake()
}

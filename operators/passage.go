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
	// keep, if set, takes the next items of a run for as long as pass would only
	// hold them. Unless pulling, it must run no user code.
	keep func([]T, *stream.Cursor)
	// passed, if set, follows each run of items.
	passed  func()
	discard reactive.Discard[T]

	up      stream.Upstream
	ending  stream.Ending
	waiting queue.SPSC[T] // items that found the loop owned, or no demand
	asked   int64         // downstream's demand that needs no passing on
	started bool
	// pulling has the loop's owner pull a Sync source, which saves two atomic
	// writes an item. Nothing else then gets a turn, so no timer may need one.
	pulling bool
	inPass  bool
}

func (p *passage[T]) init(run *stream.Run, down stream.Down, body stream.Body, pass func(T) bool) {
	p.Init(run, down, body)
	p.pass, p.discard = pass, stream.DiscardOf[T](run)
}

// attach subscribes to src, and starts the pump.
func (p *passage[T]) attach(src Source[T]) {
	src.Attach(p.Run, p.out(), p)
	p.start()
}

//go:noinline
func (p *passage[T]) out() stream.Out[T] {
	return stream.FuncAndBulk(func(item T) (used bool) {
		if p.pulling && p.Ready() {
			p.inPass = true
			used = p.hand(item)
			p.inPass = false
			return used
		}
		if p.waiting.Len() == 0 && p.TryOwn() {
			return p.passOwned(item)
		}
		p.waiting.Push(item)
		p.Wake()
		return true
	}, p)
}

func (p *passage[T]) start() {
	if !p.started {
		p.started = true
		p.Start()
	}
}

func (p *passage[T]) OnSubscribe(up reactive.Subscription) {
	if p.up.Set(up); !p.pulling {
		p.start() // now, so that a producer finds the demand
	}
}

func (p *passage[T]) OnEnd(end error) {
	if p.inPass { // a panic of this stage or a later one
		p.Abort(end)
		return
	}
	p.ending.Set(end)
	p.Wake()
}

func (p *passage[T]) hand(item T) bool {
	used := p.pass(item)
	p.Spend(used)
	return used
}

func (p *passage[T]) passOwned(item T) (used bool) {
	defer p.Disown()
	if !p.Ready() {
		p.waiting.Push(item)
		return true
	}
	if used = p.hand(item); p.passed != nil {
		p.passed()
	}
	return used
}

// TakeAll implements [stream.Bulk].
func (p *passage[T]) TakeAll(items []T, c *stream.Cursor) {
	if p.pulling {
		p.inPass = true
		p.passRun(items, c)
		p.inPass = false
	}
	for c.More(len(items)) {
		if p.waiting.Len() > 0 || !p.TryOwn() || !p.passOwnedRun(items, c) {
			p.waiting.PushAll(stream.TakeUpTo(c, items, 1))
			p.Wake()
		}
	}
}

func (p *passage[T]) passOwnedRun(items []T, c *stream.Cursor) (moved bool) {
	defer p.Disown()
	if moved = p.Ready(); moved {
		if p.passRun(items, c); p.passed != nil {
			p.passed()
		}
	}
	return moved
}

func (p *passage[T]) passRun(items []T, c *stream.Cursor) {
	for c.More(len(items)) && p.Ready() {
		if p.keep != nil {
			if p.keep(items, c); c.Taken == len(items) {
				return
			}
		}
		c.Taken++
		if p.hand(items[c.Taken-1]) {
			c.Budget--
		}
		if !p.pulling && p.Missed() {
			return
		}
	}
}

// flow passes the waiting items down and new demand up, and reports upstream's
// end once no item is left.
func (p *passage[T]) flow() (ended bool, end error) {
	ended, end = p.ending.Get()
	for p.waiting.Len() > 0 && p.Ready() {
		item, _ := p.waiting.Pop()
		if !p.hand(item) && p.asked != reactive.Unbounded {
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
	if p.pulling {
		p.Pay()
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

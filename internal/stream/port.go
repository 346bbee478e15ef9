package stream

import (
	"github.com/sluice/sluice/internal/demand"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/reactive"
)

// Port is one of many subscriptions that a single drain loop serves, so that an
// item costs no atomic write however many there are. Apart from Open, Request
// and Cancel, its methods are for the loop's owner. A panic downstream stops
// this port alone.
type Port[T any] struct {
	Queue  queue.FIFO[T] // items that wait for demand
	out    Out[T]
	onward struct { // set if out is a Through
		pump *Pump
		out  *Out[T]
	}
	portState
}

// portState is the part of a [Port] that is compiled once for all types.
type portState struct {
	requested demand.Total
	used      int64
	Cursor
	clear bool // out is a Through that was clear, and has been given nothing since
	over  bool

	run     *Run
	down    Down
	waker   interface{ Wake() }
	failure error
}

// InitHub prepares a pump that has no downstream of its own, and is not counted
// in the scope: its ports are. It owns the loop until Start.
func (p *Pump) InitHub(run *Run, body Body) { p.initSync(run, nobody{}, body) }

type nobody struct{}

func (nobody) OnSubscribe(reactive.Subscription) {}
func (nobody) OnEnd(error)                       {}

// Open calls OnSubscribe. Each request and cancellation then calls waker.
func (p *Port[T]) Open(run *Run, out Out[T], down Down, waker interface{ Wake() }) {
	p.run, p.out, p.down, p.waker = run, out, down, waker
	if through, ok := out.bulk.(Through[T]); ok {
		p.onward.pump, p.onward.out = through.Onward()
	}
	run.Scope.Enter()
	down.OnSubscribe(&p.portState)
}

// Request implements [reactive.Subscription].
func (p *portState) Request(n int64) {
	p.requested.Add(n)
	p.waker.Wake()
}

// Cancel implements [reactive.Subscription].
func (p *portState) Cancel() {
	p.stopped.Store(true)
	p.waker.Wake()
}

// Ready reports whether Send would deliver at once.
func (p *Port[T]) Ready() bool { return p.Queue.Len() == 0 && p.wanted() }

func (p *Port[T]) wanted() bool { return p.requested.Load() > p.used && !p.stopped.Load() }

// Run returns the subscriber's run.
func (p *portState) Run() *Run { return p.run }

// Over reports whether End was called.
func (p *portState) Over() bool { return p.over }

// Send delivers item, or queues it and reports false.
func (p *Port[T]) Send(item T) (delivered bool) {
	if !p.Ready() {
		p.Queue.Push(item)
		return false
	}
	p.deliver(item)
	return true
}

func (p *Port[T]) deliver(item T) {
	returned := false
	defer func() {
		if !returned {
			p.fail(recover())
		}
	}()
	if p.clear = false; p.out.Send(item) {
		p.used++
	}
	returned = true
}

// SendRun delivers as many of items as are wanted, and returns how many.
func (p *Port[T]) SendRun(items []T) int {
	if !p.Ready() {
		return 0
	}
	p.deliverRun(items)
	return p.Taken
}

// deliverRun sets Taken, even if downstream ends the goroutine.
func (p *Port[T]) deliverRun(items []T) {
	returned := false
	defer func() {
		if !returned {
			p.fail(recover())
		}
	}()
	budget := p.requested.Less(p.used)
	p.Taken, p.Budget = 0, budget
	if p.passRun(items); p.Taken == 0 {
		p.clear = false
		p.out.emit(items, &p.Cursor)
	}
	p.used += budget - p.Budget
	returned = true
}

// Flush delivers the queued items that are wanted.
func (p *Port[T]) Flush() {
	for p.Queue.Len() > 0 && p.wanted() {
		p.flushRun()
	}
}

func (p *Port[T]) flushRun() {
	defer func() { p.Queue.Drop(p.Taken) }()
	p.deliverRun(p.Queue.Peek())
}

func (p *portState) fail(panicValue any) {
	failure := ErrGoexit
	if panicValue != nil {
		failure = reactive.Recovered(panicValue)
	}
	if p.Stopped() {
		p.run.LatePanic(failure)
	} else {
		p.failure = failure
	}
	p.Cancel()
}

// End discards what is queued, and calls OnEnd. A port that has stopped ends
// for its own reason.
func (p *Port[T]) End(end error) {
	if p.over {
		return
	}
	if p.failure != nil {
		end = p.failure
	} else if p.Stopped() {
		end = ErrCancelled
	}
	p.over, end = true, p.run.End(end)
	if held := p.Queue.Len(); held > 0 {
		DiscardOf[T](p.run).Items(p.Queue.PopTo(nil, held), ReasonFor(end))
	}
	defer p.run.Scope.Leave()
	p.down.OnEnd(end)
}

// Flattener marks a [Bulk] whose stage subscribes to streams, and waits for none.
type Flattener interface{ Flattener() }

// NeverWaits reports whether a stream may be emitted to o from the loop that feeds it.
func (o Out[T]) NeverWaits[_ lazy]() bool {
	_, flattens := o.bulk.(Flattener)
	return flattens || o.IsPassive()
}

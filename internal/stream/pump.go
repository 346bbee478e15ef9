package stream

import (
	"errors"
	"sync/atomic"

	"github.com/sluice/sluice/internal/demand"
	"github.com/sluice/sluice/internal/drain"
	"github.com/sluice/sluice/reactive"
)

// ErrGoexit is the end of a stage whose user code ended its goroutine.
var ErrGoexit = errors.New("sluice: user code called runtime.Goexit")

// Body is the part of a [Pump] that is particular to one operator.
type Body interface {
	// Drain emits what demand allows, and calls Finish at the end. The loop's
	// owner calls it after each Wake, until the pump has stopped.
	Drain()
	// Halt cancels the inputs. It is called once, from any goroutine, possibly
	// while Drain runs.
	Halt()
	// Release discards all that is held. The owner calls it before OnEnd, and
	// after each later Wake, for items that were still on their way.
	Release(reactive.Reason)
}

// An Executor moves a pump's drain loop off the goroutine that woke it.
type Executor interface {
	// Dispatch is called by the loop's owner, and arranges for [Pump.Turn].
	Dispatch()
	// Revoke takes back a Dispatch that has not started. If it reports true,
	// the caller owns the loop.
	Revoke() bool
}

// Pump is the emitting side of a stage: downstream's subscription, its demand,
// the drain loop, panic recovery and the single OnEnd. An operator embeds it.
// Methods marked "owner only" are for Drain, and for between TryOwn and Disown.
type Pump struct {
	Cursor
	Run      *Run
	Executor Executor // optional; set before Start

	down      Down
	body      Body
	loop      drain.Loop
	requested demand.Total
	used      int64
	failure   atomic.Pointer[error]
	owed      int64
	creditor  interface{ Request(int64) }
	scope     *reactive.Scope // counts the pump until its end
	reason    reactive.Reason // set once OnEnd is sent
	completed bool
	kept      bool // by the input, which alone uses this field
}

// Init prepares the pump, and owns its loop until Start.
func (p *Pump) Init(run *Run, down Down, body Body) {
	p.initSync(run, down, body)
	p.scope = run.Scope
	p.scope.Enter()
}

// initSync is Init for a source that only ever runs on its callers' goroutines,
// which the scope counts already.
func (p *Pump) initSync(run *Run, down Down, body Body) {
	p.Run, p.down, p.body = run, down, body
	p.loop.TryEnter()
}

// Start calls OnSubscribe, and then drains for the first time. Halt may be
// called from here on.
func (p *Pump) Start() { p.StartAs(p) }

// StartAs is Start for a stage that overrides Request or Cancel.
func (p *Pump) StartAs(self reactive.Subscription) {
	p.down.OnSubscribe(self)
	p.own()
}

// StartAfter is Start for a stage that must subscribe to all its inputs before it
// drains. They may take long over that, so downstream can cancel them meanwhile.
func (p *Pump) StartAfter(attach func()) {
	p.down.OnSubscribe(p)
	defer p.own()
	p.Attaching(attach)
}

// Attaching calls attach, which subscribes to several inputs. If user code in one
// ends the goroutine, it ends the stage, which would wait for the others for ever.
func (p *Pump) Attaching(attach func()) {
	returned := false
	defer func() {
		if !returned && !p.Stopped() {
			p.Abort(ErrGoexit)
		}
	}()
	attach()
	returned = true
}

// Request implements [reactive.Subscription].
func (p *Pump) Request(n int64) {
	p.requested.Add(n)
	p.Wake()
}

// Cancel implements [reactive.Subscription].
func (p *Pump) Cancel() {
	p.stop()
	if p.Executor != nil && p.Executor.Revoke() {
		p.own()
	} else {
		p.Wake()
	}
}

// Abort ends the stage with err at once, from any goroutine, and discards what
// it holds.
func (p *Pump) Abort(err error) {
	if p.Stopped() || !p.failure.CompareAndSwap(nil, &err) {
		p.Run.Late(err)
	}
	p.Cancel()
}

// Finish ends the stage with end, nil for completion. Owner only.
func (p *Pump) Finish(end error) {
	switch {
	case p.Stopped():
	case end == nil:
		p.completed = true
	default:
		failure := end // keeps end off the heap when it is nil
		p.failure.CompareAndSwap(nil, &failure)
	}
	p.stop()
}

func (p *Pump) stop() {
	if !p.stopped.Load() && p.stopped.CompareAndSwap(false, true) {
		p.body.Halt()
	}
}

// Demand returns how many items may be emitted now. Owner only.
func (p *Pump) Demand() int64 { return p.requested.Less(p.used) }

// Ready reports whether one item may be emitted now. Owner only.
func (p *Pump) Ready() bool { return p.requested.Load() > p.used && !p.stopped.Load() }

// Requested returns all demand so far, for a stage that keeps its own account.
func (p *Pump) Requested() *demand.Total { return &p.requested }

// Used returns the demand used so far. Owner only.
func (p *Pump) Used() int64 { return p.used }

// Spend accounts for one emitted item: p.Spend(next(item)). Owner only.
func (p *Pump) Spend(usedDemand bool) {
	if usedDemand {
		p.used++
	}
}

// Owe requests n items from input once the loop is free, so that a synchronous
// input can take it with TryOwn, and a slow one does not hold it. A pump owes
// one input only. Owner only.
func (p *Pump) Owe(input interface{ Request(int64) }, n int64) {
	p.creditor, p.owed = input, demand.Add(p.owed, n)
}

// Pay makes the request that is owed now, for an owner that may not leave soon.
func (p *Pump) Pay() {
	if owed := p.owed; owed > 0 && !p.Stopped() {
		p.owed = 0
		p.creditor.Request(owed)
	}
}

// Wake drains, or has the loop's owner do so. It is safe from any goroutine.
func (p *Pump) Wake() {
	if p.loop.Enter() {
		p.observe(reactive.DrainEntered)
		p.own()
	} else {
		p.observe(reactive.DrainMissed)
	}
}

func (p *Pump) own() {
	if p.Executor != nil && !p.Stopped() {
		p.Executor.Dispatch()
		return
	}
	for !p.Turn() {
	}
}

// Turn drains once, and reports whether it could then free the loop. Owner only.
func (p *Pump) Turn() (left bool) {
	if !p.Stopped() {
		p.drain()
	}
	if !p.Stopped() {
		return p.Leave()
	}
	p.windUp()
	return true
}

// windUp ends the pump and frees the loop. Until then the pump stays counted: late
// items may be left to an owner that is no part of the run.
func (p *Pump) windUp() {
	defer p.takeScope().Leave()
	for p.end(); !p.Leave(); p.end() {
	}
}

// takeScope returns the scope that counts the pump, once.
func (p *Pump) takeScope() (scope *reactive.Scope) {
	scope, p.scope = p.scope, nil
	return scope
}

// Work is Turn for an owner that the scope counts, and that calls Leave itself.
func (p *Pump) Work() {
	if !p.Stopped() {
		p.drain()
	}
	if p.Stopped() {
		p.end()
	}
}

// Leave frees the loop unless work was missed, and then pays what is owed. Owner only.
func (p *Pump) Leave() bool {
	creditor, owed := p.creditor, p.owed
	p.owed = 0
	if !p.loop.Leave() {
		p.owed = owed
		p.observe(reactive.DrainRepeated)
		return false
	}
	p.observe(reactive.DrainLeft)
	if owed > 0 && !p.Stopped() {
		creditor.Request(owed)
	}
	return true
}

func (p *Pump) drain() {
	if err := p.Run.attempt(p.body.Drain, p.unwinding); err != nil {
		p.panicked(err)
	}
}

func (p *Pump) unwinding(end error) {
	p.Finish(end)
	p.end()
}

func (p *Pump) panicked(err error) {
	if p.Stopped() {
		p.Run.Scope.Report(err)
	}
	p.Finish(err)
}

func (p *Pump) end() {
	if p.reason != 0 {
		p.body.Release(p.reason)
		return
	}
	end := ErrCancelled
	if failure := p.failure.Load(); failure != nil {
		end = p.Run.End(*failure)
	} else if p.completed {
		end = nil
	}
	p.reason = ReasonFor(end)
	defer p.takeScope().Leave() // a stage may emit in its OnEnd, to code that does not return
	p.body.Release(p.reason)
	p.down.OnEnd(end)
}

func (p *Pump) observe(step reactive.DrainStep) {
	if p.Run.Probe != nil {
		p.report(step)
	}
}

//go:noinline
func (p *Pump) report(step reactive.DrainStep) { p.Run.Probe.Drain(step, p.loop.WIP()) }

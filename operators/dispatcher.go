package operators

import (
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/scheduler"
)

// dispatcher runs a pump's drain loop on a scheduler, and gives way to others.
type dispatcher struct {
	pump      *stream.Pump
	scheduler scheduler.Scheduler
	body      idler
	task      func(scheduler.Worker)
	queued    atomic.Bool
	worker    scheduler.Worker
	seat      *atomic.Pointer[string] // where the worker's name is wanted
	slice     int                     // items to handle between looks at the scheduler
	epoch     time.Time
	quick     int // items that take less time than waking another worker
	trusted   int // slices that will not be timed
	baton     baton
}

// An idler knows when its Drain would do nothing, so that no worker need wake.
type idler interface{ idle() bool }

const (
	maxSlice  = 256
	sliceTime = time.Millisecond
	// wakeTime is about how long another core takes to start on a task.
	wakeTime = 2 * time.Microsecond
	// Shorter runs are not worth two readings of the clock.
	minTimedSlice = 8
	untimed       = -1
	// The clock slows items that are this many to a wakeTime, so after timing
	// such a slice the next few go untimed, unless others wait for the worker.
	quickItems, trustedSlices = 32, 7
)

func (d *dispatcher) init(pump *stream.Pump, s scheduler.Scheduler, body idler) {
	d.pump, d.scheduler, d.body, d.task, d.slice = pump, s, body, d.run, 1
	pump.Executor = d
}

// Dispatch implements [stream.Executor].
func (d *dispatcher) Dispatch() { d.dispatch(d.scheduler.Schedule) }

func (d *dispatcher) dispatch(schedule func(task func(scheduler.Worker))) {
	p := d.pump
	for !p.Stopped() && d.body.idle() {
		if p.Leave() {
			return
		}
	}
	if !p.Stopped() {
		p.Run.Scope.Enter()
		d.queued.Store(true)
		schedule(d.task)
		if !p.Stopped() || !d.Revoke() {
			return
		}
	}
	for !p.Turn() { // a cancelled stage does not wait for a busy scheduler
	}
}

// Revoke implements [stream.Executor].
func (d *dispatcher) Revoke() bool {
	revoked := d.queued.CompareAndSwap(true, false)
	if revoked {
		d.pump.Run.Scope.Leave()
	}
	return revoked
}

func (d *dispatcher) run(worker scheduler.Worker) {
	if !d.queued.CompareAndSwap(true, false) {
		return
	}
	p := d.pump
	defer p.Run.Scope.Leave()
	d.worker = worker
	if p.Run.Probe != nil {
		p.Run.Probe.Running(worker.String())
	}
	for {
		p.Work()
		baton := d.baton // once the loop is left, it is another's
		if d.baton.owed = 0; p.Leave() {
			baton.pass(worker)
			return
		}
		if d.baton.owed = baton.owed; worker.Contended() {
			d.baton.pay()
			d.Dispatch()
			return
		}
	}
}

// sit publishes the worker's name for the stages that it is about to run.
func (d *dispatcher) sit() {
	if d.seat != nil {
		name := d.worker.String()
		d.seat.Store(&name)
	}
}

// startSlice returns the time, or untimed if a slice of n items is not worth timing.
func (d *dispatcher) startSlice(n int) time.Duration {
	if n < min(d.slice, minTimedSlice) {
		return untimed
	}
	if d.trusted > 0 {
		d.trusted--
		return untimed
	}
	if d.epoch.IsZero() {
		d.epoch = time.Now()
	}
	return time.Since(d.epoch) // reads one clock, where Now reads two
}

// endSlice sizes the next slice to take about sliceTime. It reports whether
// Drain must return to give way; the loop is then scheduled again.
func (d *dispatcher) endSlice(start time.Duration, n int) (giveWay bool) {
	if start != untimed {
		fits := int64(n) * int64(sliceTime) / max(1, int64(time.Since(d.epoch)-start))
		d.slice = int(max(1, min(fits, int64(4*d.slice), maxSlice)))
		d.quick = int(fits / int64(sliceTime/wakeTime))
		if d.slice == maxSlice && d.quick >= quickItems {
			d.trusted = trustedSlices
		}
	}
	if giveWay = d.worker.Contended(); giveWay {
		d.trusted = 0
		d.pump.Wake()
	}
	return giveWay
}

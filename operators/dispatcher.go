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
	idle      func() bool // Drain would do nothing, so no worker need wake
	task      func(scheduler.Worker)
	queued    atomic.Bool
	worker    scheduler.Worker
	seat      *atomic.Pointer[string] // where the worker's name is wanted
	slice     int                     // items to handle between looks at the scheduler
	epoch     time.Time
}

const (
	maxSlice  = 256
	sliceTime = time.Millisecond
	// Shorter runs are not worth two readings of the clock.
	minTimedSlice = 8
	untimed       = -1
)

func (d *dispatcher) init(pump *stream.Pump, s scheduler.Scheduler, idle func() bool) {
	d.pump, d.scheduler, d.idle, d.task, d.slice = pump, s, idle, d.run, 1
	pump.Executor = d
}

// Dispatch implements [stream.Executor].
func (d *dispatcher) Dispatch() {
	p := d.pump
	for !p.Stopped() && d.idle() {
		if p.Leave() {
			return
		}
	}
	if !p.Stopped() {
		p.Run.Scope.Enter()
		d.queued.Store(true)
		d.scheduler.Schedule(d.task)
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
	for !p.Turn() {
		if worker.Contended() {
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
	}
	if giveWay = d.worker.Contended(); giveWay {
		d.pump.Wake()
	}
	return giveWay
}

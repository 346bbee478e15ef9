// Package scheduler says where work runs, and how much of it at once.
//
// A scheduler is a limit, not a set of threads. It starts a goroutine when there
// is work and ends it when there is none, so it needs no Close. Each constructor
// returns a new scheduler: share the value to share its limit.
//
// A task that panics on a worker is logged, and the worker goes on.
package scheduler

import (
	"log/slog"
	"runtime"

	"github.com/sluice/sluice/internal/check"
)

// A Scheduler runs tasks.
type Scheduler interface {
	// Schedule runs task exactly once. It does not wait for a free worker.
	Schedule(task func(Worker))
}

// A Worker is the slot in which a task runs. The zero Worker is a goroutine
// that belongs to no scheduler.
type Worker struct{ slot *slot }

// String returns the scheduler's name and the slot's number, as in "parallel-2".
func (w Worker) String() string {
	if w.slot == nil {
		return ""
	}
	return w.slot.name
}

// Contended reports whether other tasks are waiting for a slot. A long task
// should then schedule its remainder and return.
// A task that keeps asking does not count as blocking an event loop.
func (w Worker) Contended() bool {
	if w.slot == nil {
		return false
	}
	w.slot.pool.watch.extend()
	return w.slot.pool.waiting.Load() > 0
}

// An Option configures a scheduler.
type Option func(*pool)

// Named sets the name that logs and the inspector show for the workers.
func Named(name string) Option { return func(p *pool) { p.name = name } }

// Logger sets where a task's panic and a blocked event loop are logged. The
// default is [slog.Default].
func Logger(logger *slog.Logger) Option { return func(p *pool) { p.logger = logger } }

// Immediate runs each task on the goroutine that schedules it.
func Immediate() Scheduler { return immediate{} }

type immediate struct{}

func (immediate) Schedule(task func(Worker)) { task(Worker{}) }

// Single runs one task at a time, in the order they were scheduled.
func Single(options ...Option) Scheduler { return newPool("single", 1, options) }

// Parallel runs at most n tasks at a time. It suits work that needs the CPU.
func Parallel(n int, options ...Option) Scheduler {
	check.Positive("Parallel", "n", n)
	return newPool("parallel", n, options)
}

// BoundedElastic runs at most ten tasks per CPU at a time. It suits work that
// blocks. For another bound, use [Parallel].
func BoundedElastic(options ...Option) Scheduler {
	return newPool("elastic", 10*runtime.GOMAXPROCS(0), options)
}

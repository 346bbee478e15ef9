package scheduler

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/reactive"
)

var (
	// ErrRejected is a full pool's answer under the policy [Reject].
	ErrRejected = errors.New("sluice: the worker pool is full")
	// ErrDraining is a pool's answer once Drain has been called.
	ErrDraining = errors.New("sluice: the worker pool takes no more tasks")

	errGoexit = errors.New("sluice: the task called runtime.Goexit")
)

// A Policy says what becomes of a task for which a [WorkerPool] has no room.
type Policy uint8

// The policies of a full pool.
const (
	Wait       Policy = iota // the caller waits for room, or for its context's end
	CallerRuns               // the caller runs the task itself
	Reject                   // the caller gets ErrRejected
)

// A WorkerPool bounds both the tasks that run and those that wait. Since it may
// refuse a task or hold up its caller, it is not a [Scheduler].
type WorkerPool struct {
	workers  *pool
	whenFull Policy
	places   chan struct{} // one token for each task that is running or queued
	rejected atomic.Int64

	mu       sync.Mutex
	open     int // tasks that Drain waits for
	closed   bool
	draining chan struct{}
	drained  chan struct{}
}

// NewWorkerPool returns a pool that runs up to workers tasks at a time, and keeps
// up to queue more in order. With a queue of 0, a task is handed straight to a
// free worker or the pool is full.
func NewWorkerPool(workers, queue int, whenFull Policy, options ...Option) *WorkerPool {
	check.Positive("NewWorkerPool", "workers", workers)
	check.NotNegative("NewWorkerPool", "queue", queue)
	if whenFull > Reject {
		check.Fail("NewWorkerPool", "whenFull", "must be Wait, CallerRuns or Reject")
	}
	return &WorkerPool{
		workers:  newPool("worker", workers, options),
		whenFull: whenFull,
		places:   make(chan struct{}, workers+min(queue, math.MaxInt-workers)),
		draining: make(chan struct{}),
		drained:  make(chan struct{}),
	}
}

// Submit hands task to the pool. If it returns nil, the task runs exactly once,
// whatever becomes of ctx; else it never runs. A panic in it is logged.
func (p *WorkerPool) Submit(ctx context.Context, task func()) error {
	check.NotNil("Submit", "task", task != nil)
	return p.submit(ctx, func(leave func()) {
		defer leave()
		err := reactive.Try(func() error { task(); return nil })
		if panicked, ok := errors.AsType[*reactive.PanicError](err); ok {
			p.workers.logPanic(panicked)
		}
	})
}

// Do is Submit that waits for the task, and returns its error or its panic as a
// [*reactive.PanicError]. If ctx ends while the task is queued, it never runs.
func (p *WorkerPool) Do(ctx context.Context, task func() error) error {
	check.NotNil("Do", "task", task != nil)
	var claimed atomic.Bool // by the worker, or by the caller as it gives up
	result := make(chan error, 1)
	err := p.submit(ctx, func(leave func()) {
		err := errGoexit
		defer func() { leave(); result <- err }() // so the caller's next task finds room
		if claimed.CompareAndSwap(false, true) {
			err = reactive.Try(task)
		}
	})
	if err != nil {
		return err
	}
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		if claimed.CompareAndSwap(false, true) {
			return ctx.Err()
		}
		return <-result
	}
}

// submit admits a job, which calls leave when it is over.
func (p *WorkerPool) submit(ctx context.Context, job func(leave func())) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if !p.enter() {
		return ErrDraining
	}
	switch err := p.takePlace(ctx); {
	case err == nil:
		p.workers.Schedule(func(Worker) { job(func() { <-p.places; p.leave() }) })
	case p.whenFull == CallerRuns:
		job(p.leave)
	default:
		p.rejected.Add(1)
		p.leave()
		return err
	}
	return nil
}

func (p *WorkerPool) takePlace(ctx context.Context) error {
	select {
	case p.places <- struct{}{}:
		return nil
	default:
	}
	if p.whenFull != Wait {
		return ErrRejected
	}
	select {
	case p.places <- struct{}{}:
		return nil
	case <-p.draining:
		return ErrDraining
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *WorkerPool) enter() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed {
		p.open++
	}
	return !p.closed
}

func (p *WorkerPool) leave() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open--; p.open == 0 && p.closed {
		close(p.drained)
	}
}

// Drain refuses new tasks, and those still waiting for room, and returns when all
// accepted ones have run. If ctx ends first it returns that error, and they go on.
// A pool that is simply dropped holds no goroutine, and needs no Drain.
func (p *WorkerPool) Drain(ctx context.Context) error {
	p.mu.Lock()
	if !p.closed {
		p.closed = true
		close(p.draining)
		if p.open == 0 {
			close(p.drained)
		}
	}
	idle := p.open == 0
	p.mu.Unlock()
	if idle {
		return nil
	}
	select {
	case <-p.drained:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// PoolStats is a snapshot of a [WorkerPool].
type PoolStats struct {
	Running, Queued int
	Rejected        int64 // tasks so far that found the pool full, and never ran
}

// Stats returns the pool's state.
func (p *WorkerPool) Stats() PoolStats {
	held := len(p.places)
	running := min(held, p.workers.limit)
	return PoolStats{Running: running, Queued: held - running, Rejected: p.rejected.Load()}
}

package writer

import (
	"errors"
	"time"

	"github.com/sluice/sluice/jdbc/internal/plan"
	"github.com/sluice/sluice/jdbc/internal/session"
	"github.com/sluice/sluice/reactive"
)

// keepConnection is how long an idle writer keeps its connection and statements.
// It must be less than the timeouts that a session sets.
const keepConnection = 10 * time.Second

// A connWriter writes its batches in order, on one connection.
type connWriter[T any] struct {
	run  *Run[T]
	wake signal

	// Under the run's lock.
	open           *batch[T]
	sealed         []*batch[T]
	spare          []*batch[T]
	added, settled int64     // rows, since the start
	stored         int64     // those that were settled before any failure
	writingSince   time.Time // zero between batches
	partitions     int       // that it owns
	waits          []handover[T]

	session  *session.Session
	executor *plan.Executor
	planned  *converter[T] // whose description the executor and the session's statements go by
	limit    limit
	patience int // how many times the usual its connection may be silent
	failed   bool
}

// filling returns the open batch. The caller holds the run's lock.
func (w *connWriter[T]) filling(c *converter[T]) *batch[T] {
	if w.open == nil {
		if n := len(w.spare); n > 0 {
			w.open, w.spare = w.spare[n-1], w.spare[:n-1]
		} else {
			w.open = new(batch[T])
		}
		w.open.converter, w.open.since = c, time.Now()
		w.wake.notify()
	}
	return w.open
}

// seal queues the open batch, if any. The caller holds the run's lock.
func (w *connWriter[T]) seal() {
	if w.open != nil {
		w.sealed, w.open = append(w.sealed, w.open), nil
		w.wake.notify()
	}
}

// next returns a batch that is due, or else how long to wait for one.
func (w *connWriter[T]) next() (b *batch[T], wait time.Duration, finished bool) {
	r := w.run
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(w.sealed) == 0 {
		if w.open == nil {
			return nil, 0, r.closed.Load()
		}
		if wait = r.Config.BatchWait - time.Since(w.open.since); wait > 0 && !r.closed.Load() {
			return nil, wait, false
		}
		w.seal()
	}
	if !w.mayGoOn() {
		return nil, 0, false
	}
	b, w.sealed = w.sealed[0], w.sealed[1:]
	w.writingSince = time.Now()
	return b, 0, false
}

func (w *connWriter[T]) work() {
	defer w.disconnect()
	timer := time.NewTimer(keepConnection)
	defer timer.Stop()
	for idle := time.Now(); ; {
		b, wait, finished := w.next()
		if finished {
			return
		}
		if b != nil {
			w.settle(b)
			idle = time.Now()
			continue
		}
		if keep := keepConnection - time.Since(idle); keep <= 0 {
			w.disconnect()
		} else if w.session != nil && (wait == 0 || keep < wait) {
			wait = keep
		}
		if timer.Stop(); wait > 0 {
			timer.Reset(wait)
		}
		select {
		case <-w.wake:
		case <-timer.C:
		}
	}
}

// settle stores, rejects or discards each row of b. After a failure the writer
// only discards, so that no row overtakes one with its key.
func (w *connWriter[T]) settle(b *batch[T]) {
	r := w.run
	t := transfer[T]{connWriter: w, converter: b.converter, cells: &b.cells, rest: b.part}
	if !w.failed {
		done := b.items[0].Working()
		err := reactive.Try(t.storeAll)
		done()
		if w.failed = err != nil; w.failed {
			if _, panicked := errors.AsType[*reactive.PanicError](err); panicked && w.session != nil {
				w.session.Break()
			}
			r.close(&r.writerErr, err)
		}
	}
	r.Discard.Items(t.rest.items, ReasonOf(r.ctx))
	rows, bytes := len(b.rows), b.bytes
	b.reset()

	r.mu.Lock()
	defer r.mu.Unlock()
	r.release(rows, bytes)
	w.writingSince = time.Time{}
	// With a batch waiting, its first statement notifies. The next then fills while the
	// server works, and does not take the processor from the steps that lead there.
	if w.settled += int64(rows); len(w.sealed) == 0 {
		r.changed.notify()
	}
	if !w.failed {
		w.stored = w.settled
	}
	for _, other := range r.writers {
		if len(other.waits) > 0 {
			other.wake.notify()
		}
	}
	if len(w.spare) < r.Config.heldBatches()/len(r.writers) {
		w.spare = append(w.spare, b)
	}
}

func (w *connWriter[T]) disconnect() {
	if w.session != nil {
		w.session.Close()
		w.session = nil
	}
}

// poolIsTight reports whether others might wait for a connection that the writers keep.
func (w *connWriter[T]) poolIsTight() bool {
	limit := w.run.pool.DB.Stats().MaxOpenConnections
	return limit > 0 && limit <= 2*len(w.run.writers)
}

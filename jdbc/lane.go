package jdbc

import (
	"errors"
	"time"

	"github.com/sluice/sluice/reactive"
)

// keepConnection is how long an idle lane keeps its connection and statements.
// It must be less than the timeouts that a session sets.
const keepConnection = 10 * time.Second

// A lane writes its batches in order, on one connection.
type lane[T any] struct {
	run  *run[T]
	wake bell

	// Under the run's lock.
	open           *batch[T]
	sealed         []*batch[T]
	spare          []*batch[T]
	added, settled int64     // rows, since the start
	stored         int64     // those that were settled before any failure
	writingSince   time.Time // zero between batches
	partitions     int       // that it owns
	waits          []handover[T]

	session   *session
	binder    binder
	shortcuts []*shortcut
	failed    bool
}

// filling returns the open batch. The caller holds the run's lock.
func (l *lane[T]) filling() *batch[T] {
	if l.open == nil {
		if n := len(l.spare); n > 0 {
			l.open, l.spare = l.spare[n-1], l.spare[:n-1]
		} else {
			l.open = new(batch[T])
		}
		l.open.since = time.Now()
		l.wake.ring()
	}
	return l.open
}

// seal queues the open batch, if any. The caller holds the run's lock.
func (l *lane[T]) seal() {
	if l.open != nil {
		l.sealed, l.open = append(l.sealed, l.open), nil
		l.wake.ring()
	}
}

// next returns a batch that is due, or else how long to wait for one.
func (l *lane[T]) next() (b *batch[T], wait time.Duration, finished bool) {
	r := l.run
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(l.sealed) == 0 {
		if l.open == nil {
			return nil, 0, r.closed.Load()
		}
		if wait = r.config.batchWait - time.Since(l.open.since); wait > 0 && !r.closed.Load() {
			return nil, wait, false
		}
		l.seal()
	}
	if !l.mayGoOn() {
		return nil, 0, false
	}
	b, l.sealed = l.sealed[0], l.sealed[1:]
	l.writingSince = time.Now()
	return b, 0, false
}

func (l *lane[T]) work() {
	defer l.disconnect()
	timer := time.NewTimer(keepConnection)
	defer timer.Stop()
	for idle := time.Now(); ; {
		b, wait, finished := l.next()
		if finished {
			return
		}
		if b != nil {
			l.settle(b)
			idle = time.Now()
			continue
		}
		if keep := keepConnection - time.Since(idle); keep <= 0 {
			l.disconnect()
		} else if l.session != nil && (wait == 0 || keep < wait) {
			wait = keep
		}
		if timer.Stop(); wait > 0 {
			timer.Reset(wait)
		}
		select {
		case <-l.wake:
		case <-timer.C:
		}
	}
}

// settle stores, rejects or discards each row of b. After a failure the lane
// only discards, so that no row overtakes one with its key.
func (l *lane[T]) settle(b *batch[T]) {
	r := l.run
	t := transfer[T]{lane: l, cells: &b.cells, rest: b.part}
	if !l.failed {
		done := b.items[0].Working()
		err := reactive.Try(t.storeAll)
		done()
		if l.failed = err != nil; l.failed {
			if _, panicked := errors.AsType[*reactive.PanicError](err); panicked && l.session != nil {
				l.session.broken = true
			}
			r.close(&r.laneErr, err)
		}
	}
	r.discard.Items(t.rest.items, reasonOf(r.ctx))
	l.binder.forget()
	rows, bytes := len(b.rows), b.bytes
	b.reset()

	r.mu.Lock()
	defer r.mu.Unlock()
	r.release(rows, bytes)
	l.writingSince = time.Time{}
	// With a batch waiting, writeStatement rings. The next then fills while the
	// server works, and does not take the processor from the steps that lead there.
	if l.settled += int64(rows); len(l.sealed) == 0 {
		r.changed.ring()
	}
	if !l.failed {
		l.stored = l.settled
	}
	for _, other := range r.lanes {
		if len(other.waits) > 0 {
			other.wake.ring()
		}
	}
	if len(l.spare) < r.config.heldBatches()/len(r.lanes) {
		l.spare = append(l.spare, b)
	}
}

func (l *lane[T]) disconnect() {
	if l.session != nil {
		l.session.close(l.run.ctx)
		l.session = nil
	}
}

// poolIsTight reports whether others might wait for a connection that the lanes keep.
func (l *lane[T]) poolIsTight() bool {
	limit := l.run.table.db.Stats().MaxOpenConnections
	return limit > 0 && limit <= 2*len(l.run.lanes)
}

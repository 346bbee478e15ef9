package jdbc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/reactive"
)

// A run is one subscription of a Writer. Upstream's goroutine fills batches
// (intake.go), each lane writes its own (lane.go), one goroutine requests, and
// one sees the run to its end.
type run[T any] struct {
	*Writer[T]
	window

	ctx     context.Context
	scope   *reactive.Scope
	table   *Table
	fill    func(*Row, T) error
	discard reactive.Discard[ack.Envelope[T]]
	offsets *offsetStore // nil unless exactly once
	lanes   []*lane[T]
	turns   turns

	intake[T]
	dealer[T]
	handling sync.Mutex // held during onBad
	started  atomic.Bool
	ended    bell                  // upstream has ended
	givenUp  atomic.Pointer[error] // the result, if there is no other
	closed   atomic.Bool           // no more rows are accepted; set under mu

	// Under mu. A lane's error concerns an earlier item than the intake's, and
	// that an earlier one than upstream's.
	laneErr, intakeErr, upstreamErr error
}

func newRun[T any](ctx context.Context, w *Writer[T], acks bool) (*run[T], error) {
	table, fill, err := w.prepare(ctx)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	own := *w
	r := &run[T]{Writer: &own, scope: new(reactive.Scope), table: table, fill: fill, ended: make(bell, 1)}
	r.config.fit(table)
	if r.config.exactlyOnce {
		if r.offsets, err = openOffsets(ctx, table, r.config.offsetTable, r.retrier()); err != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
		ctx = ack.WithStore(ctx, r.offsets)
		r.order = ack.NewOrder[T]()
	}
	r.shapes = newShapes(table, r.config)
	batches := int64(r.config.heldBatches())
	r.maxRows = int(min(batches*int64(r.config.batchRows), math.MaxInt32/2))
	r.maxBytes = int(min(2*int64(r.config.writers)*int64(r.config.batchBytes), math.MaxInt32/2))
	r.changed = make(bell, 1)
	for range r.config.writers {
		r.lanes = append(r.lanes, &lane[T]{run: r, wake: make(bell, 1), shortcuts: newShortcuts(table, r.config)})
	}
	if acks {
		ctx = ack.Promise(ctx)
	}
	r.ctx = reactive.WithScope(ctx, r.scope)
	return r, nil
}

func (r *run[T]) start(subscription reactive.Subscription) {
	if r.started.Swap(true) {
		subscription.Cancel()
		return
	}
	r.counters.windows.Store(&r.window, nil)
	written := make(chan struct{})
	var writing atomic.Int64
	writing.Store(int64(len(r.lanes)))
	for _, l := range r.lanes {
		r.scope.Go(func() {
			l.work()
			if writing.Add(-1) == 0 {
				close(written)
			}
		})
	}
	r.scope.Go(func() { r.request(subscription) })
	r.scope.Go(func() {
		r.supervise(written)
		// Only now, so that the source is still there for the last acks.
		r.scope.Report(reactive.Try(func() error { subscription.Cancel(); return nil }))
		r.counters.windows.Delete(&r.window)
	})
}

// request has a goroutine of its own, because a synchronous source emits inside
// Request, and the next batch must fill while a lane writes.
func (r *run[T]) request(subscription reactive.Subscription) {
	for !r.closed.Load() {
		r.mu.Lock()
		n := r.grant()
		r.mu.Unlock()
		if n == 0 {
			<-r.changed
		} else if err := reactive.Try(func() error { subscription.Request(int64(n)); return nil }); err != nil {
			r.close(&r.upstreamErr, err)
		}
	}
}

// supervise closes the intake when nothing more can come, and waits for the lanes.
func (r *run[T]) supervise(written <-chan struct{}) {
	var unparked <-chan struct{}
	if r.order != nil {
		unparked = r.order.Wake()
	}
	for ended := false; !r.closed.Load(); {
		select {
		case <-unparked:
		case <-r.ended:
			ended = true
		case <-written:
		case <-r.ctx.Done():
			r.close(&r.upstreamErr, r.ctx.Err())
		}
		parked := r.admitReady()
		r.mu.Lock()
		failed := r.upstreamErr != nil
		r.mu.Unlock()
		if ended && (parked == 0 || failed) {
			r.close(&r.upstreamErr, nil)
		}
	}
	r.discardParked()
	<-written
}

func (r *run[T]) end(err error) {
	r.mu.Lock()
	if r.upstreamErr == nil {
		r.upstreamErr = err
	}
	r.mu.Unlock()
	r.ended.ring()
}

// close stops accepting rows, and keeps err in slot if it is the first there.
// The lanes go on to write what they hold.
func (r *run[T]) close(slot *error, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if *slot == nil {
		*slot = err
	}
	r.closed.Store(true)
	r.changed.ring()
	for _, l := range r.lanes {
		l.wake.ring()
	}
}

func (r *run[T]) stuckOn() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var longest time.Duration
	for _, l := range r.lanes {
		if !l.writingSince.IsZero() {
			longest = max(longest, time.Since(l.writingSince))
		}
	}
	if longest < time.Second {
		return ""
	}
	why := fmt.Sprintf("a batch for table %s has waited %d s for the database, with %d rows held", r.table.Name, int(longest.Seconds()), r.rows)
	if err := r.counters.lastError.Load(); err != nil {
		why += "; retrying after: " + (*err).Error()
	}
	return why
}

// reasonOf says why a run that has stopped gives up its items.
func reasonOf(ctx context.Context) reactive.Reason {
	if ctx.Err() != nil {
		return reactive.Cancelled
	}
	return reactive.Failed
}

func (r *run[T]) wait() error {
	cleanUp := r.scope.Wait()
	r.mu.Lock()
	err := r.laneErr
	for _, later := range []error{r.intakeErr, r.upstreamErr} {
		if err == nil {
			err = later
		}
	}
	r.mu.Unlock()
	if givenUp := r.givenUp.Load(); err == nil && givenUp != nil {
		err = *givenUp
	}
	if cleanUp == nil {
		return err
	}
	return errors.Join(err, cleanUp)
}

// reject gives up the copies of one record as bad, because of the one at index.
// If it returns an error, they are still the caller's.
func (r *run[T]) reject(copies []ack.Envelope[T], index int, cause error) error {
	e := copies[index]
	if _, stop := errors.AsType[stopError](cause); stop {
		return e.Blame(cause)
	}
	r.counters.badRecords.Add(1)
	bad := &BadRecord[T]{Item: e.Value, Origin: e.Origin(), Cause: cause}
	if r.onBad == nil {
		if err := e.Reject(bad); err != nil {
			return err
		}
	} else {
		defer e.Working()()
		r.handling.Lock()
		defer r.handling.Unlock()
		if err := reactive.Try(func() error { return r.onBad(r.ctx, bad) }); errors.Is(err, bad) {
			return e.Blame(err)
		} else if err != nil {
			return e.Blame(fmt.Errorf("%w; its handler failed too: %w", bad, err))
		}
	}
	ack.All(copies)
	return nil
}

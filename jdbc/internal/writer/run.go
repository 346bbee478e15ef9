package writer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/jdbc/internal/offsets"
	"github.com/sluice/sluice/jdbc/internal/schema"
	"github.com/sluice/sluice/jdbc/internal/session"
	"github.com/sluice/sluice/jdbc/internal/value"
	"github.com/sluice/sluice/reactive"
)

// A Job is what a run is to do.
type Job[T any] struct {
	Config   Config
	Target   *session.Target
	Bind     func(*schema.Table) (fill func(*value.Row, T) error, err error) // returns the row function for a description
	Counters *Counters
	Acks     bool // its items may have tickets

	// BadRecord returns the error that stands for a bad record, and the call of
	// its handler, which is nil if there is none.
	BadRecord func(e ack.Envelope[T], cause error) (handle func(context.Context) error, bad error)
}

// A Run is one subscription of a writer. Beside upstream's goroutine and those of the
// connections' writers, it has one that requests, and one that sees it to its end.
type Run[T any] struct {
	Job[T]
	window

	// Discard takes the items that are not stored. Set it before Start.
	Discard reactive.Discard[ack.Envelope[T]]

	ctx     context.Context
	scope   *reactive.Scope
	pool    session.Pool
	offsets *offsets.Store // nil unless exactly once
	writers []*connWriter[T]
	turns   turns

	intake[T]
	router[T]
	handling sync.Mutex // held while a bad record is handled
	started  atomic.Bool
	ended    signal                // upstream has ended
	givenUp  atomic.Pointer[error] // the result, if there is no other
	closed   atomic.Bool           // no more rows are accepted; set under mu

	// Under mu. A writer's error concerns an earlier item than the intake's, and
	// that an earlier one than upstream's.
	writerErr, intakeErr, upstreamErr error
}

// New prepares a run, and with exactly once its offset table.
func New[T any](ctx context.Context, job Job[T]) (*Run[T], error) {
	r := &Run[T]{Job: job, pool: job.Target.Pool, scope: new(reactive.Scope), ended: make(signal, 1)}
	c := &r.Config
	r.pool.Silence = c.Silence
	if c.ExactlyOnce { // which must not be refused by an old description
		described := r.Target.Latest()
		err := r.retrier().Do(ctx, func() error {
			return r.pool.Use(ctx, func(s *session.Session) error { return s.Check(described, false) })
		})
		if errors.Is(err, session.ErrStale) {
			err = r.refresh(ctx, described)
		}
		if err != nil {
			return nil, err
		}
	}
	table := r.Target.Latest()
	c.fit(r.pool.Dialect, table)
	converter, err := r.newConverter(table)
	if err != nil {
		return nil, err
	}
	r.converter.Store(converter)
	if c.ExactlyOnce {
		if r.offsets, err = offsets.Open(ctx, r.pool, table, c.OffsetTable, r.retrier()); err != nil {
			return nil, err
		}
		ctx = ack.WithStore(ctx, r.offsets)
		r.order = ack.NewOrder[T]()
	}
	r.maxRows = int(min(int64(c.heldBatches())*int64(c.BatchRows), math.MaxInt32/2))
	r.maxBytes = int(min(2*int64(c.Writers)*int64(c.BatchBytes), math.MaxInt32/2))
	r.changed = make(signal, 1)
	for range c.Writers {
		r.writers = append(r.writers, &connWriter[T]{run: r, wake: make(signal, 1), patience: 1})
	}
	if r.Acks {
		ctx = ack.WithDestination(ack.Promise(ctx), r.identify)
	}
	r.ctx = reactive.WithScope(ctx, r.scope)
	return r, nil
}

// Context returns the context to subscribe with.
func (r *Run[T]) Context() context.Context { return r.ctx }

func (r *Run[T]) identify(ctx context.Context) (d ack.Destination, err error) {
	err = r.retrier().Do(ctx, func() (err error) {
		d, err = offsets.Identify(ctx, r.pool, r.Target.Latest(), r.Config.Database)
		return err
	})
	return d, err
}

func (r *Run[T]) retrier() session.Retrier {
	return session.Retrier{Limit: r.Config.RetryFor, Notify: func(err error, wait time.Duration) {
		r.Counters.Retries.Add(1)
		r.Counters.lastError.Store(&err)
		if r.Config.OnRetry != nil {
			r.Config.OnRetry(err, wait)
		} else {
			session.LogRetry(r.Config.Logger())(err, wait)
		}
	}}
}

// Start begins to request and to write.
func (r *Run[T]) Start(subscription reactive.Subscription) {
	if r.started.Swap(true) {
		subscription.Cancel()
		return
	}
	r.Counters.windows.Store(&r.window, nil)
	written := make(chan struct{})
	var writing atomic.Int64
	writing.Store(int64(len(r.writers)))
	for _, w := range r.writers {
		r.scope.Go(func() {
			w.work()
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
		r.Counters.windows.Delete(&r.window)
	})
}

// request has a goroutine of its own, because a synchronous source emits inside
// Request, and the next batch must fill while a writer writes.
func (r *Run[T]) request(subscription reactive.Subscription) {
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

// supervise closes the intake when nothing more can come, and waits for the writers.
func (r *Run[T]) supervise(written <-chan struct{}) {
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

// End has the run store what it holds, and then end with err.
func (r *Run[T]) End(err error) {
	r.mu.Lock()
	if r.upstreamErr == nil {
		r.upstreamErr = err
	}
	r.mu.Unlock()
	r.ended.notify()
}

// close stops accepting rows, and keeps err in slot if it is the first there.
// The writers go on to write what they hold.
func (r *Run[T]) close(slot *error, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if *slot == nil {
		*slot = err
	}
	r.closed.Store(true)
	r.changed.notify()
	for _, w := range r.writers {
		w.wake.notify()
	}
}

// StuckOn tells of a batch that the database is slow to take.
func (r *Run[T]) StuckOn() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var longest time.Duration
	for _, w := range r.writers {
		if !w.writingSince.IsZero() {
			longest = max(longest, time.Since(w.writingSince))
		}
	}
	if longest < time.Second {
		return ""
	}
	why := fmt.Sprintf("a batch for table %s has waited %d s for the database, with %d rows held", r.Target.Latest().Label, int(longest.Seconds()), r.rows)
	if err := r.Counters.lastError.Load(); err != nil {
		why += "; retrying after: " + (*err).Error()
	}
	return why
}

// ReasonOf says why a run that has stopped gives up its items.
func ReasonOf(ctx context.Context) reactive.Reason {
	if ctx.Err() != nil {
		return reactive.Cancelled
	}
	return reactive.Failed
}

// Wait returns the result once all of the run has ended.
func (r *Run[T]) Wait() error {
	cleanUp := r.scope.Wait()
	r.mu.Lock()
	err := r.writerErr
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

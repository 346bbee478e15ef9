package scheduler_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/scheduler"
)

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got the error %v, want %v", got, want)
	}
}

// fill submits n tasks of a second each.
func fill(t *testing.T, pool *scheduler.WorkerPool, n int, ran *journal) {
	t.Helper()
	for i := range n {
		wantError(t, pool.Submit(t.Context(), func() { time.Sleep(time.Second); ran.add(i) }), nil)
	}
}

func TestFullPool(t *testing.T) {
	for name, c := range map[string]struct {
		policy   scheduler.Policy
		queue    int
		err      error
		returns  time.Duration
		rejected int64
		ran      []string
	}{
		"reject, hand-off": {scheduler.Reject, 0, scheduler.ErrRejected, 0, 1, []string{"0"}},
		"reject":           {scheduler.Reject, 2, scheduler.ErrRejected, 0, 1, []string{"0", "1", "2"}},
		"wait, hand-off":   {scheduler.Wait, 0, nil, time.Second, 0, []string{"0", "extra"}},
		"wait":             {scheduler.Wait, 2, nil, time.Second, 0, []string{"0", "1", "2", "extra"}},
		"caller runs":      {scheduler.CallerRuns, 2, nil, time.Millisecond, 0, []string{"extra", "0", "1", "2"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var ran journal
				pool, start := scheduler.NewWorkerPool(1, c.queue, c.policy), time.Now()
				fill(t, pool, 1+c.queue, &ran)
				if got := pool.Stats(); got != (scheduler.PoolStats{Running: 1, Queued: c.queue}) {
					t.Errorf("when full: %+v", got)
				}
				wantError(t, pool.Submit(t.Context(), func() { time.Sleep(time.Millisecond); ran.add("extra") }), c.err)
				if took := time.Since(start); took != c.returns {
					t.Errorf("Submit took %v, want %v", took, c.returns)
				}
				wantError(t, pool.Drain(t.Context()), nil)
				ran.want(t, c.ran...)
				if got := pool.Stats(); got != (scheduler.PoolStats{Rejected: c.rejected}) {
					t.Errorf("when drained: %+v", got)
				}
			})
		})
	}
}

func TestDrainFinishesWhatWasAccepted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ran journal
		pool := scheduler.NewWorkerPool(1, 1, scheduler.Wait)
		fill(t, pool, 2, &ran)
		go func() { wantError(t, pool.Submit(t.Context(), func() { ran.add("waiting") }), scheduler.ErrDraining) }()
		synctest.Wait()
		short, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		wantError(t, pool.Drain(short), context.DeadlineExceeded)
		wantError(t, pool.Submit(t.Context(), func() { ran.add("late") }), scheduler.ErrDraining)
		wantError(t, pool.Drain(t.Context()), nil)
		ran.want(t, "0", "1")
	})
}

func TestCancelledTaskNeverRuns(t *testing.T) {
	for queue := range 2 { // waiting for room, and queued
		synctest.Test(t, func(t *testing.T) {
			var ran journal
			pool := scheduler.NewWorkerPool(1, queue, scheduler.Wait)
			fill(t, pool, 1, &ran)
			short, cancel := context.WithTimeout(t.Context(), time.Millisecond)
			defer cancel()
			wantError(t, pool.Do(short, func() error { ran.add("cancelled"); return nil }), context.DeadlineExceeded)
			ran.want(t)
			wantError(t, pool.Drain(t.Context()), nil)
			ran.want(t, "0")
		})
	}
}

func TestOneTaskAfterAnotherAlwaysFindsRoom(t *testing.T) {
	pool := scheduler.NewWorkerPool(1, 0, scheduler.Reject)
	for range 2000 {
		wantError(t, pool.Do(t.Context(), func() error { return nil }), nil)
	}
}

func TestPanicsInAPool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log journal
		pool := scheduler.NewWorkerPool(1, 0, scheduler.Wait, log.logger())
		wantError(t, pool.Submit(t.Context(), func() { panic("submitted") }), nil)
		err := pool.Do(t.Context(), func() error { panic("awaited") })
		if panicked, ok := errors.AsType[*reactive.PanicError](err); !ok || panicked.Value != "awaited" {
			t.Errorf("got %v", err)
		}
		log.wantOne(t, "submitted")
	})
}

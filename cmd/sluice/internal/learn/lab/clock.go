package lab

import (
	"context"
	"sync"
	"time"
)

// A clock is a lesson's time, and the gate that its events pass. While it is
// paused, sleeps stand still and each goroutine stops at its next event.
type clock struct {
	mu      sync.Mutex
	elapsed time.Duration // up to started
	started time.Time     // zero while time stands still
	changed chan struct{} // closed when time starts or stops
	paused  bool
	steps   int      // events that may still pass while paused
	waiting []func() // events at the gate, oldest first
}

// maxSteps bounds the steps that are saved up while nothing happens.
const maxSteps = 16

func newClock() *clock { return &clock{started: time.Now(), changed: make(chan struct{})} }

func (c *clock) read() (now time.Duration, running bool, changed <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.started.IsZero() {
		return c.elapsed, false, c.changed
	}
	return c.elapsed + time.Since(c.started), true, c.changed
}

func (c *clock) now() time.Duration {
	now, _, _ := c.read()
	return now
}

func (c *clock) sleep(ctx context.Context, d time.Duration) error {
	for until := c.now() + d; ctx.Err() == nil; {
		now, running, changed := c.read()
		if now >= until {
			break
		}
		var due <-chan time.Time
		if running {
			due = time.After(until - now)
		}
		select {
		case <-due:
		case <-changed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// pass calls happen in its turn, and returns then or when ctx ends.
func (c *clock) pass(ctx context.Context, happen func()) {
	passed := make(chan struct{})
	c.change(func() { c.waiting = append(c.waiting, func() { happen(); close(passed) }) })
	select {
	case <-passed:
	case <-ctx.Done():
	}
}

func (c *clock) pause(paused bool) { c.change(func() { c.paused, c.steps = paused, 0 }) }

// step lets one event pass. If none is waiting, time runs until the next.
func (c *clock) step() { c.change(func() { c.paused, c.steps = true, min(c.steps+1, maxSteps) }) }

func (c *clock) isPaused() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.paused
}

func (c *clock) change(edit func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	edit()
	open := func() bool { return !c.paused || c.steps > 0 }
	for ; len(c.waiting) > 0 && open(); c.waiting = c.waiting[1:] {
		c.steps = max(0, c.steps-1)
		c.waiting[0]()
	}
	switch running := !c.started.IsZero(); {
	case running == open():
		return
	case running:
		c.elapsed, c.started = c.elapsed+time.Since(c.started), time.Time{}
	default:
		c.started = time.Now()
	}
	close(c.changed)
	c.changed = make(chan struct{})
}

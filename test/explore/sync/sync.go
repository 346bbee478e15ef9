// Package sync stands in for sync while interleavings are explored.
package sync

import (
	"sync"

	"github.com/sluice/sluice/cmd/sluice/test/explore"
)

// Mutex is [sync.Mutex].
type Mutex struct{ locked bool }

// Lock lets other threads run until the mutex is free.
func (m *Mutex) Lock() {
	explore.Step(m, true, func() bool { return !m.locked })
	m.locked = true
}

// Unlock frees the mutex.
func (m *Mutex) Unlock() {
	explore.Step(m, true, nil)
	if !m.locked {
		panic("unlock of unlocked mutex")
	}
	m.locked = false
}

// Cond is [sync.Cond].
type Cond struct {
	L              sync.Locker
	tickets, woken int
}

// Wait lets other threads run until one wakes it.
func (c *Cond) Wait() {
	explore.Step(c, true, nil)
	c.tickets++
	ticket := c.tickets
	c.L.Unlock()
	explore.Step(c, true, func() bool { return c.woken >= ticket })
	c.L.Lock()
}

// Signal wakes the thread that has waited longest.
func (c *Cond) Signal() {
	explore.Step(c, true, nil)
	c.woken = min(c.woken+1, c.tickets)
}

// Broadcast wakes all waiting threads.
func (c *Cond) Broadcast() {
	explore.Step(c, true, nil)
	c.woken = c.tickets
}

// Once is [sync.Once].
type Once struct {
	mu   Mutex
	done bool
}

// Do calls fn, unless an earlier Do has.
func (o *Once) Do(fn func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.done {
		o.done = true
		fn()
	}
}

// WaitGroup is [sync.WaitGroup].
type WaitGroup struct{ count int }

// Add changes the count.
func (g *WaitGroup) Add(n int) {
	explore.Step(g, true, nil)
	g.count += n
}

// Done lowers the count.
func (g *WaitGroup) Done() { g.Add(-1) }

// Go counts fn while it runs as a new thread.
func (g *WaitGroup) Go(fn func()) {
	g.Add(1)
	explore.Go(func() {
		defer g.Done()
		fn()
	})
}

// Wait lets other threads run until the count is zero.
func (g *WaitGroup) Wait() { explore.Step(g, false, func() bool { return g.count == 0 }) }

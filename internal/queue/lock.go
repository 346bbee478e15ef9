package queue

import (
	"sync"
	"sync/atomic"
	"time"
)

// Lock is a mutex for a queue's few instructions. Moving it to another core costs
// as much as ten pushes, and a [sync.Mutex] that has waiters slows its holder as
// much again. So a goroutine that finds a Lock taken keeps away for a while, and
// for longer while that keeps happening, which lets the holder push a whole run.
type Lock struct {
	state atomic.Int32
	pause atomic.Int32 // how long the last loser kept away, in turns of a loop
	busy  atomic.Int64 // a collision before this time, in nanoseconds, is a repeat

	parking sync.Mutex
	freed   sync.Cond
}

const (
	free = iota
	taken
	awaited // taken, and someone may be parked
)

const (
	minPause, maxPause = 1 << 8, 1 << 15 // about 0.1 and 10 µs
	triesBeforeParking = 6
	repeatWithin       = time.Microsecond
)

// Lock waits until the caller has the lock.
func (l *Lock) Lock() {
	if !l.state.CompareAndSwap(free, taken) {
		l.contend()
	}
}

// Unlock frees the lock.
func (l *Lock) Unlock() {
	if l.state.Add(-taken) != free {
		l.unpark()
	}
}

func (l *Lock) contend() {
	pause := l.pause.Load()
	if time.Now().UnixNano() > l.busy.Load() {
		pause /= 8
	}
	for range triesBeforeParking {
		pause = min(max(2*pause, minPause), maxPause)
		for range pause { // nothing: touching the lock would slow its holder
		}
		l.pause.Store(pause)
		l.busy.Store(time.Now().Add(repeatWithin).UnixNano())
		if l.state.CompareAndSwap(free, taken) {
			return
		}
	}
	l.parking.Lock()
	defer l.parking.Unlock()
	if l.freed.L == nil {
		l.freed.L = &l.parking
	}
	for l.state.Swap(awaited) != free {
		l.freed.Wait()
	}
}

//go:noinline
func (l *Lock) unpark() {
	l.state.Store(free)
	l.parking.Lock()
	defer l.parking.Unlock()
	l.freed.Signal()
}

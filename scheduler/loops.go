package scheduler

import (
	"cmp"
	"hash/maphash"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/check"
)

const defaultPatience = 2 * time.Second

// Loops is a group of event loops. Each runs one task at a time, in order, so
// state that only one loop touches needs no lock.
type Loops struct {
	loops []*pool
	seed  maphash.Seed
	turn  atomic.Uint64
}

// EventLoops returns a group of n loops. A task that holds its loop for two
// seconds is logged while it still does.
func EventLoops(n int, options ...Option) *Loops {
	check.Positive("EventLoops", "n", n)
	group := &Loops{seed: maphash.MakeSeed()}
	for i := range n {
		loop := newPool("loop", 1, options)
		only := loop.takeSlot()
		only.name = loop.name + "-" + strconv.Itoa(i+1)
		loop.free = append(loop.free, only)
		loop.watch = &watchdog{slot: only, patience: cmp.Or(loop.patience, defaultPatience)}
		group.loops = append(group.loops, loop)
	}
	return group
}

// WarnAfter sets how long a task may hold one of [EventLoops] before it is
// logged. Other schedulers are meant for long tasks, and log none.
func WarnAfter(d time.Duration) Option {
	check.Positive("WarnAfter", "d", d)
	return func(p *pool) { p.patience = d }
}

// For returns the loop of key, which is the same for as long as the group lives.
// A connection's pointer is a good key.
func (g *Loops) For[K comparable](key K) Scheduler {
	return g.loops[maphash.Comparable(g.seed, key)%uint64(len(g.loops))]
}

// Next returns each loop in turn. Keep the result to pin work to it.
func (g *Loops) Next() Scheduler { return g.loops[(g.turn.Add(1)-1)%uint64(len(g.loops))] }

// A watchdog logs a task that holds its loop too long. Its timer is set only
// while a task runs. A nil watchdog does nothing.
type watchdog struct {
	slot     *slot
	patience time.Duration
	timer    *time.Timer
}

func (w *watchdog) start() {
	switch {
	case w == nil:
	case w.timer == nil:
		w.timer = time.AfterFunc(w.patience, w.bark)
	default:
		w.timer.Reset(w.patience)
	}
}

func (w *watchdog) stop() (wasSet bool) { return w != nil && w.timer.Stop() }

// extend gives the running task its full time again.
func (w *watchdog) extend() {
	if w.stop() {
		w.start()
	}
}

func (w *watchdog) bark() {
	loop := w.slot.pool
	loop.log().Warn("sluice: a task is blocking its event loop",
		"loop", w.slot.name, "for", w.patience, "waiting", loop.waiting.Load())
}

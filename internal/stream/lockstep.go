package stream

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Lockstep is the part of a stage such as Zip, which stops reading all its inputs
// while one is empty. A stage that feeds several of them can then tell that from
// a slow subscriber.
type Lockstep struct {
	awaited  atomic.Pointer[Leg]
	watchers atomic.Pointer[[]*Pump]
	watching sync.Mutex
}

// A Leg is one input of a [Lockstep], or the input of a [Junction].
type Leg struct {
	Of       *Lockstep
	Junction *Junction
	Outer    *Leg // the leg that the stage itself is in, or nil
	Run      Run  // to attach the input to
}

// Leg returns a new input of the stage whose run this is.
func (l *Lockstep) Leg(run *Run) *Leg {
	leg := &Leg{Of: l, Outer: run.Leg, Run: *run}
	leg.Run.Leg = leg
	return leg
}

// Await says which input the stage waits for while it has demand; nil is none.
func (l *Lockstep) Await(leg *Leg) {
	if l.awaited.Load() == leg {
		return
	}
	l.awaited.Store(leg)
	if watchers := l.watchers.Load(); watchers != nil && leg != nil {
		for _, watcher := range *watchers {
			watcher.Wake()
		}
	}
}

// Awaited returns what Await was last given.
func (l *Lockstep) Awaited() *Leg { return l.awaited.Load() }

// Watch has p woken whenever the stage begins to wait.
func (l *Lockstep) Watch(p *Pump) {
	l.watching.Lock()
	defer l.watching.Unlock()
	watchers := []*Pump{p}
	if old := l.watchers.Load(); old != nil {
		if slices.Contains(*old, p) {
			return
		}
		watchers = append(watchers, *old...)
	}
	l.watchers.Store(&watchers)
}

// A Turn is one input of a stage that reads its inputs one after the other.
type Turn struct {
	of     *Pump
	number int64
	run    Run
}

// NewTurn returns the run to attach such an input to. Lower numbers are read first.
func NewTurn(of *Pump, number int64) *Run {
	turn := &Turn{of, number, *of.Run}
	turn.run.InTurn = turn
	return &turn.run
}

// Before reports whether one stage reads both, and t first.
func (t *Turn) Before(other *Turn) bool { return t.of == other.of && t.number < other.number }

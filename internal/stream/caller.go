package stream

import "sync/atomic"

// A Caller is a goroutine that will only wait for its run once Attach has
// returned, and so can do the work of a [Traits.Lone] source itself.
type Caller struct {
	work  func()
	state atomic.Uint32
}

const (
	callerFree = iota
	callerClaimed
	callerLoaded
	callerGone
)

// Go runs work on the run's caller if that is still free, and else on a new
// goroutine of the run's scope.
func (r *Run) Go(work func()) {
	if c := r.Caller; c != nil && c.state.CompareAndSwap(callerFree, callerClaimed) {
		c.work = work
		if c.state.CompareAndSwap(callerClaimed, callerLoaded) {
			return
		}
	}
	r.Scope.Go(work)
}

// Work does what was left for the caller, if anything. Call it after Attach.
func (c *Caller) Work() {
	if c.state.Swap(callerGone) == callerLoaded {
		c.work()
	}
}

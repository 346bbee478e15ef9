// Package drain is the WIP-counter drain loop: mutual exclusion in which nobody
// waits. A caller that finds the loop owned leaves a mark, and the owner goes
// round again on its behalf.
//
//	if loop.Enter() {
//		for work(); !loop.Leave(); work() {
//		}
//	}
package drain

import "sync/atomic"

// Loop is the counter: 0 is free, 1 is owned, more is owned with work missed.
type Loop struct{ wip atomic.Int64 }

// Enter reports whether the caller now owns the loop. If not, the owner will
// see all that the caller wrote before the call.
func (l *Loop) Enter() bool {
	// One mark is as good as many, and a load is far cheaper than an add.
	return l.wip.Load() <= 1 && l.wip.Add(1) == 1
}

// TryEnter takes the loop if it is free, and leaves no mark if it is not.
func (l *Loop) TryEnter() bool {
	return l.wip.Load() == 0 && l.wip.CompareAndSwap(0, 1)
}

// Leave frees the loop, or reports false if work was missed. The caller then
// still owns the loop, and must look at the shared state again.
func (l *Loop) Leave() bool {
	if l.wip.Load() == 1 && l.wip.CompareAndSwap(1, 0) {
		return true
	}
	l.wip.Store(1)
	return false
}

// WIP returns the counter.
func (l *Loop) WIP() int64 { return l.wip.Load() }

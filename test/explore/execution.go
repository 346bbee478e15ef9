// Package explore runs concurrent code under every interleaving of its atomic
// operations and locks, or under interleavings drawn from a seed.
//
// The code under test is the real code. Its test rebuilds it with the imports of
// sync and sync/atomic pointed at the packages of the same names here, which
// call [Step] before each operation, and with [Go] for each go statement. So the
// product's build has no trace of it. Channels and timers are not explored.
//
// Go's atomics are sequentially consistent, so these interleavings are all that
// code without data races can do. Data races are the race detector's to find.
package explore

import (
	"errors"
	"fmt"
	"iter"
	"runtime/debug"
	"slices"
)

// A Case sets up one execution: it starts threads with [Go], and returns the
// check to make when all have ended. It must do the same on each call.
type Case func() (check func() error)

// maxSteps turns a livelock into a failure.
const maxSteps = 20_000

// An operation is what a thread will do next.
type operation struct {
	on     any // the address, or nil if it conflicts with every operation
	writes bool
	ready  func() bool // nil if it never blocks
}

func (a operation) commutes(b operation) bool {
	return a.on != nil && b.on != nil && (a.on != b.on || !a.writes && !b.writes)
}

type thread struct {
	resume  func() (operation, bool)
	yield   func(operation) bool
	pending operation
	done    bool
}

func (t *thread) canRun() bool { return !t.done && (t.pending.ready == nil || t.pending.ready()) }

// An execution is one run of a case. Its threads are coroutines, so only one
// runs at a time.
type execution struct {
	threads  []*thread
	running  *thread
	schedule []int
	panicked error
}

// current is global since an atomic variable has no other way to find it.
var current *execution

// Go starts a thread of the current execution.
func Go(fn func()) {
	x, t := current, new(thread)
	t.resume, _ = iter.Pull(func(yield func(operation) bool) {
		t.yield = yield
		defer func() {
			if value := recover(); value != nil {
				x.panicked = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
			}
		}()
		fn()
	})
	x.threads = append(x.threads, t)
}

// Step lets other threads run before an operation on an address, and until
// ready, if there is one, holds. Outside a thread it returns at once.
func Step(on any, writes bool, ready func() bool) {
	if current != nil && current.running != nil {
		current.running.yield(operation{on, writes, ready})
	}
}

// Settle waits until every other thread has ended or is blocked, which is where
// a lost wake-up shows. One thread at a time may call it.
func Settle() {
	x, self := current, current.running
	Step(nil, true, func() bool {
		return !slices.ContainsFunc(x.threads, func(t *thread) bool { return t != self && t.canRun() })
	})
}

// execute runs c once. At each step, choose picks one of the threads that can run.
func execute(c Case, choose func(x *execution, enabled []int) int) error {
	x := new(execution)
	current = x
	defer func() { current = nil }()
	err := x.run(c(), choose)
	if err != nil {
		return fmt.Errorf("%w\nthreads ran in the order %v", err, x.schedule)
	}
	return nil
}

func (x *execution) run(check func() error, choose func(*execution, []int) int) error {
	for _, t := range x.threads {
		x.advance(t) // to its first operation
	}
	var enabled []int
	for len(x.schedule) < maxSteps && x.panicked == nil {
		enabled = enabled[:0]
		blocked := false
		for id, t := range x.threads {
			if t.canRun() {
				enabled = append(enabled, id)
			} else if !t.done {
				blocked = true
			}
		}
		switch {
		case len(enabled) > 0:
			id := choose(x, enabled)
			x.schedule = append(x.schedule, id)
			x.advance(x.threads[id])
		case blocked:
			return errors.New("deadlock")
		default:
			return check()
		}
	}
	if x.panicked != nil {
		return x.panicked
	}
	return errors.New("livelock")
}

func (x *execution) advance(t *thread) {
	x.running = t
	pending, more := t.resume()
	x.running, t.pending, t.done = nil, pending, !more
}

package stream

import (
	"context"
	"sync/atomic"
)

// A CallFunc is a blocking call with at most one result. It ends any context
// that it gives to user code before it returns.
type CallFunc[T any] = func(context.Context) (value T, found bool, err error)

// Call returns a [Blocking] source of fn's result.
func Call[T any](fn CallFunc[T]) Source[T] {
	s := Blocking("Call", func(p *Producer[T]) error {
		value, found, err := fn(p.Ctx)
		if found && err == nil {
			p.Emit(value)
		}
		return err
	})
	c := &call[T]{s.node.stage, fn}
	s.node.stage, s.Traits.Lone = c, true
	return s
}

type call[T any] struct {
	Stage[T]
	fn CallFunc[T]
}

// CallOf returns the function of a source that [Call] made, and else nil.
func CallOf[T any](s Source[T]) CallFunc[T] {
	if c, ok := StageOf(&s).(*call[T]); ok {
		return c.fn
	}
	return nil
}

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

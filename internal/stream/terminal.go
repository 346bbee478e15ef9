package stream

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/sluice/sluice/reactive"
)

// Terminal is the end of a pipeline. It ties the subscription to the run's
// context, and is counted in the scope until its end.
type Terminal struct {
	Upstream
	Run Run

	failure atomic.Pointer[error]
	unwatch func() bool
}

// Open prepares the terminal. An observer sees it as a stage of this name.
func (t *Terminal) Open(ctx context.Context, scope *reactive.Scope, name string) {
	t.Run.init(ctx, scope)
	if t.Run.Observer != nil {
		t.Run.Probe = t.Run.Observer.Stage(name)
		t.Run.Observer = t.Run.Probe
	}
	scope.Enter()
	switch {
	case ctx.Done() == nil:
	case ctx.Err() != nil:
		t.Cancel()
	default:
		scope.Enter()
		t.unwatch = context.AfterFunc(ctx, func() {
			defer scope.Leave()
			t.Cancel()
		})
	}
}

// Watching reports whether the context can end. The AfterFunc acts on another
// goroutine, a little late, so such a terminal also checks before each item.
func (t *Terminal) Watching() bool { return t.unwatch != nil }

// Fail cancels the run, and makes err its result.
func (t *Terminal) Fail(err error) {
	failure := err // only a failing run pays for the allocation
	t.failure.CompareAndSwap(nil, &failure)
	t.Cancel()
}

// Result returns the run's result, given upstream's end. It is [ErrCancelled]
// only if the subscriber itself cancelled.
func (t *Terminal) Result(end error) error {
	if failure := t.failure.Load(); failure != nil {
		return *failure
	}
	return ResultUnder(t.Run.Ctx, end)
}

// ResultUnder returns the result of a run of ctx that had this end.
func ResultUnder(ctx context.Context, end error) error {
	cause := ctx.Err()
	switch {
	case cause == nil || errors.Is(end, cause):
		return end
	case IsFailure(end):
		return errors.Join(end, cause)
	}
	return cause
}

// Close is the last thing that the terminal's OnEnd does.
func (t *Terminal) Close(result error) {
	if t.unwatch != nil && t.unwatch() {
		t.Run.Scope.Leave()
	}
	if t.Run.Probe != nil {
		t.Run.Probe.Ended(Public(result))
	}
	t.Run.Scope.Leave()
}

// Join adds clean-up errors to a result, and leaves a lone error unwrapped.
func Join(result, cleanup error) error {
	if cleanup == nil {
		return result
	}
	return errors.Join(result, cleanup)
}

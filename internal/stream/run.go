package stream

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/sluice/sluice/reactive"
)

// ErrCancelled is the end of a subscription that was cancelled. It is not a
// failure: stages that handle errors pass it on, and users never see it.
var ErrCancelled = errors.New("sluice: cancelled")

// IsCancelled reports whether a subscription ended because it was cancelled.
func IsCancelled(end error) bool { return end == ErrCancelled } //nolint:errorlint // never wrapped

// IsFailure reports whether end is neither completion nor cancellation.
func IsFailure(end error) bool { return end != nil && !IsCancelled(end) }

// ReasonFor returns why the items still held at this end are discarded.
func ReasonFor(end error) reactive.Reason {
	if IsFailure(end) {
		return reactive.Failed
	}
	return reactive.Cancelled
}

// Run is what a stage inherits from downstream. To change it for the stages
// upstream, attach them to a copy.
type Run struct {
	Ctx      context.Context
	Scope    *reactive.Scope
	Hook     *reactive.Hook
	Observer reactive.Observer
	Probe    reactive.Probe // of this stage; nil without an Observer
	Seat     *Seat          // nil unless a stage asks which worker runs it
	Caller   *Caller        // nil unless the run's caller can do a source's work
	// InTurn is the nearest input downstream of a stage that subscribes to many and
	// reads them one after the other, so that a lack of demand may be for good.
	InTurn *Turn
	// Leg is the nearest input downstream of a stage that reads several in lockstep.
	Leg *Leg
	// Claim is that of the nearest stage downstream that reads groups or windows.
	Claim *Claim
	// Enclosed is set if a stage on the way there, such as Using, ends only when all work
	// upstream has. A group that nobody reads would then keep both waiting for ever.
	Enclosed bool
	// InBody is true while a Sync pipeline runs the body of the caller's range
	// loop, whose panic is the caller's own.
	InBody *bool
}

// A Seat names the scheduler worker that is running a stretch of stages.
type Seat struct {
	// Publishing is set by the nearest PublishOn upstream. Subscribing is set by
	// a SubscribeOn while its worker makes a request, and counts otherwise.
	Publishing, Subscribing atomic.Pointer[string]
	// Wanted is set by the stage that reads the seat.
	Wanted atomic.Bool
}

// Worker returns the worker's name, or "" outside any scheduler.
func (s *Seat) Worker() string {
	for _, name := range [...]*string{s.Publishing.Load(), s.Subscribing.Load()} {
		if name != nil {
			return *name
		}
	}
	return ""
}

// NewRun returns the run that ctx describes, counted in scope.
func NewRun(ctx context.Context, scope *reactive.Scope) (run Run) {
	run.init(ctx, scope)
	return run
}

func (r *Run) init(ctx context.Context, scope *reactive.Scope) {
	r.Ctx, r.Scope, r.Hook, r.Observer = ctx, scope, reactive.HookOf(ctx), reactive.ObserverOf(ctx)
}

// Context returns [Run.Values] for user code, which the stage cancels when it ends.
func (r *Run) Context() (context.Context, context.CancelFunc) { return context.WithCancel(r.Values()) }

// Values returns a context that carries the run's scope, hook and observer.
func (r *Run) Values() context.Context {
	ctx := reactive.WithScope(r.Ctx, r.Scope)
	if r.Hook != nil {
		ctx = reactive.WithHook(ctx, r.Hook)
	}
	if r.Observer != nil {
		ctx = reactive.WithObserver(ctx, r.Observer)
	}
	return ctx
}

// End turns an error into a stage's end. User code can see the run's context
// end before the cancellation arrives, and what it returns then is no failure.
func (r *Run) End(err error) error {
	if err != nil {
		if cause := r.Ctx.Err(); cause != nil && errors.Is(err, cause) {
			return ErrCancelled
		}
	}
	return err
}

// attempt calls work, which may run user code, and returns its panic. If the stack
// must go on unwinding, as for Goexit, it calls last with the stage's end instead.
func (r *Run) attempt(work func(), last func(end error)) (panicked error) {
	returned := false
	defer func() {
		if returned {
			return
		}
		if r.InBody != nil && *r.InBody {
			last(ErrCancelled)
		} else if value := recover(); value != nil {
			panicked = reactive.Recovered(value)
		} else {
			last(ErrGoexit)
		}
	}()
	work()
	returned = true
	return nil
}

// Late reports an error of user code that came after its stage had ended,
// unless it only says that the stage's context was cancelled.
func (r *Run) Late(err error) {
	if IsFailure(r.End(err)) && !errors.Is(err, context.Canceled) {
		r.Scope.Report(err)
	}
}

// LatePanic reports the error of an abandoned call only if it is a panic. A
// call that is cancelled may fail in any way, and that is no news.
func (r *Run) LatePanic(err error) {
	if panicked, ok := errors.AsType[*reactive.PanicError](err); ok {
		r.Scope.Report(panicked)
	}
}

// Gauge shows the stage's queue to the observer. Call it only if r.Probe is set,
// so that an unwatched run does not build the function.
func (r *Run) Gauge(depth func() int, capacity int) { r.Probe.Queue(depth, capacity) }

// DiscardOf returns how this stage discards a T.
func DiscardOf[T any](run *Run) reactive.Discard[T] {
	discard := reactive.NewDiscard[T](run.Hook, run.Scope)
	if run.Probe == nil {
		return discard
	}
	return func(item T, reason reactive.Reason) {
		run.Probe.Discarded(reason)
		discard.Item(item, reason)
	}
}

// Guard returns fn such that an item on which it panics is discarded as failed.
// Where nobody would notice the discard, it returns fn itself.
func Guard[T, R any](discard reactive.Discard[T], fn func(T) R) func(T) R {
	if discard == nil {
		return fn
	}
	return guard(discard, fn)
}

//go:noinline
func guard[T, R any](discard reactive.Discard[T], fn func(T) R) func(T) R {
	return func(item T) R {
		returned := false
		defer func() {
			if !returned {
				discard(item, reactive.Failed)
			}
		}()
		result := fn(item)
		returned = true
		return result
	}
}

package reactive

import "context"

// An Observer watches the runs of a context. Without one, watching costs nothing.
type Observer interface {
	// Stage is called when a stage is subscribed to, from the end of the
	// pipeline towards its sources. The Probe it returns is that stage's, and
	// is itself the Observer of the stages that feed it.
	Stage(name string) Probe
}

// A Probe receives the events of one stage, from any goroutine.
type Probe interface {
	Observer
	// Requested reports demand that the stage received from downstream.
	Requested(n int64)
	// Emitted reports an item that the stage hands downstream. The function
	// returns the item, and is valid only during the call. Delivered follows
	// when downstream has returned.
	Emitted(item func() any)
	// Delivered reports that downstream has dealt with the item last emitted.
	// If it did not use up demand, the item counts as requested again.
	Delivered(usedDemand bool)
	// Discarded reports an item that the stage dropped.
	Discarded(Reason)
	// Queue registers the stage's queue. Capacity is -1 where it has no bound.
	// The depth function is safe from any goroutine.
	Queue(depth func() int, capacity int)
	// Drain reports a step of the stage's drain loop, and its WIP counter.
	Drain(step DrainStep, wip int64)
	// Running reports the scheduler worker that now runs the stage.
	Running(worker string)
	// Ended reports the end of the stage: nil for completion, else the error,
	// which is context.Canceled when downstream cancelled.
	Ended(err error)
}

// A DrainStep is a change in who owns a drain loop.
type DrainStep uint8

// The steps of a drain loop.
const (
	DrainEntered  DrainStep = iota // a caller found the loop free and owns it
	DrainMissed                    // a caller found it owned, and left a mark
	DrainRepeated                  // the owner found a mark and goes round again
	DrainLeft                      // the owner found no mark and let go
)

type observerKey struct{}

// WithObserver returns a context whose runs report to observer.
func WithObserver(ctx context.Context, observer Observer) context.Context {
	return context.WithValue(ctx, observerKey{}, observer)
}

// ObserverOf returns the observer of ctx, or nil. In the context that a source
// is given, it is that source's [Probe].
func ObserverOf(ctx context.Context) Observer {
	observer, _ := ctx.Value(observerKey{}).(Observer)
	return observer
}

// A Describable is a [Probe] that takes a source's own account of itself.
type Describable interface {
	Describe(name string, waitingFor func() string)
}

// A Holdup is a [Subscriber] that works in the background, and so can be stuck
// while it still has demand.
type Holdup interface {
	// StuckOn says what has held it up for a second or more, or returns "".
	// An observer calls it from any goroutine.
	StuckOn() string
}

// Describe gives the source that ctx was passed to a name for its observer, and a
// function that says why the source emits nothing, or returns "". That function
// may be nil, and is called from any goroutine.
func Describe(ctx context.Context, name string, waitingFor func() string) {
	if probe, ok := ObserverOf(ctx).(Describable); ok {
		probe.Describe(name, waitingFor)
	}
}

package stream

import (
	"context"

	"github.com/sluice/sluice/reactive"
)

// tap puts a probe on the edge between a stage and its downstream. It is the
// one place where an observer enters a run.
func tap[T any](name string, run *Run, out Out[T], down Down) (*Run, Out[T], Down) {
	watched, control := watch(name, run, down)
	probe := watched.Probe
	var current, zero T
	next, item := out.Next(), func() any { return current }
	return watched, Func(func(emitted T) bool {
		current = emitted
		probe.Emitted(item)
		current = zero
		used := next(emitted)
		probe.Delivered(used)
		return used
	}), control
}

// watch is the part of tap that need not be compiled for every element type.
//
//go:noinline
func watch(name string, run *Run, down Down) (*Run, Down) {
	probe := run.Observer.Stage(name)
	watched := *run
	watched.Observer, watched.Probe = probe, probe
	return &watched, &tapped{Relay{Down: down}, probe}
}

type tapped struct {
	Relay
	probe reactive.Probe
}

func (t *tapped) OnSubscribe(up reactive.Subscription) { t.Interpose(up, t) }

func (t *tapped) Request(n int64) {
	t.probe.Requested(n)
	t.Up.Request(n)
}

func (t *tapped) OnEnd(end error) {
	t.probe.Ended(Public(end))
	t.Down.OnEnd(end)
}

// Public returns an end as users see it.
func Public(end error) error {
	if IsCancelled(end) {
		return context.Canceled
	}
	return end
}

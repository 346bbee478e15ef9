package stream

import (
	"context"

	"github.com/sluice/sluice/reactive"
)

// tap puts a probe on the edge between a stage and its downstream. It is the
// one place where an observer enters a run. It changes out.
//
//go:noinline
func tap[T any](name string, run *Run, out *Out[T], down Down) (*Run, Down) {
	watched, control := watch(name, run, down)
	t := &tapping[T]{out: *out}
	probe, item := watched.Probe, func() any { return t.current }
	*out = Out[T]{exit: func(emitted T) bool {
		t.current = emitted
		probe.Emitted(item)
		t.current = *new(T)
		used := t.out.Send(emitted)
		probe.Delivered(used)
		return used
	}}
	return watched, control
}

type tapping[T any] struct {
	out     Out[T]
	current T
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

package contract

import (
	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/scheduler"
)

// A downstream is a stage behind the row that changes no item, but relies on
// what the row says of itself, or takes its items in another way.
type downstream string

const (
	direct     downstream = ""
	refusing   downstream = "ConcatMap" // takes items without using demand
	asInner    downstream = "as an inner stream"
	subscribed downstream = "SubscribeOn"
	published  downstream = "PublishOn"
)

var downstreams = []downstream{direct, direct, direct, refusing, asInner, subscribed, published}

func behind[R any](p reactive.Publisher[R], d downstream) reactive.Publisher[R] {
	f := flux.From(p)
	switch d {
	case refusing:
		return f.ConcatMap(func(item R) flux.Flux[R] { return flux.Just(item) })
	case asInner:
		return flux.Just(struct{}{}).ConcatMap(func(struct{}) flux.Flux[R] { return f }, flux.Prefetch(2))
	case subscribed:
		return f.SubscribeOn(scheduler.Single())
	case published:
		return f.PublishOn(scheduler.Single(), flux.Prefetch(5))
	}
	return p
}

// A watcher is an Observer that keeps nothing.
type watcher struct{}

func (w watcher) Stage(string) reactive.Probe   { return w }
func (watcher) Requested(int64)                 {}
func (watcher) Emitted(item func() any)         { item() }
func (watcher) Delivered(bool)                  {}
func (watcher) Discarded(reactive.Reason)       {}
func (watcher) Queue(func() int, int)           {}
func (watcher) Drain(reactive.DrainStep, int64) {}
func (watcher) Running(string)                  {}
func (watcher) Ended(error)                     {}

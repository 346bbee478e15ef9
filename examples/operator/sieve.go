package operator

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/reactive"
)

// Sieve passes on the items that keep accepts. It reports how many it has
// dropped every minute, and once more at the end.
func Sieve[T any](source flux.Flux[T], keep func(T) bool, report func(dropped int64) error) flux.Flux[T] {
	return flux.From[T](sieve[T]{source, keep, report})
}

// sieve is the recipe, which all subscriptions share and none changes.
type sieve[T any] struct {
	source flux.Flux[T]
	keep   func(T) bool
	report func(int64) error
}

func (s sieve[T]) Subscribe(ctx context.Context, down reactive.Subscriber[T]) {
	live, stop := context.WithCancel(ctx)
	r := &run[T]{keep: s.keep, down: down, discard: reactive.DiscardOf[T](ctx), stop: stop}
	scope := reactive.ScopeOf(ctx)
	scope.Go(func() {
		for last := false; !last; {
			select {
			case <-time.After(time.Minute):
			case <-live.Done():
				last = true
			}
			scope.Report(reactive.Try(func() error { return s.report(r.dropped.Load()) }))
		}
	})
	s.source.Subscribe(ctx, r)
}

// run is one subscription: a Subscriber to its source, and a Subscription to down.
type run[T any] struct {
	keep    func(T) bool
	down    reactive.Subscriber[T]
	up      reactive.Subscription
	discard reactive.Discard[T]
	stop    context.CancelFunc
	dropped atomic.Int64
}

func (r *run[T]) OnSubscribe(up reactive.Subscription) { r.up = up; r.down.OnSubscribe(r) }

func (r *run[T]) OnNext(item T) {
	var kept bool
	switch err := reactive.Try(func() error { kept = r.keep(item); return nil }); {
	case err != nil:
		r.discard.Item(item, reactive.Failed)
		r.Cancel()
		r.down.OnError(err)
	case kept:
		r.down.OnNext(item)
	default:
		r.dropped.Add(1)
		r.discard.Item(item, reactive.Filtered)
		r.up.Request(1) // down is still owed an item
	}
}

func (r *run[T]) OnError(err error) { r.stop(); r.down.OnError(err) }
func (r *run[T]) OnComplete()       { r.stop(); r.down.OnComplete() }
func (r *run[T]) Request(n int64)   { r.up.Request(n) }
func (r *run[T]) Cancel()           { r.stop(); r.up.Cancel() }

package sink

import (
	"math"

	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// Apply puts strategy between src and its subscriber. flux.Flux.OnBackpressure
// documents it.
func Apply[T any](src stream.Source[T], strategy Strategy) stream.Source[T] {
	bounded := strategy.whenFull == wait && strategy.capacity != math.MaxInt
	if bounded && strategy.capacity == 0 {
		return src // its free room is the subscriber's demand
	}
	return stream.New("OnBackpressure", stream.Traits{Latest: strategy.latest}, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		b := &backpressure[T]{first: reactive.Unbounded}
		if bounded {
			b.first, out = int64(strategy.capacity), b.refilling(out)
		}
		b.outlet.onOverflow = b.up.Cancel
		b.outlet.init(run, strategy, out, down, b)
		src.Attach(run, stream.Func(func(item T) bool {
			b.outlet.offer(item)
			return true
		}), b)
	})
}

type backpressure[T any] struct {
	outlet outlet[T]
	out    stream.Out[T] // if it refills
	up     stream.Upstream
	first  int64 // the first request
	freed  int64 // room that is not yet requested again
}

// refilling requests the room that each item frees: in steps while items flow,
// and all of it with the last item that is wanted.
//
//go:noinline
func (b *backpressure[T]) refilling(out stream.Out[T]) stream.Out[T] {
	b.out = out
	return stream.Func(func(item T) bool {
		used := b.out.Sender()(item)
		if b.freed++; b.freed > b.first/4 || b.outlet.Demand() <= 1 {
			freed := b.freed
			b.freed = 0
			b.up.Request(freed)
		}
		return used
	})
}

func (b *backpressure[T]) OnSubscribe(up reactive.Subscription) {
	b.up.Set(up)
	b.outlet.Owe(&b.up, b.first)
	b.outlet.Start()
}

func (b *backpressure[T]) OnEnd(end error) {
	if !b.outlet.close(end) {
		b.outlet.Run.LatePanic(end)
	}
}

func (b *backpressure[T]) Drain() { b.outlet.drain() }

func (b *backpressure[T]) Halt() {
	b.outlet.halt()
	b.up.Cancel()
}

func (b *backpressure[T]) Release(reason reactive.Reason) { b.outlet.Release(reason) }

// halt lets go of the producers that wait, even while the subscriber is busy.
func (o *outlet[T]) halt() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closeLocked(stream.ErrCancelled)
}

package sink

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// ErrSubscribed is what a unicast sink gives a second subscriber.
var ErrSubscribed = errors.New("sluice: the unicast sink already has a subscriber")

// A Hot sink is a Publisher that its owner pushes items into, whether or not
// anyone has subscribed. Subscribers come and go, and the sink lives on. Its
// methods are safe from many goroutines.
//
// Its demand is that of its slowest subscriber, and its strategy says what
// happens to an item beyond that. For a strategy per subscriber, put
// OnBackpressure on each.
//
// When the context that it was made with ends, it discards what it holds and
// fails its subscribers. Its own discards go to that context's hook.
type Hot[T any] struct {
	outlet  outlet[T]
	fan     stream.Fan[T]
	source  stream.Source[T]
	unwatch func() bool
	credit  int64 // items until the subscribers' demand is looked at again
}

// NewMulticast returns a sink that gives each item to all who are subscribed at
// the time. With no subscriber there is no demand.
func NewMulticast[T any](ctx context.Context, strategy Strategy) *Hot[T] {
	return newHot[T](ctx, "Multicast", strategy, 0)
}

// NewUnicast is [NewMulticast] for one subscriber at a time. A second one gets
// [ErrSubscribed].
func NewUnicast[T any](ctx context.Context, strategy Strategy) *Hot[T] {
	h := newHot[T](ctx, "Unicast", strategy, 0)
	var taken atomic.Bool
	h.source = stream.New("Unicast", h.source.Traits, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		if taken.CompareAndSwap(false, true) {
			h.fan.Attach(run, out, stream.BeforeEnd(down, func() { taken.Store(false) }))
			return
		}
		refused := new(stream.Port[T])
		refused.Open(run, out, down, asleep{})
		refused.End(ErrSubscribed)
	})
	return h
}

type asleep struct{}

func (asleep) Wake() {}

// NewReplay is [NewMulticast] that first gives each subscriber the last n items,
// even after the end. A subscriber may fall n items behind before it holds up the
// others. With no subscriber it takes every item, and discards as overflow one that
// nobody saw. An item that must be acked fails it.
func NewReplay[T any](ctx context.Context, n int, strategy Strategy) *Hot[T] {
	check.Positive("NewReplay", "n", n)
	return newHot[T](ctx, "Replay", strategy, n)
}

func newHot[T any](ctx context.Context, name string, strategy Strategy, history int) *Hot[T] {
	h := new(Hot[T])
	body := (*hotBody[T])(h)
	run := &stream.Run{Ctx: ctx, Hook: reactive.HookOf(ctx)}
	h.outlet.onOverflow = func() {}
	h.outlet.init(run, strategy, stream.Func(body.send), body, body)
	h.fan.Init(&h.outlet.Pump, history)
	h.source = stream.New(name, stream.Traits{Latest: strategy.latest}, h.fan.Attach)
	h.unwatch = context.AfterFunc(ctx, h.outlet.Cancel)
	h.outlet.Start()
	return h
}

// Next offers an item. If every subscriber wants it and no other is ahead of it,
// they get it on the caller's goroutine; else the strategy applies. Next reports
// false once the sink has ended, and from then on discards.
func (h *Hot[T]) Next(item T) bool {
	if err := h.fan.Refusal(item); err != nil {
		h.outlet.close(err)
	}
	return h.outlet.offer(item)
}

// Complete ends the sink after the queued items.
func (h *Hot[T]) Complete() { h.outlet.close(nil) }

// Fail is [Hot.Complete] with an error.
func (h *Hot[T]) Fail(err error) {
	check.NotNil("Fail", "err", err != nil)
	h.outlet.close(err)
}

// Subscribers returns how many are subscribed now.
func (h *Hot[T]) Subscribers() int { return h.fan.Len() }

// Subscribe implements [reactive.Publisher].
func (h *Hot[T]) Subscribe(ctx context.Context, subscriber reactive.Subscriber[T]) {
	h.source.Subscribe(ctx, subscriber)
}

// Source is how flux.From joins the sink to a pipeline with no adapter between.
func (h *Hot[T]) Source() stream.Source[T] { return h.source }

// hotBody runs the subscribers in the outlet's own loop, and stands for them all
// as its one subscriber.
type hotBody[T any] Hot[T]

// plenty stands for unbounded demand, which the outlet would take as final.
const plenty = 1 << 61

func (h *hotBody[T]) grant(n int64) {
	h.credit, h.outlet.ample = min(n, plenty), n >= plenty
	h.outlet.Requested().Set(h.outlet.Used() + h.credit)
}

func (h *hotBody[T]) send(item T) bool {
	if !h.fan.Send(item) {
		h.grant(1) // this item, and no other until the next drain
	}
	if h.credit--; h.credit == 0 {
		h.outlet.Wake()
	}
	return true
}

func (h *hotBody[T]) Drain() {
	h.grant(h.fan.Serve())
	h.outlet.drain()
}

func (h *hotBody[T]) Halt() { h.outlet.halt() }

func (h *hotBody[T]) Release(reason reactive.Reason) {
	h.outlet.Release(reason)
	h.fan.Serve()
}

func (h *hotBody[T]) OnSubscribe(reactive.Subscription) {}

func (h *hotBody[T]) OnEnd(end error) {
	h.unwatch()
	h.fan.Close(end)
}

package stream

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/reactive"
)

// From returns a source that subscribes to any publisher. It passes demand on
// as it comes, and keeps the contract where the publisher does not.
func From[T any](name string, publisher reactive.Publisher[T]) Source[T] {
	return New(name, Traits{}, func(run *Run, out Out[T], down Down) {
		f := &foreign[T]{out: out, discard: DiscardOf[T](run)}
		f.Init(run, down, f)
		f.try(func() { publisher.Subscribe(run.Values(), f) })
		f.start() // in case the publisher has not called OnSubscribe
	})
}

type foreign[T any] struct {
	Pump
	up      Upstream
	out     Out[T]
	discard reactive.Discard[T]

	started, subscribed, ending atomic.Bool

	end   Ending
	early queue.MPSC[T] // items that arrived while the loop was owned
	asked int64         // downstream's demand that has been passed on
}

func (f *foreign[T]) start() {
	if f.started.CompareAndSwap(false, true) {
		f.Start()
	}
}

func (f *foreign[T]) try(call func()) {
	if err := reactive.Try(func() error { call(); return nil }); err != nil {
		f.Abort(err)
	}
}

func (f *foreign[T]) OnSubscribe(up reactive.Subscription) {
	if !f.subscribed.CompareAndSwap(false, true) {
		up.Cancel()
		return
	}
	f.up.Set(&guarded{Subscription: up, try: f.try})
	f.start()
	f.Wake()
}

func (f *foreign[T]) OnNext(item T) {
	if f.early.Len() > 0 || !f.TryOwn() {
		f.early.Push(item)
		f.Wake()
		return
	}
	defer f.Disown()
	f.emit(item)
}

func (f *foreign[T]) emit(item T) {
	switch {
	case f.Stopped():
		f.discard.Item(item, max(f.reason, reactive.Cancelled))
	case !f.Ready():
		f.discard.Item(item, reactive.Failed)
		f.Finish(fmt.Errorf("%w: the publisher sent more than was requested", reactive.ErrOverflow))
	case f.out.Sender()(item):
		f.Spend(true)
	case f.asked != reactive.Unbounded:
		f.Owe(&f.up, 1)
	}
}

func (f *foreign[T]) OnComplete() { f.onEnd(nil) }

func (f *foreign[T]) OnError(err error) {
	if err == nil {
		err = errors.New("sluice: the publisher signalled a nil error")
	}
	f.onEnd(err)
}

func (f *foreign[T]) onEnd(end error) {
	if f.ending.CompareAndSwap(false, true) {
		f.end.Set(end)
		f.Wake()
	}
}

func (f *foreign[T]) Drain() {
	ended, end := f.end.Get()
	for item, ok := f.early.Pop(); ok; item, ok = f.early.Pop() {
		f.emit(item)
	}
	if ended {
		f.Finish(end)
	} else if total := f.requested.Load(); total > f.asked && f.up.state.Load()&subscribed != 0 {
		n := total - f.asked
		if f.asked = total; total == reactive.Unbounded {
			n = total
		}
		f.Owe(&f.up, n)
	}
}

func (f *foreign[T]) Halt() {
	if !f.ending.Load() {
		f.up.Cancel()
	}
}

func (f *foreign[T]) Release(reason reactive.Reason) {
	for item, ok := f.early.Pop(); ok; item, ok = f.early.Pop() {
		f.discard.Item(item, reason)
	}
}

// guarded makes a publisher's subscription safe to call: requests never overlap
// or nest (rules 2.7 and 3.3), and a panic becomes the stream's error.
type guarded struct {
	reactive.Subscription
	try func(func())
	Requests
}

func (g *guarded) Request(n int64) {
	g.Forward(n, func(n int64) { g.try(func() { g.Subscription.Request(n) }) })
}

func (g *guarded) Cancel() { g.try(g.Subscription.Cancel) }

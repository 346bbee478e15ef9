package stream

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/reactive"
)

// Subscribe implements [reactive.Publisher].
func (s Source[T]) Subscribe(ctx context.Context, subscriber reactive.Subscriber[T]) {
	Subscribe(ctx, &s, subscriber)
}

// Subscribe subscribes, and returns where the error that the subscriber was
// given can be read, once the context's scope is idle.
//
//go:noinline
func Subscribe[T any](ctx context.Context, s *Source[T], subscriber reactive.Subscriber[T]) *error {
	e := openEdge(ctx, subscriber)
	attach(s, &e.Run, &Out[T]{exit: func(item T) bool {
		subscriber.OnNext(item)
		if e.Watching() && ctx.Err() != nil {
			e.Upstream.Cancel()
		}
		return true
	}}, e)
	return &e.result
}

// edge turns the inner protocol into Reactive Streams for a user's subscriber.
type edge struct {
	Terminal
	signals signals
	result  error
	left    atomic.Bool // the subscriber cancelled, and expects no more signals
}

// signals is the part of a Subscriber that does not depend on its item type.
type signals interface {
	OnSubscribe(reactive.Subscription)
	OnError(error)
	OnComplete()
}

func openEdge(ctx context.Context, subscriber signals) *edge {
	check.NotNil("Subscribe", "subscriber", subscriber != nil)
	e := &edge{signals: subscriber}
	name := "Subscribe"
	if named, ok := subscriber.(fmt.Stringer); ok && reactive.ObserverOf(ctx) != nil {
		name = named.String()
	}
	e.Open(ctx, reactive.ScopeOf(ctx), name)
	if probe, ok := e.Run.Probe.(reactive.Describable); ok {
		if holdup, ok := subscriber.(reactive.Holdup); ok {
			probe.Describe(name, holdup.StuckOn)
		}
	}
	return e
}

func (e *edge) OnSubscribe(up reactive.Subscription) {
	e.Set(up)
	if err := reactive.Try(func() error { e.signals.OnSubscribe(e); return nil }); err != nil {
		e.Fail(err)
	}
}

func (e *edge) Request(n int64) {
	switch {
	case e.Cancelled():
	case n <= 0:
		e.Fail(fmt.Errorf("%w: got %d", reactive.ErrInvalidRequest, n))
	default:
		e.Upstream.Request(n)
	}
}

func (e *edge) Cancel() {
	e.Run.Scope.Enter() // this goroutine may be left to discard what arrives after the end
	defer e.Run.Scope.Leave()
	e.left.Store(true)
	e.Upstream.Cancel()
}

func (e *edge) OnEnd(end error) {
	result := e.Result(end)
	e.state.Or(cancelled | halted) // later calls on the subscription do nothing
	signals := e.signals
	e.Run.Scope.Report(reactive.Try(func() error {
		switch {
		case e.left.Load():
			e.result = e.Run.Ctx.Err()
		case result == nil:
			signals.OnComplete()
		default:
			e.result = Public(result)
			signals.OnError(e.result)
		}
		return nil
	}))
	e.Close(result)
}

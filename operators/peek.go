package operators

import (
	"sync/atomic"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// DoOnNext calls fn with each item before passing it on.
func DoOnNext[T any](src Source[T], fn func(T)) Source[T] {
	check.NotNil("DoOnNext", "fn", fn != nil)
	return stream.Named(Map(src, func(item T) T { fn(item); return item }), "DoOnNext")
}

// DoOnDiscard calls fn with each E that the stages upstream discard.
func DoOnDiscard[T, E any](src Source[T], fn func(E, reactive.Reason)) Source[T] {
	check.NotNil("DoOnDiscard", "fn", fn != nil)
	return stream.New("DoOnDiscard", src.Traits, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		hooked := *run
		hooked.Hook = reactive.NewHook(run.Hook, fn)
		src.Attach(&hooked, out, down)
	})
}

// DoOnRequest calls fn with each request before passing it on.
func DoOnRequest[T any](src Source[T], fn func(n int64)) Source[T] {
	check.NotNil("DoOnRequest", "fn", fn != nil)
	return stream.New("DoOnRequest", src.Traits, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		p, next := &peekRequest{Relay: stream.Relay{Down: down}, run: run, fn: fn}, out.Next()
		src.Attach(run, stream.Func(func(item T) bool {
			// A refusal is an unspoken request for one more. Here it is spoken.
			if !next(item) && !p.unbounded.Load() {
				p.Request(1)
			}
			return true
		}), p)
	})
}

type peekRequest struct {
	stream.Relay
	run       *stream.Run
	fn        func(int64)
	unbounded atomic.Bool
	over      atomic.Bool
	failure   atomic.Pointer[error]
}

func (p *peekRequest) OnSubscribe(up reactive.Subscription) { p.Interpose(up, p) }

func (p *peekRequest) Request(n int64) {
	if n == reactive.Unbounded {
		p.unbounded.Store(true)
	}
	err := reactive.Try(func() error { p.fn(n); return nil })
	switch {
	case err == nil:
		p.Up.Request(n)
	case p.over.Load():
		p.run.Scope.Report(err)
	default:
		failure := err
		p.failure.CompareAndSwap(nil, &failure)
		p.Up.Cancel()
	}
}

func (p *peekRequest) OnEnd(end error) {
	p.over.Store(true)
	if failure := p.failure.Load(); failure != nil {
		end = *failure
	}
	p.Down.OnEnd(end)
}

package operators

import (
	"context"
	"sync/atomic"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// Peeks are the functions of a [Peek], of which any may be nil. A panic in one
// fails the stream, or joins the run's result if the stream is over.
type Peeks[T any] struct {
	Subscribe func()
	Request   func(n int64)
	Next      func(T)
	Cancel    func()
	// End gets nil or the failure before downstream does, and returns what to send.
	End func(error) error
	// After gets what End returned, once downstream has it.
	After func(error)
	// Finally gets any end before downstream does, cancellation as [context.Canceled].
	Finally func(error)
}

// Peek calls the functions of peeks as the signals pass.
func Peek[T any](name string, src Source[T], peeks Peeks[T]) Source[T] {
	return stream.New(name, src.Traits, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		out, down = peeks.open(run, out, down)
		src.Attach(run, out, down)
	})
}

//go:noinline
func (peeks *Peeks[T]) open(run *stream.Run, out stream.Out[T], down stream.Down) (stream.Out[T], stream.Down) {
	p := &peek[T]{Relay: stream.Relay{Down: down}, Peeks: peeks, run: run}
	if peeks.Next != nil {
		out = seen(run, out, peeks.Next, &p.flow.Passing)
	} else {
		out = stream.Watched(out, &p.flow)
	}
	if peeks.Request == nil {
		return out, p
	}
	next := out.Next()
	return stream.Bypassed(stream.Func(func(item T) bool {
		// A refusal is an unspoken request for one more. Here it is spoken.
		if !next(item) && !p.unbounded.Load() {
			p.Request(1)
		}
		return true
	}), out, p.unbounded.Load), p
}

type peek[T any] struct {
	stream.Relay
	*Peeks[T]
	run       *stream.Run
	flow      stream.Flow
	unbounded atomic.Bool
	over      atomic.Bool // cancelled or ended
	failure   atomic.Pointer[error]
}

func (p *peek[T]) OnSubscribe(up reactive.Subscription) {
	p.Up = up
	if p.Subscribe != nil {
		p.survives(try(p.Subscribe))
	}
	p.Down.OnSubscribe(p)
}

func (p *peek[T]) Request(n int64) {
	if n == reactive.Unbounded {
		p.unbounded.Store(true)
	}
	if see := p.Peeks.Request; see == nil || p.survives(try(func() { see(n) })) {
		p.Up.Request(n)
	}
}

// survives fails the stream with err, unless that is nil.
func (p *peek[T]) survives(err error) bool {
	if err == nil {
		return true
	}
	if failure := err; p.over.Load() || !p.failure.CompareAndSwap(nil, &failure) {
		p.run.Scope.Report(err)
	}
	p.Up.Cancel()
	return false
}

func (p *peek[T]) Cancel() {
	p.run.Scope.Enter()
	defer p.run.Scope.Leave()
	p.cancelled()
	p.Up.Cancel()
}

func (p *peek[T]) cancelled() {
	if !p.over.Swap(true) && p.Peeks.Cancel != nil {
		p.run.Scope.Report(try(p.Peeks.Cancel))
	}
}

func (p *peek[T]) OnEnd(end error) {
	p.run.Scope.Enter()
	defer p.run.Scope.Leave()
	failure := p.failure.Load()
	if failure != nil {
		end = joinEnd(end, *failure)
	}
	// To this stage, a panic downstream is one more way of being cancelled.
	if p.flow.Passing || stream.IsCancelled(end) {
		p.cancelled()
	} else if !p.over.Swap(true) {
		p.terminate(end)
		return
	}
	if p.Finally != nil {
		p.run.Scope.Report(try(func() { p.Finally(context.Canceled) }))
	}
	p.Down.OnEnd(end)
}

func (p *peek[T]) terminate(end error) {
	if p.End != nil {
		panicked := try(func() { end = p.End(end) })
		end = joinEnd(end, panicked)
	}
	if p.Finally != nil {
		end = joinEnd(end, try(func() { p.Finally(end) }))
	}
	p.Down.OnEnd(end)
	if p.After != nil {
		p.run.Scope.Report(try(func() { p.After(end) }))
	}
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
	return Peek("DoOnRequest", src, Peeks[T]{Request: fn})
}

// DoOnCancel calls fn when downstream cancels before the end.
func DoOnCancel[T any](src Source[T], fn func()) Source[T] {
	check.NotNil("DoOnCancel", "fn", fn != nil)
	return Peek("DoOnCancel", src, Peeks[T]{Cancel: fn})
}

// DoOnError calls fn with src's error before passing it on.
func DoOnError[T any](src Source[T], fn func(error)) Source[T] {
	check.NotNil("DoOnError", "fn", fn != nil)
	return stream.Named(OnErrorMap(src, func(err error) error { fn(err); return err }), "DoOnError")
}

// DoFinally calls fn with any end before passing it on.
func DoFinally[T any](src Source[T], fn func(error)) Source[T] {
	check.NotNil("DoFinally", "fn", fn != nil)
	return Peek("DoFinally", src, Peeks[T]{Finally: fn})
}

// OnErrorMap ends with fn's result in place of src's error. Nil completes.
func OnErrorMap[T any](src Source[T], fn func(error) error) Source[T] {
	check.NotNil("OnErrorMap", "fn", fn != nil)
	return Peek("OnErrorMap", src, Peeks[T]{End: func(end error) error {
		if end == nil {
			return nil
		}
		return fn(end)
	}})
}

package flux

import (
	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/operators"
	"github.com/sluice/sluice/reactive"
)

// DoOnNext calls fn with each item before it goes on. It passes demand on and
// holds nothing.
func (f Flux[T]) DoOnNext[_ Lazy](fn func(T)) Flux[T] { return Flux[T]{operators.DoOnNext(f.src, fn)} }

// DoOnRequest calls fn with each request before it goes upstream, on the
// requester's goroutine. It holds nothing.
func (f Flux[T]) DoOnRequest[_ Lazy](fn func(n int64)) Flux[T] {
	return Flux[T]{operators.DoOnRequest(f.src, fn)}
}

// DoOnDiscard calls fn, from any goroutine, with each item of type E that a
// stage before it discards, and with each member of a discarded batch. For all
// stages of a run, use [reactive.WithDiscard].
func (f Flux[T]) DoOnDiscard[E any](fn func(E, reactive.Reason)) Flux[T] {
	return Flux[T]{operators.DoOnDiscard(f.src, fn)}
}

// DoOnSubscribe calls fn for each subscriber, once the stages before it are
// subscribed to. Like all DoOn stages it passes demand on and holds nothing.
func (f Flux[T]) DoOnSubscribe[_ Lazy](fn func()) Flux[T] {
	return peeking(f, "DoOnSubscribe", fn != nil, operators.Peeks[T]{Subscribe: fn})
}

// DoOnComplete calls fn before completion goes on.
func (f Flux[T]) DoOnComplete[_ Lazy](fn func()) Flux[T] {
	return peeking(f, "DoOnComplete", fn != nil, operators.Peeks[T]{End: func(end error) error {
		if end == nil {
			fn()
		}
		return end
	}})
}

// DoOnError calls fn with an error of the stages before it, before that goes on.
func (f Flux[T]) DoOnError[_ Lazy](fn func(error)) Flux[T] {
	return Flux[T]{operators.DoOnError(f.src, fn)}
}

// DoOnTerminate calls fn with the error, or nil for completion, before that goes on.
func (f Flux[T]) DoOnTerminate[_ Lazy](fn func(error)) Flux[T] {
	return peeking(f, "DoOnTerminate", fn != nil, operators.Peeks[T]{End: func(end error) error { fn(end); return end }})
}

// DoAfterTerminate is DoOnTerminate that calls fn when the end has gone on.
func (f Flux[T]) DoAfterTerminate[_ Lazy](fn func(error)) Flux[T] {
	return peeking(f, "DoAfterTerminate", fn != nil, operators.Peeks[T]{After: fn})
}

// DoOnCancel calls fn once, on the canceller's goroutine, if the stream is
// cancelled before its end. The cancellation then goes upstream.
func (f Flux[T]) DoOnCancel[_ Lazy](fn func()) Flux[T] {
	return Flux[T]{operators.DoOnCancel(f.src, fn)}
}

// DoFinally calls fn exactly once, after the last item, with the stream's end:
// nil, the error or [context.Canceled]. The end goes on when fn has returned, so
// a Retry behind it never overlaps with the clean-up.
func (f Flux[T]) DoFinally[_ Lazy](fn func(end error)) Flux[T] {
	return Flux[T]{operators.DoFinally(f.src, fn)}
}

// DoOnEach calls fn with each item, and with completion or the error, before that goes on.
func (f Flux[T]) DoOnEach[_ Lazy](fn func(Signal[T])) Flux[T] {
	return peeking(f, "DoOnEach", fn != nil, operators.Peeks[T]{
		Next: func(item T) { fn(Signal[T]{Value: item}) },
		End:  func(end error) error { fn(Signal[T]{End: true, Err: end}); return end },
	})
}

func peeking[T any](f Flux[T], name string, hasFn bool, peeks operators.Peeks[T]) Flux[T] {
	check.NotNil(name, "fn", hasFn)
	return Flux[T]{operators.Peek(name, f.src, peeks)}
}

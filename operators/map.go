package operators

import (
	"errors"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// Map emits fn's result for each item.
func Map[T, R any](src Source[T], fn func(T) R) Source[R] {
	check.NotNil("Map", "fn", fn != nil)
	return stream.New("Map", src.Traits, func(run *stream.Run, out stream.Out[R], down stream.Down) {
		src.Attach(run, stream.Mapped(out, stream.Guard(stream.DiscardOf[T](run), fn)), down)
	})
}

// TryMap is [Map] with a function that can fail the stream, or skip its item.
func TryMap[T, R any](src Source[T], fn func(T) (R, error)) Source[R] {
	check.NotNil("TryMap", "fn", fn != nil)
	return stream.New("TryMap", src.Traits, func(run *stream.Run, out stream.Out[R], down stream.Down) {
		relay, next, discard := &stream.Relay{Down: down}, out.Next(), stream.DiscardOf[T](run)
		fn := guardTry(discard, fn)
		src.Attach(run, stream.Func(func(item T) bool {
			result, err := fn(item)
			switch {
			case err == nil:
				return next(result)
			case errors.Is(err, reactive.ErrSkip):
				discard.Item(item, reactive.Filtered)
			default:
				discard.Item(item, reactive.Failed)
				relay.Finish(run.End(err))
			}
			return false
		}), relay)
	})
}

// guardTry is [stream.Guard] for a function that can fail: where a discard would
// be noticed, a panic comes back as the function's error.
//
//go:noinline
func guardTry[T, R any](discard reactive.Discard[T], fn func(T) (R, error)) func(T) (R, error) {
	if discard == nil {
		return fn
	}
	return func(item T) (result R, err error) {
		defer catch(&err)
		return fn(item)
	}
}

// catch, when deferred, turns a panic into an error.
func catch(err *error) {
	if value := recover(); value != nil {
		*err = reactive.Recovered(value)
	}
}

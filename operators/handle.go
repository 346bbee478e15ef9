package operators

import (
	"errors"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// Handle emits fn's result for each item where fn says so, until it returns an
// error. [ErrDone] completes the stream, after the result.
func Handle[T, R any](src Source[T], fn func(T) (result R, emit bool, err error)) Source[R] {
	check.NotNil("Handle", "fn", fn != nil)
	return stream.New("Handle", src.Traits, func(run *stream.Run, out stream.Out[R], down stream.Down) {
		relay, next, discard := &stream.Relay{Down: down}, out.Next(), stream.DiscardOf[T](run)
		fn := fn
		if unguarded := fn; discard != nil {
			fn = func(item T) (result R, emit bool, err error) {
				defer catch(&err)
				return unguarded(item)
			}
		}
		src.Attach(run, stream.Func(func(item T) bool {
			switch result, emit, err := fn(item); {
			case err == nil && emit:
				return next(result)
			case err == nil || errors.Is(err, reactive.ErrSkip):
				discard.Item(item, reactive.Filtered)
			case !errors.Is(err, ErrDone):
				discard.Item(item, reactive.Failed)
				relay.Finish(run.End(err))
			case emit:
				next(result)
				relay.Finish(nil)
				return true
			default:
				discard.Item(item, reactive.Cancelled)
				relay.Finish(nil)
			}
			return false
		}), relay)
	})
}

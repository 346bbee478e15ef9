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
		h := &handle[T, R]{relay: stream.Relay{Down: down}, run: run, fn: fn, out: out, discard: stream.DiscardOf[T](run)}
		if h.discard != nil {
			h.fn = func(item T) (result R, emit bool, err error) {
				defer catch(&err)
				return fn(item)
			}
		}
		src.Attach(run, stream.FuncAndBulk(func(item T) bool { return h.taker()(item) }, h), &h.relay)
	})
}

type handle[T, R any] struct {
	relay   stream.Relay
	run     *stream.Run
	fn      func(T) (R, bool, error)
	out     stream.Out[R]
	discard reactive.Discard[T]
}

func (h *handle[T, R]) TakeAll(items []T, c *stream.Cursor) { stream.TakeEach(items, c, h.taker()) }

func (h *handle[T, R]) taker[_ lazy]() func(T) bool {
	send := h.out.Sender()
	return func(item T) bool {
		switch result, emit, err := h.fn(item); {
		case err == nil && emit:
			return send(result)
		case err == nil || errors.Is(err, reactive.ErrSkip):
			h.discard.Item(item, reactive.Filtered)
		case !errors.Is(err, ErrDone):
			h.discard.Item(item, reactive.Failed)
			h.relay.Finish(h.run.End(err))
		case emit:
			h.out.Send(result)
			h.relay.Finish(nil)
			return true
		default:
			h.discard.Item(item, reactive.Cancelled)
			h.relay.Finish(nil)
		}
		return false
	}
}

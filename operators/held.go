package operators

import (
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// holding returns fn, which makes an item's inner stream, such that a
// [reactive.Branching] item stays unfinished while that stream runs, and each
// item that it emits is accounted for on its own. Every inner must be attached.
func holding[T, R any](fn func(T) Source[R]) func(T) Source[R] {
	if !reactive.MayBranch[T]() {
		return fn
	}
	return func(outer T) Source[R] {
		reactive.Hold(outer)
		made := false
		defer func() {
			if !made {
				reactive.Settle(outer, reactive.Failed)
				reactive.Release(outer)
			}
		}()
		inner := fn(outer)
		made = true
		return stream.New("Hold", stream.Traits{}, func(run *stream.Run, out stream.Out[R], down stream.Down) {
			h := &held[T]{Relay: stream.Relay{Down: down}, outer: outer}
			inner.Attach(run, stream.Mapped(&out, func(item R) R {
				h.emitted = true
				return reactive.Branch(item)
			}), h)
		})
	}
}

type held[T any] struct {
	stream.Relay
	outer   T
	emitted bool
}

func (h *held[T]) OnEnd(end error) {
	if end != nil {
		reactive.Settle(h.outer, stream.ReasonFor(end))
	} else if !h.emitted {
		reactive.Settle(h.outer, reactive.Filtered)
	}
	reactive.Release(h.outer)
	h.Down.OnEnd(end)
}

package operators

import (
	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// Expand emits the items of src, then those of the source that fn makes of each,
// and so on, breadth first.
func Expand[T any](src Source[T], fn func(T) Source[T]) Source[T] {
	check.NotNil("Expand", "fn", fn != nil)
	branching := reactive.MayBranch[T]()
	return stream.New("Expand", stream.Traits{}, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		e := &expand[T]{Relay: stream.Relay{Down: down}}
		visit := stream.Guard(stream.DiscardOf[T](run), func(item T) T {
			children := fn(item)
			if stream.Known(children) == 0 {
				return item
			}
			if e.waiting.Push(children); branching {
				reactive.Hold(item)
				e.parents.Push(item)
				return reactive.Branch(item)
			}
			return item
		})
		follow(run, stream.Mapped(out, visit), e, src, e.next)
	})
}

type expand[T any] struct {
	stream.Relay
	waiting queue.FIFO[Source[T]]
	parents queue.FIFO[T] // held: of the running source, if it has one, and of those waiting
}

func (e *expand[T]) next(end error, _ bool) (next Source[T], more bool) {
	if end != nil {
		return next, false
	}
	if e.parents.Len() > e.waiting.Len() {
		reactive.Release(e.parents.Pop())
	}
	if e.waiting.Len() == 0 {
		return next, false
	}
	return e.waiting.Pop(), true
}

func (e *expand[T]) OnEnd(end error) {
	for e.parents.Len() > 0 {
		parent := e.parents.Pop()
		reactive.Settle(parent, stream.ReasonFor(end))
		reactive.Release(parent)
	}
	e.Down.OnEnd(end)
}

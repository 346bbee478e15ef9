package operators

import (
	"sync"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// Expand emits the items of src, then those of the source that fn makes of each,
// and so on, breadth first. Config must say one source at a time.
func Expand[T any](src Source[T], fn func(T) Source[T], config Flattening) Source[T] {
	check.NotNil("Expand", "fn", fn != nil)
	branching := reactive.MayBranch[T]()
	return stream.New("Expand", stream.Traits{Mode: stream.Pulled}, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		e := &expand[T]{Relay: stream.Relay{Down: down}, branching: branching}
		e.waiting.Push(src)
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
		// Flatten asks for the next source only when it has emitted all of the last.
		Flatten(Generate(struct{}{}, e.next), identity[Source[T]], config).Attach(run, stream.Mapped(&out, visit), e)
	})
}

type expand[T any] struct {
	stream.Relay
	waiting   queue.FIFO[Source[T]]
	branching bool

	mu      sync.Mutex    // a cancelled stage may end while next runs
	parents queue.FIFO[T] // held: of the running source, if it has one, and of those waiting
}

func (e *expand[T]) next(*struct{}) (src Source[T], err error) {
	if e.branching {
		e.release(e.waiting.Len(), nil)
	}
	if e.waiting.Len() == 0 {
		return src, ErrDone
	}
	return e.waiting.Pop(), nil
}

// release lets go of all but the newest n parents, whose sources have this end.
func (e *expand[T]) release(n int, end error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for e.parents.Len() > n {
		parent := e.parents.Pop()
		if end != nil {
			reactive.Settle(parent, stream.ReasonFor(end))
		}
		reactive.Release(parent)
	}
}

func (e *expand[T]) OnEnd(end error) {
	e.release(0, end)
	e.Down.OnEnd(end)
}

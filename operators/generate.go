package operators

import (
	"errors"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// ErrDone completes the stream when the function of [Generate] or [Handle] returns it.
var ErrDone = errors.New("sluice: done")

// Generate calls next for each item that is requested, with a copy of state
// that belongs to the subscription.
func Generate[S, T any](state S, next func(*S) (T, error)) Source[T] {
	check.NotNil("Generate", "next", next != nil)
	return stream.New("Generate", stream.Traits{Mode: stream.Sync}, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		g := &generate[S, T]{state: state, produce: next, out: out}
		g.Init(run, down, g)
		g.Start()
	})
}

type generate[S, T any] struct {
	stream.Pump
	state   S
	produce func(*S) (T, error)
	out     stream.Out[T]
}

func (g *generate[S, T]) Drain() {
	for g.Ready() {
		switch item, err := g.produce(&g.state); {
		case err == nil:
			g.Spend(g.out.Sender()(item))
		case errors.Is(err, ErrDone):
			g.Finish(nil)
		case !errors.Is(err, reactive.ErrSkip):
			g.Finish(err)
		}
	}
}

func (g *generate[S, T]) Halt()                   {}
func (g *generate[S, T]) Release(reactive.Reason) {}

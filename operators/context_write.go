package operators

import (
	"cmp"
	"context"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// ContextWrite gives the stages upstream the context that fn derives. If that
// ends before the run's own, the stream fails with its error.
func ContextWrite[T any](src Source[T], fn func(context.Context) context.Context) Source[T] {
	check.NotNil("ContextWrite", "fn", fn != nil)
	traits := src.Traits
	traits.Mode = min(traits.Mode, stream.Pulled) // the end may come from the context's goroutine
	return stream.New("ContextWrite", traits, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		w := &contextWrite{down: down, outer: run, run: *run}
		attachMade(func() Source[T] {
			ctx := fn(run.Values())
			check.NotNil("ContextWrite", "the result of fn", ctx != nil)
			w.run.Ctx, w.run.Hook = ctx, cmp.Or(reactive.HookOf(ctx), run.Hook)
			return src
		}, &w.run, out, w)
	})
}

type contextWrite struct {
	down    stream.Down
	outer   *stream.Run
	run     stream.Run
	unwatch func() bool
}

func (w *contextWrite) OnSubscribe(up reactive.Subscription) {
	if ctx := w.run.Ctx; ctx.Err() != nil {
		up.Cancel()
	} else if ctx.Done() != w.outer.Ctx.Done() {
		w.run.Scope.Enter()
		w.unwatch = context.AfterFunc(ctx, func() {
			defer w.run.Scope.Leave()
			up.Cancel()
		})
	}
	w.down.OnSubscribe(up)
}

func (w *contextWrite) OnEnd(end error) {
	if err := w.run.Ctx.Err(); err != nil && stream.IsCancelled(end) {
		end = w.outer.End(err)
	}
	if w.unwatch != nil && w.unwatch() {
		defer w.run.Scope.Leave()
	}
	w.down.OnEnd(end)
}

package lessons

import (
	"context"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/internal/learn/lab"
	"github.com/sluice/sluice/scheduler"
	"github.com/sluice/sluice/sink"
)

// A call holds its worker while it waits for the back end,
// so a pool serves at most workers/delay calls a second.
func pooled(ctx context.Context, lane *lab.Lane) error {
	n := lane.Knob("workers")
	pool := scheduler.NewWorkerPool(n, 16, scheduler.Wait)
	return serve(ctx, lane, func(ctx context.Context, r lab.Item) (lab.Item, error) {
		lane.Mark(r, lab.Waiting)
		return r, pool.Do(ctx, func() error {
			return backEnd(ctx, lane, r)
		})
	})
}

// A goroutine that waits costs next to nothing.
func async(ctx context.Context, lane *lab.Lane) error {
	return serve(ctx, lane, func(ctx context.Context, r lab.Item) (lab.Item, error) {
		return r, backEnd(ctx, lane, r)
	})
}

type handler = func(context.Context, lab.Item) (lab.Item, error)

func serve(ctx context.Context, lane *lab.Lane, h handler) error {
	return flux.Create(sink.Drop(), lane.Produce).
		MapAsync(15, h, flux.Unordered(), flux.Prefetch(1)).
		ForEach(ctx, func(r lab.Item) error {
			lane.Finish(r)
			return nil
		})
}

// The first error cancels the other calls.
func all(ctx context.Context, calls []flux.Mono[string]) (int, error) {
	values, err := flux.AwaitAll(ctx, calls...)
	return len(values), err
}

// Every call has its say.
func settled(ctx context.Context, calls []flux.Mono[string]) (n int, err error) {
	for _, result := range flux.AwaitSettled(ctx, calls...) {
		if result.Err != nil {
			err = result.Err
		} else {
			n++
		}
	}
	return n, err
}

package lessons

import (
	"context"

	"github.com/sluice/sluice/cmd/sluice/internal/learn/lab"
	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/scheduler"
	"github.com/sluice/sluice/sink"
)

// A call holds its worker while it waits for the back end,
// so a pool serves at most workers/delay calls a second.
func pooled(ctx context.Context, lane *lab.Lane) error {
	n := lane.Knob("workers")
	pool := scheduler.NewWorkerPool(n, 16, scheduler.Wait)
	call := func(ctx context.Context, r request) (request, error) {
		lane.Mark(r, lab.Waiting)
		return r, pool.Do(ctx, func() error {
			return backEnd(ctx, lane, r)
		})
	}
	return serve(ctx, lane, call)
}

// A goroutine that waits costs next to nothing.
func async(ctx context.Context, lane *lab.Lane) error {
	call := func(ctx context.Context, r request) (request, error) {
		return r, backEnd(ctx, lane, r)
	}
	return serve(ctx, lane, call)
}

// Both admit 16 requests at once, and turn the rest away.
func serve(ctx context.Context, lane *lab.Lane, h handler) error {
	return flux.Create(sink.Drop(), lane.Produce).
		MapAsync(15, h, flux.Unordered(), flux.Prefetch(1)).
		ForEach(ctx, func(r request) error {
			lane.Finish(r)
			return nil
		})
}

// The first error cancels the other calls.
func all(ctx context.Context, calls monos) (int, error) {
	values, err := flux.AwaitAll(ctx, calls...)
	return len(values), err
}

// Every call runs to its end.
func settled(ctx context.Context, calls monos) (n int, err error) {
	for _, result := range flux.AwaitSettled(ctx, calls...) {
		if result.Err != nil {
			err = result.Err
		} else {
			n++
		}
	}
	return n, err
}

type (
	request = lab.Item
	handler = func(context.Context, request) (request, error)
	monos   = []flux.Mono[string]
)

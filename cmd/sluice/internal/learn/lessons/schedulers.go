package lessons

import (
	"context"

	"github.com/sluice/sluice/cmd/sluice/internal/learn/lab"
	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/scheduler"
)

type hops struct{ subscribeOn, publishOn bool }

var placements = []choice[hops]{
	{"No scheduler", hops{}},
	{"SubscribeOn", hops{subscribeOn: true}},
	{"PublishOn", hops{publishOn: true}},
	{"Both", hops{subscribeOn: true, publishOn: true}},
}

func schedulers(
	ctx context.Context, lane *lab.Lane, use hops,
) error {
	// This source works on whichever goroutine requests.
	items := flux.Generate(0, func(*int) (lab.Item, error) {
		return lane.Read(ctx)
	})

	if use.subscribeOn {
		// Moves the requests, and so the source's work.
		reader := scheduler.Single(scheduler.Named("reader"))
		items = items.SubscribeOn(reader)
	}
	if use.publishOn {
		// Moves what comes after it, through a queue.
		writer := scheduler.Single(scheduler.Named("writer"))
		prefetch := flux.Prefetch(lane.Knob("prefetch"))
		items = items.PublishOn(writer, prefetch)
	}

	return items.ForEach(ctx, func(item lab.Item) error {
		return lane.Work(ctx, item)
	})
}

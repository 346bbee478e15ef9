package lessons

import (
	"context"

	"github.com/sluice/sluice/cmd/sluice/internal/learn/lab"
	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/scheduler"
	"github.com/sluice/sluice/sink"
)

// A strategy deals with an item that nobody has asked for.
var strategies = []choice[sink.Strategy]{
	{"Unbounded", sink.Unbounded()}, // keep it, at any cost
	{"Buffer(8)", sink.Buffer(8)},   // make the producer wait
	{"Latest", sink.Latest()},       // keep only the newest
	{"Drop", sink.Drop()},           // let it go
	{"DropOldest(8)", sink.DropOldest(8)},
	{"Error(8)", sink.Error(8)},
}

func overflow(
	ctx context.Context, lane *lab.Lane, s sink.Strategy,
) error {
	// PublishOn gives the consumer a goroutine of its own,
	// so the producer runs free. It asks for prefetch items,
	// and the strategy gets the rest.
	prefetch := flux.Prefetch(lane.Knob("prefetch"))

	return flux.Create(s, lane.Produce).
		PublishOn(scheduler.Single(), prefetch).
		ForEach(ctx, func(item lab.Item) error {
			return lane.Work(ctx, item)
		})
}

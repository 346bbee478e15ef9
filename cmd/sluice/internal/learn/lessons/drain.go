package lessons

import (
	"context"
	"math/rand/v2"
	"sync"

	"github.com/sluice/sluice/cmd/sluice/internal/learn/lab"
	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/sink"
)

// Two goroutines feed one subscriber, whose calls must not
// overlap. Neither waits for the other. In essence, Next is:
//
//	queue.Push(item)
//	if loop.Enter() { // WIP 0 to 1; else it leaves a mark
//		drain()
//		for !loop.Leave() { // WIP 1 to 0; else it found one
//			drain()
//		}
//	}
func drain(ctx context.Context, lane *lab.Lane) error {
	both := func(ctx context.Context, s *itemSink) error {
		var producers sync.WaitGroup
		producers.Go(func() { produce(ctx, lane, s, 'A') })
		producers.Go(func() { produce(ctx, lane, s, 'B') })
		producers.Wait()
		return ctx.Err()
	}

	// There is no scheduler: the loop's owner does the work.
	return flux.Create(sink.Buffer(4), both).
		ForEach(ctx, func(item lab.Item) error {
			return lane.Work(ctx, item)
		})
}

type itemSink = sink.Sink[lab.Item]

func produce(
	ctx context.Context, lane *lab.Lane, s *itemSink, id rune,
) {
	lane.As("goroutine " + string(id))
	dice := rand.New(rand.NewPCG(uint64(id-'A'), 1))
	for lane.Sleep(ctx, uneven(dice, 2*lane.Gap())) == nil {
		lane.Offer(s) // calls s.Next
	}
}

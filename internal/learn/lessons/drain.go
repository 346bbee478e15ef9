package lessons

import (
	"context"
	"math/rand/v2"
	"sync"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/internal/learn/lab"
	"github.com/sluice/sluice/sink"
)

// Two goroutines feed one subscriber, whose calls must not
// overlap. Neither waits for a lock. Inside Next, each does:
//
//	if loop.Enter() {     // WIP 0 to 1: the loop is mine
//		for drain(); !loop.Leave(); drain() {
//		}                   // WIP was 2: go round again
//	}                     // else WIP is 2: the owner will do it
func drain(ctx context.Context, lane *lab.Lane) error {
	produce := func(ctx context.Context, s *sink.Sink[lab.Item]) error {
		var producers sync.WaitGroup
		for seed, name := range []string{"A", "B"} {
			producers.Go(func() {
				lane.As("goroutine " + name)
				dice := rand.New(rand.NewPCG(uint64(seed), 1))
				for lane.Sleep(ctx, uneven(dice, 2*lane.Gap())) == nil {
					lane.Offer(s) // calls s.Next
				}
			})
		}
		producers.Wait()
		return ctx.Err()
	}

	// There is no scheduler: the loop's owner does the work.
	return flux.Create(sink.Buffer(4), produce).
		ForEach(ctx, func(item lab.Item) error {
			return lane.Work(ctx, item)
		})
}

// Package memory watches the heap while a billion items meet a slow consumer.
package memory

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/sluice/sluice/bench/internal/results"
	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/scheduler"
	"github.com/sluice/sluice/sink"
)

const (
	items    = 1_000_000_000
	itemTime = 60 * time.Millisecond
	interval = 250 * time.Millisecond
)

// Run watches each strategy until its items are through or its time is up.
func Run(ctx context.Context, filter results.Filter) (*results.Memory, error) {
	section := &results.Memory{Run: results.Start()}
	defer section.Finish()
	for _, c := range []struct {
		name     string
		strategy sink.Strategy
		limit    time.Duration
	}{
		{"Buffer(256)", sink.Buffer(256), 10 * time.Second}, // it loses nothing, so it would take two years
		{"Latest", sink.Latest(), 90 * time.Second},
		{"Drop", sink.Drop(), 90 * time.Second},
	} {
		if !filter.Case(c.name) {
			continue
		}
		w, err := watch(ctx, c.strategy, c.limit)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
		w.Strategy = c.name
		fmt.Printf("%-12s %d offered, %d delivered in %.1f s; live heap from %.0f to %.0f KiB\n",
			c.name, w.Offered, w.Delivered, w.Took.Seconds(), slices.Min(w.Heap)/1024, slices.Max(w.Heap)/1024)
		section.Watches = append(section.Watches, w)
	}
	return section, nil
}

func watch(ctx context.Context, strategy sink.Strategy, limit time.Duration) (results.Watch, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var offered, delivered int64
	stream := flux.Create(strategy, func(_ context.Context, s *sink.Sink[int64]) error {
		var i int64
		for i < items && s.Next(i) {
			i++
		}
		offered = i
		return nil
	}).PublishOn(scheduler.Parallel(4), flux.Prefetch(2))

	heap := make(results.Samples, 0, limit/interval+2)
	runtime.GC() // twice in all, to empty the pools that earlier sections filled
	start, ended, tick := time.Now(), make(chan error), time.Tick(interval)
	go func() {
		ended <- stream.ForEach(ctx, func(int64) error {
			time.Sleep(itemTime)
			delivered++
			return nil
		})
	}()
	for {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		heap = append(heap, float64(stats.HeapAlloc))
		select {
		case <-tick:
		case err := <-ended:
			if errors.Is(err, context.DeadlineExceeded) {
				err = nil
			}
			return results.Watch{Offered: offered, Delivered: delivered, Took: time.Since(start), Heap: heap}, err
		}
	}
}

package operators

import (
	"context"
	"slices"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/scheduler"
)

// MapParallel is [MapAsync] for a function that only computes.
func MapParallel[T, R any](src Source[T], fn func(T) R, config Calling) Source[R] {
	check.NotNil(config.Name, "fn", fn != nil)
	return MapAsync(src, func(_ context.Context, item T) (R, error) { return fn(item), nil }, config)
}

// Parallel deals items in turn to n rails that run at once, and merges what fn
// makes of each rail.
func Parallel[T, R any](src Source[T], n int, fn func(Source[T]) Source[R]) Source[R] {
	check.Positive("Parallel", "n", n)
	check.NotNil("Parallel", "fn", fn != nil)
	return stream.New("Parallel", stream.Traits{}, func(run *stream.Run, out stream.Out[R], down stream.Down) {
		workers := scheduler.Parallel(n, scheduler.Named("rail"))
		rails := split("GroupBy", src, 0, Part[int, T].Source, func(s *splitter[int, T]) {
			d := &dealer[T]{rails: n}
			d.start(s, d.deal)
			s.router = d
		})
		Flatten(rails, func(rail Source[T]) Source[R] { return fn(PublishOn(rail, workers, 0)) },
			Flattening{Name: "Rails", Concurrency: n, Prefetch: DefaultPrefetch, Detached: true}).Attach(run, out, down)
	})
}

// dealer groups items by their turn. A rail only stores items, so it can be
// given its whole share of a run at once.
type dealer[T any] struct {
	grouper[int, T]
	rails, turn int
	share       []T
}

func (d *dealer[T]) deal(T) int {
	rail := d.turn
	if d.turn++; d.turn == d.rails {
		d.turn = 0
	}
	return rail
}

func (d *dealer[T]) route(run []T) bool {
	rounds := min(len(run), d.roomLeft()) / d.rails
	if rounds < 2 || d.open < d.rails {
		return d.grouper.route(run[:min(len(run), d.rails)])
	}
	d.in.taken += rounds * d.rails
	d.share = slices.Grow(d.share[:0], rounds)[:rounds]
	for first := range d.rails {
		for i := range d.share {
			d.share[i] = run[first+i*d.rails]
		}
		d.placeRun(d.find((d.turn+first)%d.rails), d.share)
	}
	clear(d.share)
	return true
}

// LimitRate requests n items at first, and then three quarters of n at a time.
func LimitRate[T any](src Source[T], n int) Source[T] {
	check.Positive("LimitRate", "n", n)
	return stream.Named(PublishOn(src, scheduler.Immediate(), n), "LimitRate")
}

package operators

import (
	"context"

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
		turn, workers := -1, scheduler.Parallel(n, scheduler.Named("rail"))
		deal := func(T) int {
			if turn++; turn == n {
				turn = 0
			}
			return turn
		}
		rails := GroupBy(src, deal, 0, func(p Part[int, T]) Source[T] { return p.Source() })
		Flatten(rails, func(rail Source[T]) Source[R] { return fn(PublishOn(rail, workers, 0)) },
			Flattening{Name: "Rails", Concurrency: n, Prefetch: DefaultPrefetch}).Attach(run, out, down)
	})
}

// LimitRate requests n items at first, and then three quarters of n at a time.
func LimitRate[T any](src Source[T], n int) Source[T] {
	check.Positive("LimitRate", "n", n)
	return stream.Named(PublishOn(src, scheduler.Immediate(), n), "LimitRate")
}

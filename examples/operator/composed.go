// Package operator holds the examples of docs/custom-operators.md.
package operator

import (
	"context"
	"time"

	"github.com/sluice/sluice/flux"
)

// InBatches looks items up size at a time, and emits the results one by one.
func InBatches[T, R any](size int, lookUp func(context.Context, []T) ([]R, error)) func(flux.Flux[T]) flux.Flux[R] {
	return func(items flux.Flux[T]) flux.Flux[R] {
		return items.
			BufferTimeout(size, 10*time.Millisecond).
			MapAsync(4, lookUp).
			FlatMapSlice(func(results []R) []R { return results })
	}
}

package operators

import (
	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
)

// Skip drops the first n items.
func Skip[T any](src Source[T], n int) Source[T] {
	check.NotNegative("Skip", "n", n)
	return skipping("Skip", src, func(i int, _ T) bool { return i < n })
}

// SkipWhile drops items until skip refuses one.
func SkipWhile[T any](src Source[T], skip func(T) bool) Source[T] {
	check.NotNil("SkipWhile", "skip", skip != nil)
	return skipping("SkipWhile", src, func(_ int, item T) bool { return skip(item) })
}

func skipping[T any](name string, src Source[T], skip func(i int, item T) bool) Source[T] {
	return stream.New(name, src.Traits, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		i, open, discard := -1, false, stream.DiscardOf[T](run)
		stage := stream.Filtered(out, func(item T) bool {
			if !open {
				i++
				open = !skip(i, item)
			}
			return open
		}, discard)
		src.Attach(run, stream.Bypassed(stage, out, func() bool { return open }), down)
	})
}

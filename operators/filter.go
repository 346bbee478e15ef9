package operators

import (
	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
)

// Filter passes on the items that keep accepts.
func Filter[T any](src Source[T], keep func(T) bool) Source[T] {
	check.NotNil("Filter", "keep", keep != nil)
	return stream.New("Filter", src.Traits, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		discard := stream.DiscardOf[T](run)
		src.Attach(run, stream.Filtered(out, stream.Guard(discard, keep), discard), down)
	})
}

package operators

import (
	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
)

// Filter passes on the items that keep accepts.
func Filter[T any](src Source[T], keep func(T) bool) Source[T] {
	check.NotNil("Filter", "keep", keep != nil)
	f := &filter[T]{src: src, keep: keep}
	return f.node.Init("Filter", src.Traits, f)
}

type filter[T any] struct {
	node stream.Node[T]
	src  Source[T]
	keep func(T) bool
}

func (f *filter[T]) Attach(run *stream.Run, out stream.Out[T], down stream.Down) {
	f.src.Attach(run, stream.Filtered(out, f.keep, stream.DiscardOf[T](run)), down)
}

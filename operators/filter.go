package operators

import (
	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
)

// Filter passes on the items that keep accepts.
func Filter[T any](src Source[T], keep func(T) bool) Source[T] {
	check.NotNil("Filter", "keep", keep != nil)
	return stream.Filter(&src, keep)
}

package flux

import (
	"time"

	"github.com/sluice/sluice/operators"
)

// Buffer collects items into new slices of n. It requests n items for each batch
// requested, and holds one partial batch, which it emits before completion or an
// error and discards on cancellation.
func (f Flux[T]) Buffer[S []T](n int) Flux[S] { return Flux[S]{operators.Buffer[T, S](f.src, n)} }

// BufferTimeout is Buffer that also emits a batch once its first item is maxWait
// old. A batch is never empty. One that is due while there is no demand waits,
// and goes on filling. It keeps n items requested or held.
func (f Flux[T]) BufferTimeout[S []T](n int, maxWait time.Duration) Flux[S] {
	return Flux[S]{operators.BufferTimeout[T, S](f.src, n, maxWait)}
}

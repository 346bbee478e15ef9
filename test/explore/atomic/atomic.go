// Package atomic stands in for sync/atomic while interleavings are explored.
// Each method does what the real one does, as one step.
package atomic

import "github.com/sluice/sluice/cmd/sluice/test/explore"

type (
	// Bool is atomic.Bool.
	Bool = cell[bool]
	// Int32 is atomic.Int32.
	Int32 = word[int32]
	// Int64 is atomic.Int64.
	Int64 = word[int64]
	// Uint32 is atomic.Uint32.
	Uint32 = word[uint32]
	// Uint64 is atomic.Uint64.
	Uint64 = word[uint64]
	// Pointer is atomic.Pointer.
	Pointer[T any] = cell[*T]
)

type cell[T comparable] struct{ value T }

func (c *cell[T]) Load() T {
	explore.Step(c, false, nil)
	return c.value
}

func (c *cell[T]) update(change func(T) T) (old T) {
	explore.Step(c, true, nil)
	old, c.value = c.value, change(c.value)
	return old
}

func (c *cell[T]) Store(value T)  { c.Swap(value) }
func (c *cell[T]) Swap(value T) T { return c.update(func(T) T { return value }) }

func (c *cell[T]) CompareAndSwap(old, value T) bool {
	return old == c.update(func(now T) T {
		if now == old {
			return value
		}
		return now
	})
}

type word[T int32 | int64 | uint32 | uint64] struct{ cell[T] }

func (w *word[T]) Add(n T) T    { return w.update(func(now T) T { return now + n }) + n }
func (w *word[T]) Or(mask T) T  { return w.update(func(now T) T { return now | mask }) }
func (w *word[T]) And(mask T) T { return w.update(func(now T) T { return now & mask }) }

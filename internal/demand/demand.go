// Package demand is the arithmetic of request(n), which saturates at Unbounded.
package demand

import (
	"math/bits"
	"sync/atomic"

	"github.com/sluice/sluice/reactive"
)

// Add returns a+b, saturated. Neither may be negative.
func Add(a, b int64) int64 {
	if sum := a + b; sum >= 0 {
		return sum
	}
	return reactive.Unbounded
}

// Mul returns a*b, saturated. Neither may be negative.
func Mul(a, b int64) int64 {
	high, low := bits.Mul64(uint64(a), uint64(b))
	if high != 0 || low > reactive.Unbounded {
		return reactive.Unbounded
	}
	return int64(low)
}

// Total is a saturating sum that any goroutine may add to.
type Total struct{ sum atomic.Int64 }

// Add adds n, which may not be negative.
func (t *Total) Add(n int64) {
	for {
		old := t.sum.Load()
		if old == reactive.Unbounded || t.sum.CompareAndSwap(old, Add(old, n)) {
			return
		}
	}
}

// Load returns the sum.
func (t *Total) Load() int64 { return t.sum.Load() }

// Take returns the sum and resets it to zero.
func (t *Total) Take() int64 { return t.sum.Swap(0) }

// Less returns what is left of the sum after used. Unbounded stays Unbounded.
func (t *Total) Less(used int64) int64 {
	sum := t.sum.Load()
	if sum == reactive.Unbounded {
		return sum
	}
	return sum - used
}

// Set replaces the sum, for a total that has one writer.
func (t *Total) Set(sum int64) { t.sum.Store(sum) }

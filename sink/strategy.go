// Package sink turns a producer that pushes into a stream that follows demand.
// A [Strategy] says what happens to an item that nobody has asked for yet.
package sink

import (
	"math"

	"github.com/sluice/sluice/internal/check"
)

// A Strategy says what happens to an item for which there is no demand.
// The zero Strategy is Buffer(0).
type Strategy struct {
	capacity int
	whenFull overflow
	latest   bool
}

type overflow uint8

const (
	wait overflow = iota
	dropNewest
	dropOldest
	fail
)

// Buffer queues up to n items, and then makes the producer wait, so nothing is
// lost. With n = 0 the producer waits until its item is requested. As an
// operator, it requests only its free room.
func Buffer(n int) Strategy {
	check.NotNegative("sink.Buffer", "n", n)
	return Strategy{capacity: n}
}

// Unbounded queues without limit. It is Reactor's BUFFER.
func Unbounded() Strategy { return Strategy{capacity: math.MaxInt} }

// Latest holds one item, which each newer one replaces. The last item is
// delivered before the end.
func Latest() Strategy { return Strategy{capacity: 1, whenFull: dropOldest, latest: true} }

// Drop discards the item.
func Drop() Strategy { return Strategy{whenFull: dropNewest} }

// DropOldest queues up to n items, and then discards the oldest.
func DropOldest(n int) Strategy {
	check.Positive("sink.DropOldest", "n", n)
	return Strategy{capacity: n, whenFull: dropOldest}
}

// Error queues up to n items. One more is discarded as failed, and ends the
// stream with [reactive.ErrOverflow] after the queued items.
func Error(n int) Strategy {
	check.NotNegative("sink.Error", "n", n)
	return Strategy{capacity: n, whenFull: fail}
}

package flux

import (
	"github.com/sluice/sluice/operators"
	"github.com/sluice/sluice/sink"
)

// OnBackpressure lets upstream run ahead of demand. The strategy says what it
// holds, and what it discards, of the items that are not yet requested. With
// [sink.Buffer] it requests only its free room; with any other, everything.
//
// It acts on demand, and starts no goroutine. To keep a subscriber that is merely
// slow from holding up the source, follow it with PublishOn.
func (f Flux[T]) OnBackpressure[_ Lazy](strategy sink.Strategy) Flux[T] {
	return Flux[T]{sink.Apply(f.src, strategy)}
}

// LimitRate caps each request upstream: it asks for n items, and then for three
// quarters of n whenever that many are consumed. It holds up to n, and discards
// them on cancellation. For a limit in time, see RateLimit.
func (f Flux[T]) LimitRate[_ Lazy](n int) Flux[T] { return Flux[T]{operators.LimitRate(f.src, n)} }

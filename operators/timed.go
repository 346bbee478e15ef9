package operators

import (
	"time"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
)

// SampleFirst passes on an item, and then filters out all others for period.
func SampleFirst[T any](src Source[T], period time.Duration) Source[T] {
	check.Positive("SampleFirst", "period", period)
	return stream.New("SampleFirst", src.Traits, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		start, opens := time.Now(), time.Duration(0)
		src.Attach(run, stream.Filtered(out, func(T) bool {
			now := time.Since(start)
			if now < opens {
				return false
			}
			opens = later(now, period)
			return true
		}, stream.DiscardOf[T](run)), down)
	})
}

// Timed emits what stamp makes of each item, the time it came, and the time since
// the item before, or since the subscription for the first.
func Timed[T, R any](src Source[T], stamp func(item T, at time.Time, elapsed time.Duration) R) Source[R] {
	check.NotNil("Timed", "stamp", stamp != nil)
	return stream.New("Timed", src.Traits, func(run *stream.Run, out stream.Out[R], down stream.Down) {
		last := time.Now()
		src.Attach(run, stream.Mapped(&out, stream.Guard(stream.DiscardOf[T](run), func(item T) R {
			previous := last
			last = time.Now()
			return stamp(item, last, last.Sub(previous))
		})), down)
	})
}

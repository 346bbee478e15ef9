package operators

import (
	"time"

	"github.com/sluice/sluice/internal/demand"
	"github.com/sluice/sluice/internal/stream"
)

// clock is a pump's monotonic time and its alarm. A deadline that moves later,
// as with each item, costs no timer operation: the alarm rings early and is set
// again. Apart from now, its methods are for the loop's owner.
type clock struct {
	stream.Alarm
	start time.Time
	rings time.Duration
}

func newClock() clock { return clock{start: time.Now()} }

func (c *clock) now() time.Duration { return time.Since(c.start) }

// later returns at+d, saturated.
func later(at, d time.Duration) time.Duration { return time.Duration(demand.Add(int64(at), int64(d))) }

// wakeBy makes sure that p wakes at deadline or before.
func (c *clock) wakeBy(p *stream.Pump, now, deadline time.Duration) {
	if c.rings <= now || c.rings > deadline {
		c.rings = deadline
		c.Set(p, deadline-now)
	}
}

// reached reports whether deadline has come. If not, p wakes by then.
func (c *clock) reached(p *stream.Pump, deadline time.Duration) bool {
	now := c.now()
	if now < deadline {
		c.wakeBy(p, now, deadline)
	}
	return now >= deadline
}

// nextTick returns the first time of first, first+period... that is not before now.
func nextTick(first, period, now time.Duration) time.Duration {
	if now <= first {
		return first
	}
	return later(now-1-(now-1-first)%period, period)
}

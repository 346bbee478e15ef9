package operators

import (
	"time"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// Interval emits 0, 1, 2... at first, and then every period. A tick that finds no
// demand, or the subscriber busy, is skipped.
func Interval(first, period time.Duration) Source[int] {
	check.Positive("Interval", "period", period)
	check.NotNegative("Interval", "first", first)
	return stream.New("Interval", stream.Traits{}, func(run *stream.Run, out stream.Out[int], down stream.Down) {
		i := &interval{next: out.Next(), clock: newClock(), due: first, period: period, aimed: first == 0}
		i.Init(run, down, i)
		i.Start()
	})
}

type interval struct {
	stream.Pump
	next        func(int) bool
	clock       clock
	due, period time.Duration
	aimed       bool // the tick at due will be emitted
	count       int
}

func (i *interval) Drain() {
	for i.Ready() {
		now := i.clock.now()
		if !i.aimed {
			i.aimed, i.due = true, nextTick(i.due, i.period, now)
		}
		if now < i.due {
			i.clock.wakeBy(&i.Pump, now, i.due)
			return
		}
		i.aimed, i.due = false, later(i.due, i.period)
		i.count++
		i.Spend(i.next(i.count - 1))
	}
}

func (i *interval) Halt()                   {}
func (i *interval) Release(reactive.Reason) { i.clock.Stop(&i.Pump) }

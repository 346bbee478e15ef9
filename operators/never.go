package operators

import (
	"time"

	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// Never emits nothing, and ends only when it is cancelled.
func Never[T any]() Source[T] { return silence[T]("Never", 0) }

// silence emits nothing, and completes after d unless that is zero.
func silence[T any](name string, d time.Duration) Source[T] {
	return stream.New(name, stream.Traits{Mode: stream.Pulled}, func(run *stream.Run, _ stream.Out[T], down stream.Down) {
		s := new(silent)
		s.Init(run, down, s)
		if d > 0 {
			s.until = time.Now().Add(d)
			s.alarm.Set(&s.Pump, d)
		}
		s.Start()
	})
}

type silent struct {
	stream.Pump
	alarm stream.Alarm
	until time.Time
}

func (s *silent) Drain() {
	if !s.until.IsZero() && !time.Now().Before(s.until) {
		s.Finish(nil)
	}
}

func (s *silent) Halt()                   {}
func (s *silent) Release(reactive.Reason) { s.alarm.Stop(&s.Pump) }

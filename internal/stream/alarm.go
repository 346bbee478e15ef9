package stream

import "time"

// Alarm wakes a pump after a time, and is counted in the run's scope while set.
// A wake-up may be stale, so Drain compares the time itself. Calls must not
// overlap, and the pump stops the alarm in Release.
type Alarm struct{ timer *time.Timer }

// Set replaces any earlier setting.
func (a *Alarm) Set(p *Pump, after time.Duration) {
	scope := p.Run.Scope
	scope.Enter()
	if a.timer == nil {
		a.timer = time.AfterFunc(after, func() {
			defer scope.Leave()
			p.Wake()
		})
	} else if a.timer.Reset(after) {
		scope.Leave()
	}
}

// Stop clears the alarm.
func (a *Alarm) Stop(p *Pump) {
	if a.timer != nil && a.timer.Stop() {
		p.Run.Scope.Leave()
	}
}

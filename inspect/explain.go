package inspect

import (
	"fmt"
	"time"

	"github.com/sluice/sluice/reactive"
)

// stallAfter is how long a stage must stand still to be called stalled.
const stallAfter = time.Second

// explain names the bottleneck: the stage that has worked the most of late, or
// over the whole run once that has ended. Of equals it takes the one furthest
// downstream, since a source also counts as working while it merely has demand.
func (r *reading) explain() {
	r.Bottleneck = -1
	most := 0.0
	for at, stage := range r.Stages {
		load := stage.Working.Seconds()
		if r.Running {
			load = stage.Busy
		}
		if r.Running && r.details[at].quiet >= stallAfter {
			continue // it is stalled, or an idle side input
		}
		if load > 0 && load >= most*0.95 && (stage.Live > 0 || !r.Running) {
			r.Bottleneck, most = at, max(most, load)
		}
	}
	for at, d := range r.details {
		// An idle input is no stall while the rest of the pipeline moves.
		if d.working && d.still >= stallAfter && r.standsStill(at) {
			r.Bottleneck, r.Stalled = at, true
		}
	}
	for at, d := range r.details {
		// An end that is stuck with demand left would else make its source look idle.
		if d.stuckOn != nil {
			if why := d.stuckOn(); why != "" {
				r.Bottleneck, r.Stalled = at, true
				r.Explanation = r.Stages[at].Name + " is stuck: " + why + r.slotsBefore(at)
				return
			}
		}
	}
	switch {
	case r.Stalled:
		r.Explanation = r.stall(r.Bottleneck)
	case r.Bottleneck < 0 && r.Running:
		r.Explanation = "just started"
	case r.Bottleneck < 0:
		r.Explanation = "not running"
	case r.Running:
		r.Explanation = r.Stages[r.Bottleneck].Name + " sets the pace" + r.slotsBefore(r.Bottleneck)
	default:
		r.Explanation = "ended; " + r.Stages[r.Bottleneck].Name + " set the pace"
	}
}

// standsStill reports whether the end that a stage leads to has stopped too.
func (r *reading) standsStill(at int) bool {
	for r.Stages[at].Feeds >= 0 {
		at = r.Stages[at].Feeds
	}
	return r.details[at].quiet >= stallAfter
}

func (r *reading) stall(at int) string {
	stage, d := r.Stages[at], r.details[at]
	since := fmt.Sprintf("for %d s", int(d.still.Seconds()))
	switch {
	case d.inputs.passing:
		return stage.Name + " has been busy with one item " + since + r.slotsBefore(at)
	case d.inputs.live:
		return stage.Name + " has asked for nothing " + since + r.slotsBefore(at)
	case stage.In > 0 || stage.Feeds < 0:
		return stage.Name + " has all its items, and has not finished with them " + since
	}
	asked := fmt.Sprint(stage.Demand, " are requested")
	if stage.Demand == reactive.Unbounded {
		asked = "demand is unbounded"
	}
	sentence := stage.Name + " has sent nothing " + since + ", though " + asked
	if d.waitingFor != nil {
		if why := d.waitingFor(); why != "" {
			sentence += ": " + why
		}
	}
	return sentence
}

// slotsBefore describes the nearest queue upstream of a stage, if it holds items.
func (r *reading) slotsBefore(at int) string {
	for before := at - 1; before >= 0 && r.Stages[before].Feeds == at; before, at = before-1, before {
		switch queue := r.Stages[before]; {
		case queue.Capacity == 0:
			continue
		case queue.Queued == 0:
		case queue.Capacity < 0:
			return fmt.Sprintf("; %d items wait before it, without a bound", queue.Queued)
		case queue.Queued >= queue.Capacity:
			return fmt.Sprintf("; the %d slots before it are full", queue.Capacity)
		default:
			return fmt.Sprintf("; %d of the %d slots before it are taken", queue.Queued, queue.Capacity)
		}
		break
	}
	return ""
}

package lab

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/demand"
	"github.com/sluice/sluice/reactive"
)

// shownItems is how many of a queue's items a frame names.
const shownItems = 16

// A stage is a place in a lane. Subscriptions at one depth share it, so it
// outlives a crash.
type stage struct {
	name     string
	depth    int
	live     []*probe
	gauge    func() int
	capacity int
	held     []string // items that came in, and have not left
	working  string
	dropped  int
	by       string
	wip      int64
	owner    string
}

func (s *stage) release(label string) {
	if i := slices.Index(s.held, label); i >= 0 {
		s.held = slices.Delete(s.held, i, i+1)
	}
}

func (s *stage) view() StageView {
	view := StageView{
		Name: s.name, Depth: s.depth, Capacity: s.capacity, Working: s.working,
		Dropped: s.dropped, By: s.by, WIP: s.wip, Owner: s.owner,
	}
	for _, p := range s.live {
		view.Demand = demand.Add(view.Demand, p.demand)
	}
	if view.Demand == reactive.Unbounded {
		view.Demand = -1
	}
	if s.gauge != nil || s.depth == 0 {
		queued := slices.DeleteFunc(slices.Clone(s.held), func(label string) bool { return label == s.working })
		view.Queued, view.Items = len(queued), queued[:min(len(queued), shownItems)]
	}
	return view
}

// observer is where a lane's runs attach their subscribers.
type observer struct{ lane *Lane }

func (o observer) Stage(name string) reactive.Probe { return o.lane.open(0, name) }

// A probe turns one subscription's events into the lane's.
type probe struct {
	lane       *Lane
	stage      *stage
	downstream *stage // nil for the subscriber
	demand     int64
}

func (l *Lane) open(depth int, name string) *probe {
	p := &probe{lane: l}
	l.locked(func() {
		if depth == len(l.stages) {
			l.stages = append(l.stages, &stage{name: name, depth: depth})
		}
		if p.stage = l.stages[depth]; len(p.stage.live) == 0 {
			p.stage.held = nil
		}
		if p.stage.live = append(p.stage.live, p); depth > 0 {
			p.downstream = l.stages[depth-1]
		}
	})
	return p
}

// happen is for events between two stages, which the subscriber's probe has none of.
func (p *probe) happen(describe func(*Event)) {
	if p.downstream != nil {
		p.lane.happen(func(e *Event) { e.Depth = p.stage.depth; describe(e) })
	}
}

func (p *probe) Stage(name string) reactive.Probe {
	upstream := p.lane.open(p.stage.depth+1, name)
	upstream.happen(func(e *Event) { e.Text = fmt.Sprintf("%s subscribes to %s", p.stage.name, name) })
	return upstream
}

func (p *probe) Requested(n int64) {
	p.happen(func(e *Event) {
		p.demand = demand.Add(p.demand, n)
		e.Kind, e.Item, e.Text = Requested, fmt.Sprint("+", n), fmt.Sprintf("%s requests %d", p.downstream.name, n)
		if n == reactive.Unbounded {
			e.Item, e.Text = "∞", p.downstream.name+" requests everything"
		}
	})
}

func (p *probe) Emitted(item func() any) {
	label := labelOf(item())
	p.happen(func(e *Event) {
		e.Kind, e.Item, e.Text = Emitted, label, fmt.Sprintf("%s emits %s", p.stage.name, label)
		if p.demand != reactive.Unbounded {
			p.demand--
		}
		if p.stage.by = e.By; p.downstream.gauge == nil {
			p.downstream.by = e.By
		}
		p.stage.release(label)
		p.lane.hold(p.downstream, label)
	})
}

func (p *probe) Delivered(usedDemand bool) {
	if !usedDemand {
		p.lane.locked(func() { p.demand = demand.Add(p.demand, 1) })
	}
}

func (p *probe) Discarded(reactive.Reason) { p.lane.locked(func() { p.lane.discarder = p.stage }) }

// discarded is the discard hook. It learns the item, where the probe learns the stage.
func (l *Lane) discarded(item any, reason reactive.Reason) {
	label := labelOf(item)
	fall := func(e *Event) {
		if s := l.discarder; s != nil {
			s.release(label)
			e.Kind, e.Depth, e.Item = Dropped, s.depth, label
			if reason.OnPurpose() {
				s.dropped++
				e.Text = fmt.Sprintf("%s drops %s", s.name, label)
			}
		}
	}
	if reason.OnPurpose() {
		l.happen(fall)
	} else {
		l.record(l.stamp(), fall) // a whole queue goes at once
	}
}

func (p *probe) Queue(depth func() int, capacity int) {
	p.lane.locked(func() { p.stage.gauge, p.stage.capacity = depth, capacity })
}

func (p *probe) Drain(step reactive.DrainStep, wip int64) {
	if !p.lane.lesson.DrainLoop {
		return
	}
	p.happen(func(e *Event) {
		caller := Cell{Label: e.By, State: Working, Note: "owns the loop"}
		switch step {
		case reactive.DrainEntered:
			p.stage.owner, e.Text = e.By, "finds the loop free, and owns it"
		case reactive.DrainMissed:
			caller.State, caller.Note, e.Text = Waiting, "left a mark", "finds the loop owned, leaves a mark and returns"
		case reactive.DrainRepeated:
			e.Text = "finds a mark, and goes round again"
			for i := range p.lane.cells {
				p.lane.cells[i].State, p.lane.cells[i].Note = Idle, "idle"
			}
		case reactive.DrainLeft:
			caller.State, caller.Note, e.Text = Idle, "idle", "finds no mark, and lets go"
			if p.stage.owner == e.By { // the next owner may have reported first
				p.stage.owner = ""
			}
		}
		p.stage.wip, e.Text = wip, fmt.Sprintf("%s: WIP is %d", e.Text, wip)
		if e.By != "caller" && e.By != "" {
			p.lane.setCell(caller)
		}
	})
}

func (p *probe) Running(worker string) { p.lane.As(worker) }

func (p *probe) Ended(error) {
	p.lane.locked(func() {
		p.stage.live = slices.DeleteFunc(p.stage.live, func(live *probe) bool { return live == p })
		if len(p.stage.live) == 0 {
			p.stage.held = nil
		}
	})
}

// Describe implements [reactive.Describable].
func (p *probe) Describe(name string, _ func() string) { p.lane.locked(func() { p.stage.name = name }) }

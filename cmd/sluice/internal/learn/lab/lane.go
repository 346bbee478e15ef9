package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/sink"
)

const (
	// maxHeld is the lesson's stand-in for the end of memory.
	maxHeld  = 1 << 20 / ItemBytes
	maxCells = 24
)

var errMemory = errors.New("out of memory: a lesson may hold 1 MiB")

// A Lane is one pipeline of a lesson, with the producer and consumer around it.
type Lane struct {
	*Lab
	name    string
	index   int
	ctx     context.Context
	kill    context.CancelCauseFunc
	failure error

	stages     []*stage // from the subscriber to the source
	discarder  *stage   // of the item that the discard hook is about to get
	goroutines map[string]goroutineID
	cells      []Cell
	amend      func(*LaneView)
	note       string
	alarm      bool
	fed        bool          // Produce feeds the source
	offered    time.Duration // when the latest item was made
	made, done int
	lag        time.Duration
}

// Lane runs a pipeline beside the others. Whatever subscribes with the context
// that run is given appears in the picture.
func (l *Lab) Lane(ctx context.Context, name string, run func(context.Context, *Lane) error) {
	lane := &Lane{Lab: l, name: name, goroutines: map[string]goroutineID{}}
	lane.ctx, lane.kill = context.WithCancelCause(ctx)
	l.locked(func() { lane.index, l.lanes = len(l.lanes), append(l.lanes, lane) })
	watched := reactive.WithDiscard(reactive.WithObserver(lane.ctx, observer{lane}), lane.discarded)
	l.running.Go(func() {
		defer lane.kill(nil)
		lane.As("caller")
		switch err := run(watched, lane); {
		case errors.Is(context.Cause(lane.ctx), errMemory):
			lane.Warn("%v", errMemory)
		case err != nil && ctx.Err() == nil:
			lane.Warn("%v", err)
			if !errors.Is(err, reactive.ErrOverflow) { // which is the Error strategy's lesson
				lane.failure = err
			}
		}
	})
}

// Read makes the next item, in the time that the rate knob gives it.
func (l *Lane) Read(ctx context.Context) (Item, error) {
	if err := l.Sleep(ctx, l.Gap()); err != nil {
		return Item{}, err
	}
	return l.newItem(), nil
}

func (l *Lane) newItem() Item {
	item := Item{born: l.Now(), payload: make([]byte, ItemBytes)}
	l.locked(func() { l.made++; item.N, l.offered = l.made, item.born })
	return item
}

// Produce is a function for flux.Create that offers items at the knob's rate.
func (l *Lane) Produce(ctx context.Context, s *sink.Sink[Item]) error {
	l.locked(func() { l.fed = true })
	for l.Sleep(ctx, l.Gap()) == nil {
		l.Offer(s)
	}
	return ctx.Err()
}

// Offer makes one item and gives it to s.Next.
func (l *Lane) Offer(s *sink.Sink[Item]) {
	item := l.newItem()
	l.happen(func(e *Event) {
		source := l.stages[len(l.stages)-1]
		l.fed, e.Kind, e.Depth, e.Item = true, Made, source.depth, item.String()
		e.Text = "the producer offers " + e.Item
		l.hold(source, e.Item)
	})
	s.Next(item)
}

// Work is the subscriber's work on an item, which takes the knob's delay.
func (l *Lane) Work(ctx context.Context, item fmt.Stringer) error {
	l.locked(func() { l.stages[0].working = labelOf(item) })
	err := l.Sleep(ctx, l.Delay())
	l.locked(func() { l.stages[0].working = "" })
	if err == nil {
		l.Finish(item)
	}
	return err
}

// Finish says that the subscriber is done with an item.
func (l *Lane) Finish(item fmt.Stringer) {
	now := l.Now()
	l.locked(func() {
		l.done++
		l.stages[0].release(labelOf(item))
		if item, ok := item.(Item); ok {
			l.lag = now - item.born
		}
	})
}

// Mark shows the state of a call as a cell.
func (l *Lane) Mark(call any, state State) {
	cell := Cell{Label: labelOf(call), State: state}
	l.happen(func(e *Event) {
		e.Text = fmt.Sprintf("call %s: %s", cell.Label, state)
		l.setCell(cell)
	})
}

func (l *Lane) setCell(cell Cell) {
	if i := slices.IndexFunc(l.cells, func(c Cell) bool { return c.Label == cell.Label }); i >= 0 {
		l.cells[i] = cell
	} else {
		l.cells = append(l.cells, cell)
	}
	i := slices.IndexFunc(l.cells, func(c Cell) bool { return c.State != Waiting && c.State != Working })
	if i >= 0 && len(l.cells) > maxCells {
		l.cells = slices.Delete(l.cells, i, i+1)
	}
}

// Say puts a note under the lane.
func (l *Lane) Say(format string, args ...any) { l.remark(fmt.Sprintf(format, args...), false) }

// Warn is Say for bad news.
func (l *Lane) Warn(format string, args ...any) { l.remark(fmt.Sprintf(format, args...), true) }

func (l *Lane) remark(note string, alarm bool) {
	l.record(l.stamp(), func(e *Event) { l.note, l.alarm, e.Text = note, alarm, note })
}

// Amend has fn add to each view what the runtime's events do not tell.
func (l *Lane) Amend(fn func(*LaneView)) { l.locked(func() { l.amend = fn }) }

// happen holds the goroutine at the clock's gate, and then records an event.
func (l *Lane) happen(describe func(*Event)) {
	event := l.stamp()
	l.clock.pass(l.ctx, func() { l.record(event, describe) })
}

func (l *Lane) stamp() Event {
	return Event{Seconds: l.Now().Seconds(), Kind: Remarked, Lane: l.index, By: l.goroutine()}
}

func (l *Lane) record(event Event, describe func(*Event)) {
	l.locked(func() {
		describe(&event)
		l.events = append(l.events[max(0, len(l.events)+1-maxEvents):], event)
	})
}

func (l *Lane) hold(s *stage, label string) {
	if s.held = append(s.held, label); len(s.held) > maxHeld {
		l.kill(errMemory)
	}
}

func (l *Lane) view() LaneView {
	now := l.Now()
	l.mu.Lock()
	lingers := l.fed && now-l.offered > framePeriod
	view := LaneView{
		Name: l.name, Note: l.note, Alarm: l.alarm, Lag: l.lag.Seconds(),
		Cells: slices.Clone(l.cells[:min(len(l.cells), maxCells)]),
	}
	if l.fed {
		view.Origin = "producer"
	}
	var gauges []func() int
	dropped := 0
	for _, s := range slices.Backward(l.stages) {
		view.Stages, gauges = append(view.Stages, s.view()), append(gauges, s.gauge)
		dropped += s.dropped
	}
	if l.made > 0 {
		view.Figures = []Figure{{"made", l.made, false}, {"done", l.done, false}, {"dropped", dropped, dropped > 0}}
	}
	amend := l.amend
	l.mu.Unlock()

	// A gauge takes its stage's own lock. It tells a queued item from one at the door.
	for i, gauge := range gauges {
		if s := &view.Stages[i]; gauge != nil {
			depth := gauge()
			if i == 0 && lingers && s.Queued > depth {
				view.Origin = "producer waits"
			}
			s.Queued = min(s.Queued, depth)
			s.Items = s.Items[:min(len(s.Items), s.Queued)]
		}
	}
	if amend != nil && len(view.Stages) > 0 {
		amend(&view)
	}
	for _, s := range view.Stages {
		view.Memory += (s.Queued + min(1, len(s.Working))) * ItemBytes
	}
	return view
}

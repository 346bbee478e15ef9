package operators

import (
	"math"

	"github.com/sluice/sluice/reactive"
)

// Window emits what wrap makes of each stretch of items, which ends where config
// or rule say. The rule may be nil.
func Window[T, W any](src Source[T], rule Rule[T], config Cutting, wrap func(Source[T]) W) Source[W] {
	wrapPart := func(p Part[struct{}, T]) W { return wrap(p.Source()) }
	return split(config.Name, src, config.Limit, wrapPart, func(s *splitter[struct{}, T]) {
		w := &windower[T]{splitter: s, size: config.Size}
		if w.size == 0 {
			w.size = math.MaxInt
		}
		if rule != nil {
			w.judge = rule()
		}
		s.router, s.closes = w, true
		w.deadline.open(&s.Pump, config)
	})
}

type windower[T any] struct {
	*splitter[struct{}, T]
	judge       func(T, bool) (cut, error)
	deadline    deadline
	current     *part[struct{}, T] // it stays, and drops items, if its subscriber leaves
	size, count int
	full        bool // current has its last item; a reader's panic may put off the cut
}

func (w *windower[T]) route(run []T) bool {
	switch {
	case w.outer.Queue.Len() > 0 && (w.current == nil || w.unread >= w.maxBacklog):
		return false // downstream has yet to ask for a window
	case !w.hasRoom():
		return w.stall()
	case w.judge != nil:
		w.routeByRule(run)
		return true
	case w.current == nil && !w.begin():
		return true
	}
	n := 0
	if p := w.current; p.flowing() {
		n = p.port.SendRun(run[:min(len(run), w.size-w.count)])
	}
	if w.took(max(n, 1), false); n == 0 {
		w.place(w.current, run[0])
	}
	if w.full {
		w.cut()
	}
	return true
}

// took counts n items for the current window.
func (w *windower[T]) took(n int, last bool) {
	w.in.taken += n
	w.count += n
	w.full = last || w.count == w.size
}

func (w *windower[T]) routeByRule(run []T) {
	for _, item := range run {
		where, err := w.judge(item, w.current == nil)
		if err != nil {
			w.finish(err)
			return
		}
		if where == cutBefore || where == cutOut {
			w.cut()
		}
		if where == cutOut {
			w.in.taken++
			w.in.Discard.Item(item, reactive.Filtered)
			return
		}
		if w.current == nil && !w.begin() {
			return
		}
		w.took(1, where == cutAfter)
		p := w.current
		passed := p.flowing() && p.port.Lend(&w.lease, item)
		if !passed {
			w.place(p, item)
		}
		if w.full {
			w.cut()
			return
		}
		if w.events.Len() > 0 || !passed && (!p.reading || !w.hasRoom()) {
			return
		}
	}
}

// begin reports false once no further window is wanted.
func (w *windower[T]) begin() bool {
	if w.outer.Stopped() {
		return false
	}
	w.current, w.count = w.newPart(struct{}{}), 0
	w.deadline.begin(&w.Pump)
	w.announce(w.current)
	return true
}

func (w *windower[T]) cut() {
	if p := w.current; p != nil {
		w.current, w.full = nil, false
		w.close(p, nil)
	}
}

func (w *windower[T]) tend() {
	if ended, end := w.deadline.poll(); ended {
		w.finish(end)
	} else if w.full || w.current != nil && w.outer.Queue.Len() == 0 && w.deadline.passed(&w.Pump) {
		w.cut()
	}
}

func (w *windower[T]) closed(*part[struct{}, T]) {}

func (w *windower[T]) stop() {
	w.deadline.boundary.Cancel()
	w.deadline.clock.Stop(&w.Pump)
}

package operators

import (
	"slices"

	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/stream"
)

// readers is what a splitter knows of readers that leave one part alone while
// they wait for another.
type readers[K comparable, T any] struct {
	// lasting is set if parts end only with the stream, so that one which waits
	// for its turn is not being read.
	lasting bool
	turns   queue.FIFO[*part[K, T]] // such parts, the one being read first

	legs      map[*part[K, T]][]*stream.Leg // that each part's items go through
	couplings map[*stream.Lockstep]*coupling[K, T]
	crossed   map[*stream.Lockstep]*coupling[K, T] // those with parts in several legs
}

// A coupling is the parts that one stage such as Zip reads, in each of its legs.
type coupling[K comparable, T any] struct {
	links map[link[K, T]]struct{}
	first *stream.Leg
}

type link[K comparable, T any] struct {
	part *part[K, T]
	leg  *stream.Leg
}

// rewiring is a part as the watcher of a shared stream that reads it.
type rewiring[K comparable, T any] struct{ part *part[K, T] }

func (r rewiring[K, T]) Wake() {
	r.part.rewired.Store(true)
	r.part.notify()
}

// admit takes note of a part's reader, or of a change among those who share it.
func (s *splitter[K, T]) admit(p *part[K, T]) {
	if p.reading {
		p.rewired.Store(false)
		s.forget(p)
	}
	p.reading = true
	s.trace(p, p.port.Run())
	s.recount(p, true)
}

// trace follows the items of p downstream, from a reader's run.
func (s *splitter[K, T]) trace(p *part[K, T], run *stream.Run) {
	if s.lasting && p.turn == nil && run.InTurn != nil && run.InTurn != s.Run.InTurn {
		s.lineUp(p, run.InTurn)
	}
	for leg := run.Leg; leg != nil && leg != s.Run.Leg && !slices.Contains(s.legs[p], leg); leg = leg.Outer {
		if s.legs == nil {
			s.legs = map[*part[K, T]][]*stream.Leg{}
			s.couplings, s.crossed = map[*stream.Lockstep]*coupling[K, T]{}, map[*stream.Lockstep]*coupling[K, T]{}
		}
		if s.legs[p] = append(s.legs[p], leg); leg.Junction == nil {
			s.couple(p, leg)
			continue
		}
		for _, shared := range leg.Junction.Watch(rewiring[K, T]{p}) {
			s.trace(p, shared)
		}
	}
}

// lineUp gives p its turn. Readers may subscribe late, and so in any order.
func (s *splitter[K, T]) lineUp(p *part[K, T], turn *stream.Turn) {
	p.turn = turn
	s.turns.Push(p)
	for i := s.turns.Len() - 1; i > 0 && turn.Before((*s.turns.At(i - 1)).turn); i-- {
		follower := *s.turns.At(i - 1)
		if *s.turns.At(i - 1), *s.turns.At(i) = p, follower; i == 1 && !follower.gone {
			s.recount(follower, true)
		}
	}
}

func (s *splitter[K, T]) couple(p *part[K, T], leg *stream.Leg) {
	c := s.couplings[leg.Of]
	if c == nil {
		c = &coupling[K, T]{map[link[K, T]]struct{}{}, leg}
		s.couplings[leg.Of] = c
	}
	if c.links[link[K, T]{p, leg}] = struct{}{}; leg != c.first && s.crossed[leg.Of] == nil {
		s.crossed[leg.Of] = c
		leg.Of.Watch(&s.Pump)
	}
}

// dismiss undoes admit for a part that is gone.
func (s *splitter[K, T]) dismiss(p *part[K, T]) {
	*p.tally -= p.port.Queue.Len()
	for s.turns.Len() > 0 && (*s.turns.At(0)).gone {
		if s.turns.Pop(); s.turns.Len() > 0 && !(*s.turns.At(0)).gone {
			s.recount(*s.turns.At(0), true)
		}
	}
	if s.legs != nil {
		s.forget(p)
	}
}

// forget drops the legs that trace found.
func (s *splitter[K, T]) forget(p *part[K, T]) {
	for _, leg := range s.legs[p] {
		if leg.Junction != nil {
			leg.Junction.Unwatch(rewiring[K, T]{p})
			continue
		}
		c := s.couplings[leg.Of]
		if delete(c.links, link[K, T]{p, leg}); len(c.links) == 0 {
			delete(s.couplings, leg.Of)
			delete(s.crossed, leg.Of)
		}
	}
	delete(s.legs, p)
}

// uncouple counts as unread each part whose reader is waiting for another part.
func (r *room[K, T]) uncouple() {
	for _, c := range r.crossed {
		for l := range c.links {
			r.recount(l.part, true)
		}
	}
	for stage, c := range r.crossed {
		awaited, starved := stage.Awaited(), false
		for l := range c.links {
			starved = starved || l.leg == awaited && !l.part.closed
		}
		for l := range c.links {
			if _, wanted := c.links[link[K, T]{l.part, awaited}]; starved && !wanted {
				r.recount(l.part, false)
			}
		}
	}
}

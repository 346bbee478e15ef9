package operators

import (
	"fmt"
	"time"

	"github.com/sluice/sluice/reactive"
)

// DefaultMaxUnread is how many items may wait in groups or windows that nobody
// is reading.
const DefaultMaxUnread = 65_536

// How long a splitter waits at that limit: briefly if only more items could free
// a reader, and long if one may be on its way.
const (
	briefPatience = time.Second
	longPatience  = time.Minute
)

// room is a splitter's account of its queued items. Those of a slow reader are
// the backlog, for which it waits without end. The others are unread, and only
// reading on can bring them a reader.
type room[K comparable, T any] struct {
	backlog, maxBacklog int
	unread, maxUnread   int

	readers[K, T]

	churns  bool // a reader has left its part early, and so may take another
	clock   clock
	stalled bool
	since   time.Duration
}

// hasRoom reports whether one more item may be placed.
func (r *room[K, T]) hasRoom() bool { return r.backlog < r.maxBacklog && r.unread < r.maxUnread }

// roomLeft returns how many items may be placed, wherever they go.
func (r *room[K, T]) roomLeft() int { return min(r.maxBacklog-r.backlog, r.maxUnread-r.unread) }

// recount moves the items of a part to the count that they now belong in.
func (r *room[K, T]) recount(p *part[K, T], read bool) {
	*p.tally -= p.port.Queue.Len()
	if p.tally = &r.unread; read && (p.turn == nil || *r.turns.At(0) == p) {
		p.tally = &r.backlog
	}
	*p.tally += p.port.Queue.Len()
}

// stall follows a refusal for want of room. It reports whether there is room
// after all, or it has ended the stream.
func (s *splitter[K, T]) stall() bool {
	if s.uncouple(); s.hasRoom() {
		return true
	}
	if s.backlog > 0 { // a reader is slow, and the next may follow it
		s.stalled = false
		return false
	}
	if !s.stalled {
		if s.clock.start.IsZero() {
			s.clock = newClock()
		}
		s.stalled, s.since = true, s.clock.now()
	}
	if !s.clock.reached(&s.Pump, s.since+briefPatience) || s.expectsReader() && !s.clock.reached(&s.Pump, s.since+longPatience) {
		return false
	}
	s.finish(fmt.Errorf("%w: %s: %d items wait in streams that nobody is reading; read more of them at once (FlatMap with a higher flux.Concurrency), or raise flux.MaxUnread",
		reactive.ErrOverflow, s.name, s.unread))
	return true
}

// expectsReader is false if each part that was emitted has its reader, who is
// waiting for items.
func (s *splitter[K, T]) expectsReader() bool {
	fresh, reading := 0, false
	s.live.each(func(p *part[K, T]) {
		if reading = reading || p.reading; p.state.Load() == partFresh {
			fresh++
		}
	})
	return s.churns || !reading || fresh > s.outer.Queue.Len()
}

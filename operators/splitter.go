package operators

import (
	"cmp"
	"sync/atomic"

	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/scheduler"
)

// A router decides which part of a splitter gets which item.
type router[K comparable, T any] interface {
	// route places some of run, and reports whether it could.
	route(run []T) bool
	// tend does what needs no item.
	tend()
	// closed reports a part that takes no more items.
	closed(*part[K, T])
	// stop releases the router's own inputs and timers.
	stop()
}

// splitter is GroupBy and Window: one drain loop that serves the stream of parts
// and each part. It outlives the former, for as long as a part is being read.
type splitter[K comparable, T any] struct {
	stream.Pump
	name    string
	router  router[K, T]
	in      feed[T]
	outer   stream.Port[*part[K, T]]
	events  queue.MPSC[*part[K, T]]
	live    partList[K, T]
	open    int // parts that take more items
	ended   bool
	end     error
	closes  bool            // a part may end before the input does
	claimed bool            // the stream of parts was cancelled, but those that it emitted may yet be read
	stuck   error           // user code waited for a part, in the loop that feeds it
	lease   stream.Lease    // of the stage that reads the parts, while items are routed
	scope   *reactive.Scope // counts it until its input is discarded, which may follow the last part's end
	shown   atomic.Int64
	room[K, T]
}

// split returns the stream of the parts that start's router makes.
func split[K comparable, T, G any](name string, src Source[T], limit int, wrap func(Part[K, T]) G, start func(*splitter[K, T])) Source[G] {
	s := &splitStage[K, T, G]{name: name, src: src, limit: limit, wrap: wrap, start: start}
	return s.node.Init(name, stream.Traits{}, s)
}

type splitStage[K comparable, T, G any] struct {
	node  stream.Node[G]
	name  string
	src   Source[T]
	limit int
	wrap  func(Part[K, T]) G
	start func(*splitter[K, T])
}

func (c *splitStage[K, T, G]) Attach(run *stream.Run, out stream.Out[G], down stream.Down) {
	if out.NeverWaits() {
		flatten := new(out)
		c.open(run, stream.Func(func(p *part[K, T]) bool { return offerPart(p, c.wrap(Part[K, T]{p}), flatten) }), down)
		return
	}
	// User code comes next. If it waits for a part, it must not hold up the
	// loop that feeds it, so it gets a goroutine that hooks and observers do not see.
	parts := stream.New(c.name, stream.Traits{}, func(_ *stream.Run, out stream.Out[*part[K, T]], down stream.Down) { c.open(run, out, down) })
	wrapped := stream.Mapped(&out, func(p *part[K, T]) G { return c.wrap(Part[K, T]{p}) })
	PublishOn(parts, scheduler.Single(), 1).Attach(&stream.Run{Ctx: run.Ctx, Scope: run.Scope}, wrapped, down)
}

func (c *splitStage[K, T, G]) open(run *stream.Run, out stream.Out[*part[K, T]], down stream.Down) {
	s := &splitter[K, T]{name: c.name}
	s.maxUnread, s.maxBacklog = cmp.Or(c.limit, DefaultMaxUnread), prefetchFor(c.src.Traits, 0)
	s.InitHub(run, s)
	s.scope = run.Scope
	s.scope.Enter()
	if run.Probe != nil {
		run.Gauge(func() int { return int(s.shown.Load()) }, s.maxUnread)
	}
	s.outer.Open(run, out, down, &s.Pump)
	c.start(s)
	s.in.open(run.Unclaimed(), &s.Pump, c.src, 0)
	if s.in.refill.sole = true; s.in.queued {
		s.Start()
		s.in.attach()
	} else {
		s.StartAfter(s.in.attach)
	}
}

// Flattener lets a splitter emit to Flatten directly.
func (*flattenOuter[T, R]) Flattener() {}

func (s *splitter[K, T]) Drain() {
	for {
		err := reactive.Try(s.work)
		if err == nil {
			break
		}
		s.finish(err)
	}
	if s.Run.Probe != nil {
		s.shown.Store(int64(s.unread + s.backlog))
	}
}

func (s *splitter[K, T]) work() error {
	for {
		s.serveOuter()
		for p, ok := s.events.Pop(); ok; p, ok = s.events.Pop() {
			p.mark.Store(unmarked)
			s.serve(p)
		}
		if s.stuck != nil && !s.ended {
			s.finish(s.stuck)
			continue
		}
		if s.ended {
			s.in.release(stream.ReasonFor(s.end))
			s.scope.Leave()
			s.scope = nil
			return nil
		}
		s.router.tend()
		if s.ended {
			continue
		}
		if s.outer.Over() && s.open == 0 {
			s.finish(stream.ErrCancelled)
			continue
		}
		if run := s.in.peek(); len(run) > 0 {
			if !s.route(run) {
				return nil
			}
			s.stalled = false
		} else if ended, end := s.in.ended(); ended {
			s.finish(end)
		} else {
			return nil
		}
	}
}

func (s *splitter[K, T]) route(run []T) (moved bool) {
	defer s.lease.Close()
	moved = true // also if a reader panics
	return s.router.route(run)
}

func (s *splitter[K, T]) serveOuter() {
	if s.outer.Over() {
		if s.claimed && !s.Run.Claim.Watch(&s.Pump) {
			s.claimed = false
			s.abandon()
		}
		return
	}
	if s.outer.Flush(); s.outer.Stopped() {
		for s.outer.Queue.Len() > 0 { // their items count as discarded, and they do not
			s.outer.Queue.Pop().Discarded(reactive.Cancelled)
		}
		s.claimed = s.live.first != nil && (s.closes || !s.Run.Enclosed) && s.Run.Claim.Watch(&s.Pump)
		s.abandon()
		s.outer.End(stream.ErrCancelled)
	} else if s.ended && s.outer.Queue.Len() == 0 {
		s.outer.End(cmp.Or(s.end, s.stuck))
	}
}

// abandon ends the parts that will have no reader, once no more are wanted.
func (s *splitter[K, T]) abandon() {
	s.live.each(func(p *part[K, T]) {
		if !s.claimed {
			p.Discarded(reactive.Cancelled)
		}
		if p.state.Load() < partClaimed {
			p.notify() // one that was dropped earlier is still open
		}
	})
}

// serve catches up with what a part's subscriber has done.
func (s *splitter[K, T]) serve(p *part[K, T]) {
	s.lease.End()
	state, queued := p.state.Load(), p.port.Queue.Len()
	switch {
	case p.gone || state == partFresh || state == partClaimed:
		return
	case state != partOpen: // dropped; it stays open, or its key would come again
		s.unread -= queued
		for p.port.Queue.Len() > 0 {
			s.in.Discard.Item(p.port.Queue.Pop(), reactive.Reason(state))
		}
		if p.closed || s.outer.Over() {
			s.retire(p)
		}
		return
	case !p.reading || p.rewired.Load():
		s.admit(p)
	}
	if queued > 0 {
		p.hold()
		p.port.Flush()
		*p.tally -= queued - p.port.Queue.Len()
	}
	if p.port.Stopped() || p.closed && p.port.Queue.Len() == 0 {
		s.churns = s.churns || !p.closed
		s.retire(p)
		s.dismiss(p)
		p.port.End(p.end)
	} else if queued > 0 && p.port.Queue.Len() == 0 {
		p.holds.Store(false)
	}
}

func (s *splitter[K, T]) retire(p *part[K, T]) {
	s.shut(p)
	p.gone = true
	if s.live.remove(p); s.claimed && s.live.first == nil {
		s.claimed = false
		s.Run.Claim.Unwatch(&s.Pump)
	}
}

func (s *splitter[K, T]) shut(p *part[K, T]) {
	if !p.closed {
		p.closed = true
		s.open--
		s.router.closed(p)
	}
}

// close ends a part after its queued items.
func (s *splitter[K, T]) close(p *part[K, T], end error) {
	if !p.closed {
		p.end = end
		s.shut(p)
		s.serve(p)
	}
}

func (s *splitter[K, T]) newPart(key K) *part[K, T] {
	p := &part[K, T]{Key: key, hub: s, tally: &s.unread}
	p.node.Init(s.name, stream.Traits{}, p)
	s.live.add(p)
	s.open++
	return p
}

// announce emits a new part, which usually subscribes to it.
func (s *splitter[K, T]) announce(p *part[K, T]) {
	s.lease.End()
	s.outer.Send(p)
	s.serve(p)
}

// place gives item to p. The loops of routers try [stream.Port.Lend] first.
func (s *splitter[K, T]) place(p *part[K, T], item T) {
	if p.flowing() {
		if s.lease.End(); !p.port.Send(item) {
			if *p.tally++; p.port.Queue.Len() == 1 {
				s.serve(p)
			}
		}
	} else if state := p.state.Load(); p.gone || state != partFresh && state < partClaimed {
		s.in.Discard.Item(item, dropReason(state))
	} else {
		p.port.Queue.Push(item)
		s.unread++
	}
}

// placeRun gives items to p, whose reader runs no user code.
func (s *splitter[K, T]) placeRun(p *part[K, T], items []T) {
	if !p.flowing() {
		for _, item := range items {
			s.place(p, item)
		}
	} else if rest := items[p.port.SendRun(items):]; len(rest) > 0 {
		p.port.Queue.PushAll(rest)
		*p.tally += len(rest)
		s.serve(p)
	}
}

func dropReason(state uint32) reactive.Reason {
	if state < partClaimed {
		return reactive.Reason(state)
	}
	return reactive.Cancelled
}

func (s *splitter[K, T]) finish(end error) {
	if s.ended {
		s.Run.Late(end)
		return
	}
	s.ended, s.end = true, s.Run.End(end)
	s.Halt()
	s.router.stop()
	s.clock.Stop(&s.Pump)
	s.live.each(func(p *part[K, T]) { s.close(p, s.end) })
}

func (s *splitter[K, T]) Halt() { s.in.Cancel() }

// Release is reached only through runtime.Goexit in user code.
func (s *splitter[K, T]) Release(reactive.Reason) {
	if !s.ended {
		s.finish(stream.ErrCancelled)
	}
	s.Drain()
}

package operators

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/internal/demand"
	"github.com/sluice/sluice/internal/drain"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// A plan says what follows a source that completed or failed, and whether it
// had emitted. With no more, that end is the stream's.
type plan[T any] func(end error, emitted bool) (next Source[T], more bool)

// sequence subscribes to one source after another, and carries unused demand
// over. It is Concat, Retry, Repeat, Expand and every kind of fallback.
type sequence[T any] struct {
	arbiter
	run   *stream.Run
	out   stream.Out[T]
	down  stream.Down
	rest  []Source[T]   // follow each completion, if there is no plan
	outer [][]Source[T] // the rests of the Concats that this rest is nested in
	plan  plan[T]
	flow  stream.Flow
	loop  drain.Loop // keeps the stack flat when sources end inside Attach
	next  Source[T]
}

// follow attaches first, and then whatever plan says.
func follow[T any](run *stream.Run, out stream.Out[T], down stream.Down, first Source[T], plan plan[T]) {
	(&sequence[T]{plan: plan, next: first}).start(run, out, down)
}

func (s *sequence[T]) start(run *stream.Run, out stream.Out[T], down stream.Down) {
	s.run, s.out, s.down = run, out, down
	// With no plan and no limit on demand, there is nothing to know about the items.
	if down.OnSubscribe(&s.arbiter); s.plan != nil || s.requested.Load() != reactive.Unbounded {
		s.out = stream.Watched(out, &s.flow)
	}
	s.attachNext()
}

func (s *sequence[T]) attachNext() {
	for owner := s.loop.Enter(); owner; owner = !s.loop.Leave() {
		if s.plan == nil && s.run.Observer == nil {
			s.unnest()
		}
		s.next.Attach(s.run, s.out, s)
	}
}

// unnest takes over the sources of a Concat that comes next. Otherwise each item of
// a chain of ConcatWith that was built in a loop would pass every later link.
func (s *sequence[T]) unnest() {
	for {
		nested, ok := stream.StageOf(&s.next).(*concat[T])
		if !ok {
			return
		}
		if len(s.rest) > 0 {
			s.outer = append(s.outer, s.rest)
		}
		s.next, s.rest = nested.sources[0], nested.sources[1:]
	}
}

func (s *sequence[T]) OnSubscribe(up reactive.Subscription) { s.switchTo(up, s.flow.Used) }

func (s *sequence[T]) OnEnd(end error) {
	more := false
	switch {
	case s.flow.Passing || stream.IsCancelled(end):
	case s.cancelled.Load() || s.run.Ctx.Err() != nil:
		end = cmp.Or(end, stream.ErrCancelled) // what would have followed is missing
	case s.plan == nil:
		if last := len(s.outer) - 1; len(s.rest) == 0 && last >= 0 {
			s.rest, s.outer = s.outer[last], s.outer[:last]
		}
		if more = end == nil && len(s.rest) > 0; more {
			s.next, s.rest = s.rest[0], s.rest[1:]
		}
	default:
		if err := try(func() { s.next, more = s.plan(end, s.flow.Emitted) }); err != nil {
			end = stream.Join(err, end)
		}
	}
	if !more {
		s.down.OnEnd(end)
		return
	}
	s.flow.Emitted = false
	s.attachNext()
}

// arbiter is downstream's subscription to an upstream that comes later, or changes.
type arbiter struct {
	mu        sync.Mutex
	up        reactive.Subscription
	requested demand.Total
	cancelled atomic.Bool
}

// Request may reach an upstream that has ended. The next then finds n in the total.
func (a *arbiter) Request(n int64) {
	a.mu.Lock()
	a.requested.Add(n)
	up := a.up
	a.mu.Unlock()
	if up != nil {
		up.Request(n)
	}
}

func (a *arbiter) Cancel() {
	a.mu.Lock()
	a.cancelled.Store(true)
	up := a.up
	a.mu.Unlock()
	if up != nil {
		up.Cancel()
	}
}

// switchTo gives up the demand that its predecessors have not used.
func (a *arbiter) switchTo(up reactive.Subscription, used int64) {
	a.mu.Lock()
	a.up = up
	n, cancelled := a.requested.Less(used), a.cancelled.Load()
	a.mu.Unlock()
	if cancelled {
		up.Cancel()
	} else if n > 0 {
		up.Request(n)
	}
}

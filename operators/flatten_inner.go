package operators

import (
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// inner is one inner stream of Flatten. It is read in one of three ways:
//
//   - known items are emitted by position, with no subscription;
//   - a Sync source is pulled by the loop's owner, so its items need no atomics;
//   - any other is subscribed to at once, and takes the loop or queues.
type inner[R any] struct {
	stream.Inlet[R]
	parent *flatten[R]
	// marked is set while the inner is in the parent's events or backlog.
	marked atomic.Bool

	src Source[R]

	known bool
	rest  unread[R]

	sync    bool
	started bool
	passing bool         // a Sync source's item is downstream
	pull    func(R) bool // takes a Sync source's items; kept when the inner is reused

	prev, next *inner[R]
}

//go:noinline
func (in *inner[R]) attach() {
	f := in.parent
	in.started = true
	if in.sync && in.pull == nil {
		in.pull = func(item R) bool {
			if !f.Ready() || in.Queue.Len() > 0 {
				in.Queue.Push(item)
			} else {
				in.passing = true
				f.Spend(f.out.Sender()(item))
				in.passing = false
			}
			return true
		}
	}
	if in.sync {
		in.src.Attach(f.Run, stream.Func(in.pull), in)
		return
	}
	if f.Concurrency == 1 && !f.Detached {
		in.src.Attach(f.Run, in.KeepingOut(&f.Pump, &f.out, in), in)
		return
	}
	run := f.Run
	if f.Ordered && f.Concurrency > 1 {
		run = stream.NewTurn(&f.Pump, f.added.Load())
	}
	in.src.Attach(run, stream.FuncAndBulk(func(item R) bool {
		if f.Detached || in.Queue.Len() > 0 || !f.TryOwn() || !in.passOwned(item) {
			in.Queue.Push(item)
			in.Wake()
		}
		return true
	}, in), in)
}

func (in *inner[R]) passOwned(item R) (passed bool) {
	f := in.parent
	defer f.Disown()
	if passed = f.Ready() && in.Clear(); passed {
		f.Spend(f.out.Sender()(item))
		in.Consumed(1)
	}
	return passed
}

// Onward implements [stream.Through].
func (in *inner[R]) Onward() (*stream.Pump, *stream.Out[R]) {
	return &in.parent.Pump, &in.parent.out
}

// Clear implements [stream.Through].
func (in *inner[R]) Clear() bool {
	f := in.parent
	return in.Queue.Len() == 0 && (!f.Ordered || f.values.Len() == 0 && f.backlog.Len() > 0 && *f.backlog.At(0) == in)
}

// Wake tells the parent of a new item, or of the end.
func (in *inner[R]) Wake() {
	if in.sync && !in.parent.Stopped() {
		return // the owner is the caller, and looks next
	}
	f := in.parent
	news := !in.marked.Load() && in.marked.CompareAndSwap(false, true)
	if news {
		f.events.Push(in)
	}
	if !f.Detached || f.Stopped() {
		f.Wake()
	} else if news {
		f.Run.Scope.Enter()
		go f.detached()
	}
}

func (in *inner[R]) OnEnd(end error) {
	if in.passing {
		in.parent.Abort(end) // a panic downstream, which no option may delay
	} else if end != nil && !in.Cancelled() {
		in.parent.fail(end)
	}
	in.Inlet.OnEnd(end)
}

// emit moves some items on, and reports whether it did. Owner only.
func (in *inner[R]) emit() bool {
	f := in.parent
	switch {
	case in.known:
		if !f.Ready() || !in.hasItems() {
			return false
		}
		f.emitKnown(&in.rest)
		return true
	case !in.sync:
		return in.EmitRun(&f.Pump, &f.out, maxSlice) > 0
	case in.Queue.Len() > 0:
		return in.EmitQueued(&f.Pump, &f.out, maxSlice) > 0
	case !in.started:
		in.attach()
	default:
		if ended, _ := in.Ended(); ended {
			return false
		}
		in.Request(int64(f.Prefetch))
	}
	return true
}

// hasItems reports whether demand would move the inner on. Owner only.
func (in *inner[R]) hasItems() bool {
	if !in.known {
		return in.sync || in.Queue.Len() > 0
	}
	// After a failure, known items count as accepted as far as a prefetch goes.
	if f := in.parent; !in.rest.cut && f.failure.Load() != nil {
		in.rest.cut, in.rest.end = true, in.rest.at+min(in.rest.end-in.rest.at, f.Prefetch)
	}
	return in.rest.at < in.rest.end
}

func (in *inner[R]) ended() (bool, error) {
	if in.known {
		return !in.hasItems(), nil
	}
	return in.Ended()
}

func (in *inner[R]) release(reason reactive.Reason) {
	if in.known {
		in.parent.releaseKnown(&in.rest, reason)
		return
	}
	in.marked.Store(false) // a late item announces itself again
	in.Release(reason)
}

// innerSet is the inner streams that a cancellation must reach.
type innerSet[R any] struct {
	mu        sync.Mutex
	first     *inner[R]
	cancelled bool
}

func (s *innerSet[R]) add(in *inner[R]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cancelled {
		in.Cancel() // not subscribed yet, so this calls nothing
		return
	}
	if in.next = s.first; in.next != nil {
		in.next.prev = in
	}
	s.first = in
}

func (s *innerSet[R]) remove(in *inner[R]) (removed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cancelled {
		return false // the canceller walks the list without the lock
	}
	if in.prev != nil {
		in.prev.next = in.next
	} else {
		s.first = in.next
	}
	if in.next != nil {
		in.next.prev = in.prev
	}
	return true
}

func (s *innerSet[R]) cancel() {
	s.mu.Lock()
	first := s.first
	s.first, s.cancelled = nil, true
	s.mu.Unlock()
	for in := first; in != nil; in = in.next {
		in.Cancel()
	}
}

package sink

import (
	"context"
	"sync/atomic"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/demand"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// A Sink is a producer's handle on one subscription. Its methods are safe from
// many goroutines.
type Sink[T any] struct {
	outlet outlet[T]
	cancel context.CancelFunc

	onRequest atomic.Pointer[func(int64)]
	requests  stream.Requests
	hooked    bool
	seen      int64 // demand that the loop's owner has passed to onRequest

	onCancel  []func() // under outlet.mu, as are the next two
	halted    bool
	cancelled bool
}

// Create returns a publisher that runs produce on a new goroutine for each
// subscriber. flux.Create documents it.
func Create[T any](strategy Strategy, produce func(context.Context, *Sink[T]) error) reactive.Publisher[T] {
	check.NotNil("Create", "produce", produce != nil)
	traits := stream.Traits{Latest: strategy.latest}
	return stream.New("Create", traits, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		s := new(Sink[T])
		var ctx context.Context
		ctx, s.cancel = run.Context()
		s.outlet.onOverflow = s.cancel
		if strategy.whenFull == dropNewest && stream.DiscardOf[T](run) == nil {
			s.outlet.sheds, down = true, &shedder[T]{down, &s.outlet}
		}
		s.outlet.init(run, strategy, out, down, (*sinkBody[T])(s))
		run.Scope.Enter() // before Start, which may end the stream
		defer run.Scope.Leave()
		s.outlet.Start()
		if s.outlet.Stopped() {
			s.cancel()
			return
		}
		run.Scope.Go(func() {
			defer s.cancel()
			end := stream.ErrGoexit
			defer func() { s.end(end) }()
			end = reactive.Try(func() error { return produce(ctx, s) })
		})
	})
}

// Next offers an item. If it is requested and no other is ahead of it, it goes
// downstream on the caller's goroutine; else the strategy applies. Next reports
// false once the stream has ended, and from then on discards.
func (s *Sink[T]) Next(item T) bool { return s.outlet.shedding.Load() || s.outlet.offer(item) }

// Requested returns how many more items are wanted than have been offered.
func (s *Sink[T]) Requested() int64 {
	s.outlet.mu.Lock()
	defer s.outlet.mu.Unlock()
	return s.requested()
}

func (s *Sink[T]) requested() int64 {
	unmet := s.outlet.unmet()
	switch {
	case s.outlet.closed:
		return 0
	case unmet == reactive.Unbounded:
		return unmet
	}
	return max(0, unmet-int64(s.outlet.queue.Len()))
}

// AwaitDemand waits until [Sink.Requested] is positive, and returns it. It
// reports false once the stream has ended.
func (s *Sink[T]) AwaitDemand() (int64, bool) {
	s.outlet.mind()
	s.outlet.mu.Lock()
	defer s.outlet.mu.Unlock()
	for ; !s.outlet.closed; s.outlet.await() {
		if n := s.requested(); n > 0 {
			return n, true
		}
	}
	return 0, false
}

// OnRequest calls hook with the demand outstanding now, and then with all new
// demand. The calls never overlap, and hook may call Next. It runs on the
// requester's goroutine, so it should not block. Call OnRequest at most once.
func (s *Sink[T]) OnRequest(hook func(n int64)) {
	check.NotNil("OnRequest", "hook", hook != nil)
	if !s.onRequest.CompareAndSwap(nil, &hook) {
		check.Fail("OnRequest", "hook", "is already set")
	}
	s.outlet.mind()
	s.outlet.Wake()
}

// OnCancel calls hook once if the subscriber leaves before the stream's end: at
// once if it already has.
func (s *Sink[T]) OnCancel(hook func()) {
	check.NotNil("OnCancel", "hook", hook != nil)
	s.outlet.mu.Lock()
	cancelled := s.cancelled
	if !s.halted {
		s.onCancel = append(s.onCancel, hook)
	}
	s.outlet.mu.Unlock()
	if cancelled {
		hook()
	}
}

// Complete ends the stream after the queued items, while the producer's function
// goes on. An error that it then returns joins the result of the blocking call.
func (s *Sink[T]) Complete() { s.end(nil) }

// Fail is [Sink.Complete] with an error.
func (s *Sink[T]) Fail(err error) {
	check.NotNil("Fail", "err", err != nil)
	s.end(err)
}

func (s *Sink[T]) end(err error) {
	o := &s.outlet
	if err == nil && o.Run.Ctx.Err() != nil {
		err = stream.ErrCancelled // the producer stopped because it was told to
	}
	if !o.close(err) {
		o.Run.Late(err)
	}
}

// shedder stands between an outlet that sheds and its subscriber, so that no item
// is dropped once a Request has returned, whoever owns the loop.
type shedder[T any] struct {
	stream.Down
	outlet *outlet[T]
}

func (s *shedder[T]) OnSubscribe(reactive.Subscription) { s.Down.OnSubscribe(s) }

func (s *shedder[T]) Request(n int64) {
	o := s.outlet
	o.Requested().Add(n)
	o.mu.Lock()
	o.stopShedding()
	o.mu.Unlock()
	o.Wake()
}

func (s *shedder[T]) Cancel() { s.outlet.Cancel() }

// sinkBody keeps the pump's callbacks out of Sink's public methods.
type sinkBody[T any] Sink[T]

func (s *sinkBody[T]) Drain() {
	o := &s.outlet
	o.drain()
	if s.seen == reactive.Unbounded {
		return
	}
	// A refused item used no demand, so the hook is asked for another.
	total := demand.Add(o.Requested().Load(), o.refused)
	switch {
	case s.onRequest.Load() == nil:
		return
	case total == reactive.Unbounded:
		o.Owe(s, total)
	case !s.hooked:
		o.Owe(s, (*Sink[T])(s).outstandingAt(total))
	default:
		o.Owe(s, total-s.seen)
	}
	s.hooked, s.seen = true, total
}

// outstandingAt returns what is left of total, less the items offered so far.
func (s *Sink[T]) outstandingAt(total int64) int64 {
	o := &s.outlet
	return max(0, total-o.refused-o.Used()-int64(o.depth()))
}

// Request calls the hook, once the loop is free for its items.
func (s *sinkBody[T]) Request(n int64) {
	s.requests.Forward(n, func(n int64) {
		if err := reactive.Try(func() error { (*s.onRequest.Load())(n); return nil }); err != nil {
			(*Sink[T])(s).end(err)
		}
	})
}

func (s *sinkBody[T]) Halt() {
	o := &s.outlet
	o.mu.Lock()
	s.halted, s.cancelled = true, !o.finished
	o.closeLocked(stream.ErrCancelled)
	hooks, cancelled := s.onCancel, s.cancelled
	o.mu.Unlock()
	if cancelled {
		s.cancel()
		for _, hook := range hooks {
			o.Run.Scope.Report(reactive.Try(func() error { hook(); return nil }))
		}
	}
}

func (s *sinkBody[T]) Release(reason reactive.Reason) { s.outlet.Release(reason) }

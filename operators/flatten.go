package operators

import (
	"errors"
	"sync/atomic"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// Flattening configures [Flatten].
type Flattening struct {
	Name        string // for errors and observers
	Concurrency int    // inner streams at a time
	Prefetch    int    // items held per inner stream
	Ordered     bool   // emit the inner streams one after the other
	DelayErrors bool   // let everything else finish before failing
	// Detached has inner streams only store their items, and emits on another
	// goroutine. That halves their atomic writes. It is not for an ordered stage.
	Detached bool
}

// maxDelayedErrors bounds what DelayErrors keeps.
const maxDelayedErrors = 256

// Flatten emits the items of the stream that fn makes of each item. It is
// FlatMap, ConcatMap, Merge and Concat.
func Flatten[T, R any](src Source[T], fn func(T) Source[R], config Flattening) Source[R] {
	check.NotNil(config.Name, "fn", fn != nil)
	check.Positive(config.Name, "concurrency", config.Concurrency)
	check.Positive(config.Name, "prefetch", config.Prefetch)
	traits := stream.Traits{Mode: min(src.Traits.Mode, stream.Pulled)}
	return stream.New(config.Name, traits, func(run *stream.Run, out stream.Out[R], down stream.Down) {
		f := &flattenOuter[T, R]{discardOuter: stream.DiscardOf[T](run)}
		f.fn = stream.Guard(f.discardOuter, holding(fn))
		f.Flattening, f.out, f.direct.pump = config, out, &f.Pump
		f.Init(run, down, &f.flatten)
		if config.Detached {
			f.detached = func() {
				defer run.Scope.Leave()
				f.Wake()
			}
		}
		src.Attach(run, stream.FuncAndBulk(func(item T) bool { return f.taker()(item) }, f), f)
	})
}

// flatten is the emitting half, which knows inner streams but not what made them.
type flatten[R any] struct {
	stream.Pump
	Flattening
	out stream.Out[R]

	outer    stream.Upstream
	outerEnd stream.Ending
	failure  atomic.Pointer[error] // unordered: the first, which cancels the rest
	attached innerSet[R]
	direct   direct
	detached func() // wakes the loop and leaves the scope; bound once, so that a go statement allocates nothing

	added, retired atomic.Int64

	values queue.SPSC[R]         // of scalar inners that wait for demand, and came before any other
	events queue.MPSC[*inner[R]] // marked inners that the owner has yet to see
	spare  queue.SPSC[*inner[R]] // retired ones, back to the outer side

	// For the loop's owner.
	backlog queue.FIFO[*inner[R]] // ordered: all inners; else those with items
	delayed []error
	scratch []R
	passing unread[R] // the known source that is going straight through
}

func (f *flatten[R]) OnSubscribe(up reactive.Subscription) {
	f.outer.Set(up)
	f.Owe(&f.outer, int64(f.Concurrency))
	f.StartAs(f)
}

// Cancel reaches a direct inner stream itself, for Halt may be under way on another goroutine.
func (f *flatten[R]) Cancel() {
	f.Pump.Cancel()
	f.direct.Cancel()
}

func (f *flatten[R]) OnEnd(end error) {
	if end != nil {
		f.fail(end)
	}
	f.outerEnd.Set(end)
	f.Wake()
	f.Yield()
}

// fail stops all inputs of an unordered stage. An ordered one meets each error
// in its turn.
func (f *flatten[R]) fail(err error) {
	if f.Ordered || f.DelayErrors {
		return
	}
	if f.failure.CompareAndSwap(nil, &err) {
		f.Halt()
		f.Wake()
	} else {
		f.Run.LatePanic(err)
	}
}

func (f *flatten[R]) Drain() {
	failure := f.failure.Load()
	outerEnded, outerEnd := f.outerEnd.Get()
	for f.takeEvents(); !f.Stopped() && f.serveOldest(); f.takeEvents() {
		if f.backlog.Len() > 0 {
			f.Pay()
		}
	}
	switch {
	case f.values.Len() > 0:
	case failure != nil && f.backlog.Len() == 0:
		f.Finish(*failure)
	case outerEnded && f.added.Load() == f.retired.Load() && f.failure.Load() == nil: // one may have come since
		if len(f.delayed) == 0 {
			f.Finish(outerEnd)
		} else if f.delay(outerEnd); len(f.delayed) == 1 {
			f.Finish(f.delayed[0])
		} else {
			f.Finish(errors.Join(f.delayed...))
		}
	}
}

func (f *flatten[R]) takeEvents() {
	for in, ok := f.events.Pop(); ok; in, ok = f.events.Pop() {
		if f.Ordered {
			f.backlog.Push(in)
		} else {
			f.file(in)
		}
	}
}

// serveOldest moves the values or the first inner of the backlog on, and reports
// whether it could.
func (f *flatten[R]) serveOldest() bool {
	if f.values.Len() > 0 {
		n := stream.EmitFrom(&f.values, &f.Pump, &f.out, maxSlice)
		f.Owe(&f.outer, int64(n))
		return n > 0
	}
	if f.backlog.Len() == 0 {
		return false
	}
	in := *f.backlog.At(0)
	if !f.Ordered {
		if !f.Ready() {
			return false
		}
		in.emit()
		f.file(f.backlog.Pop())
		return true
	}
	moved := in.emit()
	if ended, end := in.ended(); ended {
		f.retire(f.backlog.Pop(), end)
		return true
	}
	return moved
}

// file decides what becomes of a marked inner of an unordered stage.
func (f *flatten[R]) file(in *inner[R]) {
	for {
		if in.sync && !f.Ready() {
			in.emit() // prefetches, which may show its end
		}
		if ended, end := in.ended(); ended {
			f.retire(in, end)
			return
		}
		if in.hasItems() {
			f.backlog.Push(in)
			return
		}
		in.marked.Store(false)
		if ended, _ := in.ended(); !ended && !in.hasItems() || !in.marked.CompareAndSwap(false, true) {
			return
		}
	}
}

func (f *flatten[R]) retire(in *inner[R], end error) {
	f.retired.Add(1)
	f.Owe(&f.outer, 1)
	if f.DelayErrors && !stream.IsCancelled(end) {
		f.delay(end)
	} else if end != nil && (f.Ordered || f.DelayErrors) {
		f.Finish(end)
	}
	if in.known {
		in.release(reactive.Failed) // only a failure leaves items unread
	} else if removed := f.attached.remove(in); !removed || !in.sync {
		return // another goroutine may still be looking at it
	}
	*in = inner[R]{parent: f, pull: in.pull}
	f.spare.Push(in)
}

func (f *flatten[R]) delay(err error) {
	if stream.IsFailure(err) && len(f.delayed) < maxDelayedErrors {
		f.delayed = append(f.delayed, err)
	}
}

func (f *flatten[R]) Halt() {
	f.outer.Cancel()
	f.attached.cancel()
	f.direct.Cancel()
}

func (f *flatten[R]) Release(reason reactive.Reason) {
	f.releaseKnown(&f.passing, reason)
	if f.values.Len() > 0 {
		stream.DiscardAll(&f.values, stream.DiscardOf[R](f.Run), reason)
	}
	for f.backlog.Len() > 0 {
		f.backlog.Pop().release(reason)
	}
	for in, ok := f.events.Pop(); ok; in, ok = f.events.Pop() {
		in.release(reason)
	}
}

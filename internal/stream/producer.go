package stream

import (
	"cmp"
	"context"

	"github.com/sluice/sluice/internal/demand"
	"github.com/sluice/sluice/reactive"
)

// Producer is the emitting side of a source that blocks. It has a goroutine of
// its own, which alone emits, so an item costs no atomic write.
type Producer[T any] struct {
	// Ctx ends when the subscription does.
	Ctx context.Context

	cursor    Cursor
	cancel    context.CancelFunc
	requested demand.Total
	used      int64
	more      chan struct{}
	out       Out[T]
	discard   reactive.Discard[T]
	// failure is a panic from downstream. It must not unwind through the
	// source's function, which may be user code that recovers.
	failure error
}

// Blocking returns a source that runs produce on a new goroutine, and ends with
// its result.
func Blocking[T any](name string, produce func(*Producer[T]) error) Source[T] {
	return New(name, Traits{}, func(run *Run, out Out[T], down Down) {
		p := &Producer[T]{more: make(chan struct{}, 1), out: out, discard: DiscardOf[T](run)}
		p.Ctx, p.cancel = run.Context()
		down.OnSubscribe(p)
		run.Go(func() {
			end := ErrGoexit
			defer func() { down.OnEnd(p.finish(run, end)) }()
			if !p.cursor.Stopped() {
				end = reactive.Try(func() error { return produce(p) })
			}
		})
	})
}

// finish returns the source's end, given that of its function.
func (p *Producer[T]) finish(run *Run, end error) error {
	if p.failure != nil || p.cursor.Stopped() || end == nil && run.Ctx.Err() != nil {
		run.LatePanic(end)
		end = cmp.Or(p.failure, ErrCancelled)
	}
	p.cancel()
	return run.End(end)
}

// Request implements [reactive.Subscription].
func (p *Producer[T]) Request(n int64) {
	p.requested.Add(n)
	select {
	case p.more <- struct{}{}:
	default:
	}
}

// Cancel implements [reactive.Subscription].
func (p *Producer[T]) Cancel() {
	p.cursor.stopped.Store(true)
	p.cancel()
}

// Await waits for demand. It reports false once the subscription has ended.
func (p *Producer[T]) Await() bool {
	for p.requested.Load() <= p.used {
		select {
		case <-p.more:
		case <-p.Ctx.Done():
			return false
		}
	}
	return !p.cursor.Stopped()
}

// Emit waits for demand and emits item, or discards it. It reports whether the
// subscription goes on.
func (p *Producer[T]) Emit(item T) (more bool) {
	if p.requested.Load() <= p.used || p.cursor.Stopped() {
		if !p.Await() {
			p.discard.Item(item, reactive.Cancelled)
			return false
		}
	}
	returned := false
	defer func() {
		if !returned {
			p.fail(recover())
		}
	}()
	if p.out.Sender()(item) {
		p.used++
	}
	returned = true
	return !p.cursor.Stopped()
}

func (p *Producer[T]) fail(panicValue any) {
	switch {
	case panicValue == nil:
	case p.cursor.Stopped(): // downstream no longer listens
		reactive.ScopeOf(p.Ctx).Report(reactive.Recovered(panicValue))
	default:
		p.failure = reactive.Recovered(panicValue)
		p.Cancel()
	}
}

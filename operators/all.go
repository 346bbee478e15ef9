package operators

import (
	"context"
	"errors"
	"iter"

	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// All returns the items as a sequence. An error is its last pair. The loop's
// body runs on the caller's goroutine.
func All[T any](ctx context.Context, src Source[T]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		pull := pullQueued[T]
		if src.Traits.Mode == stream.Sync {
			pull = pullDirectly[T]
		}
		if left, err := pull(ctx, src, yield); left {
			reactive.ScopeOf(ctx).Report(err) // the loop is gone, and can be told nothing
		} else if err != nil {
			var zero T
			yield(zero, err)
		}
	}
}

// pullDirectly runs the body inside the pipeline, which is on this goroutine.
func pullDirectly[T any](ctx context.Context, src Source[T], yield func(T, error) bool) (left bool, err error) {
	b := new(struct {
		blocking
		inBody, left bool
	})
	b.open(ctx, "All")
	b.Run.InBody = &b.inBody
	defer func() {
		if err = b.wait(); b.left {
			left, err = true, b.scope.Wait()
		}
	}()
	src.Attach(&b.Run, stream.Func(func(item T) bool {
		b.inBody = true
		b.left = !yield(item, nil)
		b.inBody = false
		if b.left || b.Watching() && ctx.Err() != nil {
			b.Cancel()
		}
		return true
	}), b)
	// A stage that emits at its end, as Buffer does, has recovered from the panic.
	if panicked, ok := errors.AsType[*reactive.PanicError](b.result); ok && b.inBody {
		panic(panicked.Value)
	}
	return false, nil
}

// pullQueued takes items from a queue, so that no emitter ever waits for the body.
// It reads ahead only of a boundary that does so itself.
func pullQueued[T any](ctx context.Context, src Source[T], yield func(T, error) bool) (left bool, err error) {
	p := &puller[T]{news: make(chan struct{}, 1), ahead: max(1, int(src.Traits.Ahead))}
	p.open(ctx, "All")
	defer func() {
		p.Cancel()
		err = p.wait()
		discard := stream.DiscardOf[T](&p.Run)
		for item, ok := p.queue.Pop(); ok; item, ok = p.queue.Pop() {
			discard.Item(item, reactive.Cancelled)
		}
		if left {
			err = p.scope.Wait()
		} else if err == nil && p.interrupted {
			err = ctx.Err()
		}
	}()
	out := stream.FuncAndBulk(func(item T) bool {
		p.queue.Push(item)
		p.signal()
		return true
	}, p)
	if src.Traits.Ahead > 0 { // a synchronous source fills the boundary's whole queue inside Attach
		p.scope.Go(func() { src.Attach(&p.Run, out, p) })
	} else {
		src.Attach(&p.Run, out, p)
	}
	for consumed := 0; ; {
		if p.interrupted = p.Watching() && ctx.Err() != nil; p.interrupted {
			return false, nil
		}
		ended, _ := p.ending.Get()
		item, ok := p.queue.Pop()
		switch {
		case !ok && ended:
			return false, nil
		case !ok:
			<-p.news
		case !yield(item, nil):
			return true, nil
		default:
			if consumed++; consumed == stream.Replenish(p.ahead) && !ended {
				p.Request(int64(consumed))
				consumed = 0
			}
		}
	}
}

type puller[T any] struct {
	blocking
	queue       queue.SPSC[T]
	ending      stream.Ending
	news        chan struct{}
	ahead       int
	interrupted bool
}

func (p *puller[T]) OnSubscribe(up reactive.Subscription) {
	p.Set(up)
	up.Request(int64(p.ahead))
}

func (p *puller[T]) Passive() {}

func (p *puller[T]) TakeAll(items []T, c *stream.Cursor) {
	p.queue.PushAll(stream.TakeUpTo(c, items, len(items)))
	p.signal()
}

func (p *puller[T]) OnEnd(end error) {
	p.ending.Set(end)
	p.signal()
	p.blocking.OnEnd(end)
}

func (p *puller[T]) signal() {
	select {
	case p.news <- struct{}{}:
	default:
	}
}

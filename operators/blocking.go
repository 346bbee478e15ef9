package operators

import (
	"context"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// unbounded is a terminal that requests everything.
type unbounded struct{ stream.Terminal }

func (u *unbounded) OnSubscribe(up reactive.Subscription) {
	u.Set(up)
	if !u.Cancelled() {
		up.Request(reactive.Unbounded)
	}
}

// blocking is the end of a pipeline whose caller waits for it.
type blocking struct {
	unbounded
	scope  reactive.Scope
	result error
}

func (b *blocking) open(ctx context.Context, name string) { b.Open(ctx, &b.scope, name) }

func (b *blocking) OnEnd(end error) {
	b.result = b.Result(end)
	b.Close(b.result)
}

// wait returns once everything that the run started has ended.
func (b *blocking) wait() error {
	cleanup := b.scope.Wait()
	return stream.Join(stream.Public(b.result), cleanup)
}

// ForEach calls fn with each item, and waits for the run's end.
func ForEach[T any](ctx context.Context, src Source[T], fn func(T) error) error {
	check.NotNil("ForEach", "fn", fn != nil)
	run := new(struct {
		end  blocking
		last stream.Last[T]
	})
	b, name := &run.end, "ForEach"
	if reactive.ObserverOf(ctx) != nil {
		name = labelled(name, fn)
	}
	b.open(ctx, name)
	each := fn
	if b.Watching() {
		each = func(item T) error {
			if err := fn(item); err != nil {
				return err
			}
			return ctx.Err()
		}
	}
	src.Attach(&b.Run, run.last.Out(each, &b.Terminal), b)
	return b.wait()
}

// ToSlice collects all items. With an error it returns those that came before.
func ToSlice[T any](ctx context.Context, src Source[T]) ([]T, error) {
	c := new(collector[T])
	b := &c.end
	b.open(ctx, "ToSlice")
	src.Attach(&b.Run, stream.FuncAndBulk(func(item T) bool {
		c.items = append(c.items, item)
		if b.Watching() && ctx.Err() != nil {
			b.Cancel()
		}
		return true
	}, c), b)
	err := b.wait()
	return c.items, err
}

type collector[T any] struct {
	end   blocking // not embedded: each promoted method is compiled per element type
	items []T
}

func (c *collector[T]) Passive() {}

func (c *collector[T]) TakeAll(items []T, cursor *stream.Cursor) {
	c.items = append(c.items, stream.TakeUpTo(cursor, items, len(items))...)
}

// Drain subscribes subscriber to publisher, and waits until everything that the
// run started has ended. It returns the stream's error.
func Drain[T any](ctx context.Context, publisher reactive.Publisher[T], subscriber reactive.Subscriber[T]) error {
	check.NotNil("Drain", "subscriber", subscriber != nil)
	var scope reactive.Scope
	src := From(publisher)
	result := stream.Subscribe(reactive.WithScope(ctx, &scope), &src, subscriber)
	cleanup := scope.Wait()
	return stream.Join(*result, cleanup)
}

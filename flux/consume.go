package flux

import (
	"context"
	"iter"

	"github.com/sluice/sluice/operators"
	"github.com/sluice/sluice/reactive"
)

// ForEach requests everything, calls fn with each item, and returns when nothing
// of the run is left running. An error from fn cancels the run and is returned.
// The calls never overlap, but run on whichever goroutine emits.
func (f Flux[T]) ForEach[_ Lazy](ctx context.Context, fn func(T) error) error {
	return forEach(ctx, f.src, fn)
}

// forEach keeps the method small enough to be inlined. Otherwise a short caller is
// inlined in its place, and the compiler then inlines nothing in that caller's fn.
//
//go:noinline
func forEach[T any](ctx context.Context, src operators.Source[T], fn func(T) error) error {
	return operators.ForEach(ctx, claimed(src, false), fn)
}

// ToSlice requests and holds everything. With an error it also returns the items
// that came before.
func (f Flux[T]) ToSlice[_ Lazy](ctx context.Context) ([]T, error) {
	return operators.ToSlice(ctx, f.src)
}

// All returns the items for a range loop, whose body runs on the caller's
// goroutine. An error is the last pair. Leaving the loop cancels the run, and
// waits for its end.
//
// It requests one item at a time. Behind PublishOn, MapAsync or Share it reads
// ahead as far as they do, up to 255 items, and discards those when the loop is left.
// Behind FlatMap or Create each item passes a queue, so ForEach is faster there.
func (f Flux[T]) All[_ Lazy](ctx context.Context) iter.Seq2[T, error] {
	return operators.All(ctx, claimed(f.src, true))
}

// Drain is a Subscribe that waits until nothing of the run is left running. It
// returns the error that subscriber was given, joined with those of the clean-up.
func Drain[T any](ctx context.Context, publisher reactive.Publisher[T], subscriber reactive.Subscriber[T]) error {
	return operators.Drain(ctx, sourceOf(publisher), subscriber)
}

// BlockFirst requests one item and returns it, or [ErrEmpty]. It cancels the
// rest of the run, and waits for its end.
func (f Flux[T]) BlockFirst[_ Lazy](ctx context.Context) (T, error) { return f.Next().Await(ctx) }

// BlockLast requests everything and returns the last item, or [ErrEmpty]. It
// discards the others as filtered.
func (f Flux[T]) BlockLast[_ Lazy](ctx context.Context) (T, error) { return f.Last().Await(ctx) }

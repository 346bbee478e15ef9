package operators

import (
	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// Fold emits what fn makes of all items, starting from seed's result.
func Fold[T, R any](name string, src Source[T], seed func() R, fn func(R, T) R) Source[R] {
	check.NotNil(name, "seed", seed != nil)
	check.NotNil(name, "fn", fn != nil)
	return reduce(name, src, func(r *reducer[R]) stream.Out[T] {
		r.value, r.has = seed(), true
		return folding(r, nil, fn)
	})
}

// Reduce is [Fold] that starts from the first item, and is empty if src is.
func Reduce[T any](src Source[T], fn func(T, T) T) Source[T] {
	check.NotNil("Reduce", "fn", fn != nil)
	return reduce("Reduce", src, func(r *reducer[T]) stream.Out[T] { return folding(r, identity[T], fn) })
}

func identity[T any](item T) T { return item }

//go:noinline
func folding[T, R any](r *reducer[R], first func(T) R, fn func(R, T) R) stream.Out[T] {
	r.discard, fn = stream.DiscardOf[R](r.Run), guardSecond(stream.DiscardOf[T](r.Run), fn)
	return stream.FuncAndBulk(func(item T) bool {
		if r.has {
			r.value = fn(r.value, item)
		} else {
			r.value, r.has = first(item), true
		}
		return true
	}, &fold[T, R]{r, first, fn})
}

type fold[T, R any] struct {
	r     *reducer[R]
	first func(T) R
	fn    func(R, T) R
}

func (f *fold[T, R]) TakeAll(items []T, c *stream.Cursor) {
	r, fn := f.r, f.fn
	if !r.has && c.More(len(items)) {
		r.value, r.has = f.first(stream.TakeUpTo(c, items, 1)[0]), true
	}
	from, value := c.Taken, r.value
	items = items[:from+int(min(int64(len(items)-from), c.Budget))]
	for i := from; i < len(items) && !c.Stopped(); i++ {
		c.Taken = i + 1
		value = fn(value, items[i])
		r.value = value
	}
	c.Budget -= int64(c.Taken - from)
}

// guardSecond is [stream.Guard] for a function whose second argument is the item.
//
//go:noinline
func guardSecond[A, T, R any](discard reactive.Discard[T], fn func(A, T) R) func(A, T) R {
	if discard == nil {
		return fn
	}
	var first A // calls never overlap
	guarded := stream.Guard(discard, func(item T) R { return fn(first, item) })
	return func(a A, item T) R {
		first = a
		return guarded(item)
	}
}

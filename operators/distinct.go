package operators

import (
	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// Distinct drops each item whose key it has seen before.
func Distinct[T any, K comparable](src Source[T], key func(T) K) Source[T] {
	check.NotNil("Distinct", "key", key != nil)
	return stream.New("Distinct", src.Traits, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		seen := map[K]struct{}{}
		src.Attach(run, stream.Filtered(out, func(item T) bool {
			before := len(seen)
			seen[key(item)] = struct{}{}
			return len(seen) > before
		}, stream.DiscardOf[T](run)), down)
	})
}

// DistinctUntilChanged drops each item whose key is that of the item before.
func DistinctUntilChanged[T any, K comparable](src Source[T], key func(T) K) Source[T] {
	check.NotNil("DistinctUntilChanged", "key", key != nil)
	return stream.New("DistinctUntilChanged", src.Traits, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		c := &changes[T, K]{key: key, out: out, discard: stream.DiscardOf[T](run)}
		if c.discard != nil {
			c.key = stream.Guard(c.discard, func(item T) K {
				k := key(item)
				_ = k == c.last // a key that cannot be compared panics here, under the guard
				return k
			})
		}
		src.Attach(run, stream.FuncAndBulk(func(item T) bool { return c.taker()(item) }, c), down)
	})
}

type changes[T any, K comparable] struct {
	key     func(T) K
	last    K
	started bool
	out     stream.Out[T]
	discard reactive.Discard[T]
}

func (c *changes[T, K]) TakeAll(items []T, cursor *stream.Cursor) {
	stream.TakeEach(items, cursor, c.taker())
}

func (c *changes[T, K]) taker[_ lazy]() func(T) bool {
	send := c.out.Sender()
	return func(item T) bool {
		key := c.key(item)
		if c.started && key == c.last {
			c.discard.Item(item, reactive.Filtered)
			return false
		}
		c.last, c.started = key, true
		return send(item)
	}
}

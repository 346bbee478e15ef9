package operators

import (
	"sync/atomic"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// Take passes on the first n items, and requests no more than n in all.
func Take[T any](src Source[T], n int) Source[T] {
	check.NotNegative("Take", "n", n)
	return stream.New("Take", src.Traits, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		t := &take[T]{Relay: stream.Relay{Down: down}, out: out, left: n}
		t.unrequested.Store(int64(n))
		src.Attach(run, stream.FuncAndBulk(func(item T) bool {
			used := t.out.Sender()(item)
			if t.left--; t.left == 0 {
				t.Finish(nil)
			} else if !used {
				t.Request(1)
			}
			return true
		}, t), t)
	})
}

type take[T any] struct {
	stream.Relay
	out         stream.Out[T]
	left        int
	unrequested atomic.Int64
}

func (t *take[T]) TakeAll(items []T, c *stream.Cursor) {
	budget := c.Budget
	stream.Pass(&t.out, items[:min(int64(min(len(items), t.left)), budget)], c)
	refused := c.Budget - (budget - int64(c.Taken))
	c.Budget -= refused
	if t.left -= c.Taken; t.left == 0 {
		t.Finish(nil)
	} else if refused > 0 {
		t.Request(refused)
	}
}

func (t *take[T]) OnSubscribe(up reactive.Subscription) {
	t.Interpose(up, t)
	if t.left == 0 {
		t.Finish(nil)
	}
}

func (t *take[T]) Request(n int64) {
	for left := t.unrequested.Load(); left > 0; left = t.unrequested.Load() {
		if n := min(n, left); t.unrequested.CompareAndSwap(left, left-n) {
			t.Up.Request(n)
			return
		}
	}
}

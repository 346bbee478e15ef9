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
		t, next := &take{Relay: stream.Relay{Down: down}, left: n}, out.Next()
		t.unrequested.Store(int64(n))
		src.Attach(run, stream.Func(func(item T) bool {
			used := next(item)
			if t.left--; t.left == 0 {
				t.Finish(nil)
			} else if !used {
				t.Request(1)
			}
			return true
		}), t)
	})
}

type take struct {
	stream.Relay
	left        int
	unrequested atomic.Int64
}

func (t *take) OnSubscribe(up reactive.Subscription) {
	t.Interpose(up, t)
	if t.left == 0 {
		t.Finish(nil)
	}
}

func (t *take) Request(n int64) {
	for left := t.unrequested.Load(); left > 0; left = t.unrequested.Load() {
		if n := min(n, left); t.unrequested.CompareAndSwap(left, left-n) {
			t.Up.Request(n)
			return
		}
	}
}

package operators

import (
	"sync"
	"time"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// BufferTimeout collects items into batches of n, and emits a shorter one once
// its first item is maxWait old.
func BufferTimeout[T any, S ~[]T](src Source[T], n int, maxWait time.Duration) Source[S] {
	check.Positive("BufferTimeout", "n", n)
	check.Positive("BufferTimeout", "maxWait", maxWait)
	traits := stream.Traits{Mode: min(src.Traits.Mode, stream.Pulled)}
	return stream.New("BufferTimeout", traits, func(run *stream.Run, out stream.Out[S], down stream.Down) {
		b := &timedBuffer[T, S]{size: n, room: min(n, firstBatch), maxWait: maxWait, out: out}
		b.Init(run, down, b)
		if run.Probe != nil {
			run.Gauge(b.depth, n)
		}
		src.Attach(run, stream.FuncAndBulk(func(item T) bool {
			b.add(item)
			return true
		}, b), b)
	})
}

// timedBuffer keeps exactly one batch requested or held, so every item has room.
type timedBuffer[T any, S ~[]T] struct {
	stream.Pump
	up      stream.Upstream
	ending  stream.Ending
	size    int
	maxWait time.Duration
	out     stream.Out[S]

	mu    sync.Mutex
	batch S
	room  int
	since time.Time
	alarm stream.Alarm
}

func (b *timedBuffer[T, S]) OnSubscribe(up reactive.Subscription) {
	b.up.Set(up)
	b.Owe(&b.up, int64(b.size))
	b.Start()
}

func (b *timedBuffer[T, S]) TakeAll(items []T, c *stream.Cursor) {
	b.add(stream.TakeUpTo(c, items, len(items))...)
}

func (b *timedBuffer[T, S]) add(items ...T) {
	b.mu.Lock()
	if b.batch == nil {
		b.batch = make(S, 0, max(b.room, len(items)))
		if len(items) < b.size {
			b.since = time.Now()
			b.alarm.Set(&b.Pump, b.maxWait)
		}
	}
	b.batch = append(b.batch, items...)
	full := len(b.batch) == b.size
	b.mu.Unlock()
	if full {
		b.Wake()
	}
}

func (b *timedBuffer[T, S]) OnEnd(end error) {
	b.ending.Set(end)
	b.Wake()
}

func (b *timedBuffer[T, S]) Drain() {
	ended, end := b.ending.Get()
	if stream.IsCancelled(end) {
		b.Finish(end) // the context has ended, so no partial batch is wanted
		return
	}
	if b.Ready() {
		if batch := b.take(ended); batch != nil {
			b.Spend(b.out.Send(batch))
			b.Owe(&b.up, int64(len(batch)))
		}
	}
	if ended && b.depth() == 0 {
		b.Finish(end)
	}
}

// take removes the batch if it is due, or if forced.
func (b *timedBuffer[T, S]) take(force bool) S {
	b.mu.Lock()
	defer b.mu.Unlock()
	batch := b.batch
	if batch == nil || !force && len(batch) < b.size && time.Since(b.since) < b.maxWait {
		return nil
	}
	b.alarm.Stop(&b.Pump)
	b.batch, b.room = nil, len(batch)
	return batch
}

func (b *timedBuffer[T, S]) depth() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.batch)
}

func (b *timedBuffer[T, S]) Halt() { b.up.Cancel() }

func (b *timedBuffer[T, S]) Release(reason reactive.Reason) {
	if batch := b.take(true); batch != nil {
		stream.DiscardOf[T](b.Run).Items(batch, reason)
	}
}

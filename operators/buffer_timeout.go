package operators

import (
	"sync"
	"sync/atomic"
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
		b := &timedBuffer[T, S]{size: n, room: min(n, firstBatch), maxWait: maxWait, out: out, clock: newClock()}
		b.Init(run, down, b)
		if run.Probe != nil {
			run.Gauge(b.depth, n)
		}
		src.Attach(run, stream.FuncAndBulk(func(item T) bool {
			if n := b.count.Load(); n > 0 && n < int64(len(b.slots)) {
				if b.slots[n] = item; b.count.CompareAndSwap(n, n+1) {
					return true
				}
			}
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

	// An item that neither begins nor ends a batch needs no lock. Upstream writes it
	// to the next slot and then counts it, which fails if the batch was taken meanwhile.
	count atomic.Int64
	slots S // upstream's own view of batch

	mu    sync.Mutex
	batch S // count is its length
	room  int
	due   time.Duration
	clock clock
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
			now := b.clock.now()
			b.due = later(now, b.maxWait)
			b.clock.wakeBy(&b.Pump, now, b.due)
		}
	}
	b.batch = append(b.batch[:b.depth()], items...)
	b.count.Store(int64(len(b.batch)))
	full := len(b.batch) == b.size
	if b.slots = nil; !full {
		b.slots = b.batch[:min(cap(b.batch), b.size-1)]
	}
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
	if b.batch == nil || !force && b.depth() < b.size && !b.clock.reached(&b.Pump, b.due) {
		return nil
	}
	n := int(b.count.Swap(0))
	batch := b.batch[:n:n] // upstream may be writing to the next slot
	b.batch, b.room = nil, n
	return batch
}

func (b *timedBuffer[T, S]) depth() int { return int(b.count.Load()) }

func (b *timedBuffer[T, S]) Halt() { b.up.Cancel() }

func (b *timedBuffer[T, S]) Release(reason reactive.Reason) {
	if batch := b.take(true); batch != nil {
		stream.DiscardOf[T](b.Run).Items(batch, reason)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.clock.Stop(&b.Pump)
}

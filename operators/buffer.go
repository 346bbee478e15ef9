package operators

import (
	"sync/atomic"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/demand"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// firstBatch caps the room that a batch starts with, until one has grown larger.
const firstBatch = 1024

// Buffer collects items into batches of n. The last may be shorter.
func Buffer[T any, S ~[]T](src Source[T], n int) Source[S] {
	check.Positive("Buffer", "n", n)
	traits := stream.Traits{Mode: src.Traits.Mode}
	return stream.New("Buffer", traits, func(run *stream.Run, out stream.Out[S], down stream.Down) {
		b := &buffer[T, S]{run: run, size: n, room: min(n, firstBatch), out: out}
		b.Down = down
		src.Attach(run, stream.FuncAndBulk(func(item T) bool {
			if b.batch == nil {
				b.batch = make(S, 0, b.room)
			}
			if b.batch = append(b.batch, item); len(b.batch) == n {
				b.emit()
			}
			return true
		}, b), b)
	})
}

// buffer needs no drain loop: it requests items only for batches that were
// requested, so there is demand for every batch that it holds.
type buffer[T any, S ~[]T] struct {
	stream.Relay
	run        *stream.Run
	size, room int
	out        stream.Out[S]
	batch      S
	cancelled  atomic.Bool
}

func (b *buffer[T, S]) OnSubscribe(up reactive.Subscription) { b.Interpose(up, b) }

func (b *buffer[T, S]) Request(n int64) { b.Up.Request(demand.Mul(n, int64(b.size))) }

func (b *buffer[T, S]) Cancel() {
	b.cancelled.Store(true)
	b.Up.Cancel()
}

func (b *buffer[T, S]) TakeAll(items []T, c *stream.Cursor) {
	for c.More(len(items)) {
		if b.batch == nil {
			b.batch = make(S, 0, b.room)
		}
		if b.batch = append(b.batch, stream.TakeUpTo(c, items, b.size-len(b.batch))...); len(b.batch) == b.size {
			b.emit()
		}
	}
}

func (b *buffer[T, S]) emit() {
	batch := b.batch
	b.batch, b.room = nil, len(batch)
	if !b.out.Send(batch) {
		b.Request(1)
	}
}

func (b *buffer[T, S]) OnEnd(end error) {
	batch := b.batch
	b.batch = nil
	if len(batch) > 0 {
		if b.cancelled.Load() || stream.IsCancelled(end) {
			stream.DiscardOf[T](b.run).Items(batch, reactive.Cancelled)
		} else if err := b.flush(batch); b.cancelled.Load() {
			b.run.Scope.Report(err) // downstream no longer listens
		} else if err != nil {
			end = stream.Join(err, end)
		}
	}
	b.Down.OnEnd(end)
}

// flush emits the last batch. No pump is left to end the stream if that does not return.
func (b *buffer[T, S]) flush(batch S) (panicked error) {
	returned := false
	defer func() {
		if !returned {
			b.Down.OnEnd(stream.ErrGoexit)
		}
	}()
	panicked, returned = try(func() { b.out.Send(batch) }), true
	return panicked
}

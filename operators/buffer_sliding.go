package operators

import (
	"slices"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// BufferSliding begins a batch of n at every step-th item.
func BufferSliding[T any, S ~[]T](src Source[T], n, step int) Source[S] {
	check.Positive("BufferSliding", "n", n)
	check.Positive("BufferSliding", "step", step)
	if step < n {
		src = unacked("BufferSliding", src)
	}
	return stream.New("BufferSliding", modeOf(src.Traits), func(run *stream.Run, out stream.Out[S], down stream.Down) {
		b := &slidingBuffer[T, S]{size: n, step: step, out: out}
		b.init(run, down, b, b.add)
		b.alone, b.hold = true, b.fill
		b.attach(src)
	})
}

// unacked fails at an item that must be acked, for a stage that uses items more
// than once or for an unknown time.
func unacked[T any](stage string, src Source[T]) Source[T] {
	if !reactive.MayBranch[T]() {
		return src
	}
	return stream.Named(TryMap(src, func(item T) (T, error) { return item, stream.Uncounted(stage, item) }), stage+" check")
}

type slidingBuffer[T any, S ~[]T] struct {
	passage[T]
	size, step int
	out        stream.Out[S]
	held       S
	seen       int // of the held items, those that were in an earlier batch
	gap        int // items to leave out before the next batch
}

func (b *slidingBuffer[T, S]) add(item T) (used bool) {
	if b.gap > 0 {
		b.gap--
		b.discard.Item(item, reactive.Filtered)
		return false
	}
	if b.held == nil {
		b.held = make(S, 0, min(b.size, firstBatch))
	}
	b.held = append(b.held, item)
	return len(b.held) == b.size && b.emit()
}

// fill keeps the items from the cursor on that would end no batch.
func (b *slidingBuffer[T, S]) fill(items []T, c *stream.Cursor) {
	if b.gap == 0 && b.held != nil {
		b.held = keepShortOf(b.size, b.held, items, c)
	}
}

func (b *slidingBuffer[T, S]) emit() bool {
	batch := slices.Clone(b.held)
	b.held = slices.Delete(b.held, 0, min(b.step, len(batch)))
	b.seen, b.gap = len(b.held), b.step-len(batch)
	return b.out.Send(batch)
}

func (b *slidingBuffer[T, S]) Drain() {
	ended, end := b.flow()
	if stream.IsCancelled(end) {
		b.Finish(end)
	}
	for ended && len(b.held) > 0 && b.Ready() {
		b.Spend(b.emit())
	}
	if ended && len(b.held) == 0 {
		b.Finish(end)
	}
}

func (b *slidingBuffer[T, S]) Release(reason reactive.Reason) {
	b.discard.Items(b.held[b.seen:], reason)
	b.held, b.seen = nil, 0
	b.passage.Release(reason)
}

package operators

import (
	"cmp"
	"math"

	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// unsizedRoom is the room that a first batch starts with if nothing says how long it will be.
const unsizedRoom = 16

// BufferCut collects items into batches that end where config or rule say. The
// rule may be nil.
func BufferCut[T any, S ~[]T](src Source[T], rule Rule[T], config Cutting) Source[S] {
	return stream.New(config.Name, modeOf(src.Traits), func(run *stream.Run, out stream.Out[S], down stream.Down) {
		b := &cutBuffer[T, S]{size: config.Size, room: min(cmp.Or(config.Size, unsizedRoom), 4*unsizedRoom), out: out}
		b.init(run, down, b, func(item T) bool { return b.adder()(item) })
		if b.alone = config.MaxWait == 0 && config.Boundary == nil; rule != nil {
			b.judge = rule()
		} else {
			b.hold = b.store
		}
		b.deadline.open(&b.Pump, config)
		src.Attach(run, stream.FuncAndBulk(func(item T) bool { return b.taker(b.adder())(item) }, b), b)
	})
}

// cutBuffer passes demand for batches on as demand for items. An item that ends
// no batch is refused, and so brings the next.
type cutBuffer[T any, S ~[]T] struct {
	passage[T]
	judge      func(T, bool) (cut, error)
	size, room int
	deadline   deadline
	out        stream.Out[S]
	batch      S
	over       bool // the rule has failed, or the boundary has ended
	end        error
	judging    bool // outside the rule, this means that it panicked
	judged     T
}

func (b *cutBuffer[T, S]) TakeAll(items []T, c *stream.Cursor) { b.runTaker(b.adder())(items, c) }

func (b *cutBuffer[T, S]) adder[_ lazy]() func(T) bool {
	return func(item T) (used bool) {
		where := cutNot
		if b.over {
			b.discard.Item(item, stream.ReasonFor(b.end))
			return false
		}
		if b.judge != nil {
			var err error
			b.judged, b.judging = item, true
			if where, err = b.judge(item, b.batch == nil); err != nil {
				b.misjudged(err)
				return false
			}
			b.judging = false
		}
		if where != cutNot || b.batch == nil || len(b.batch)+1 == b.size {
			return b.addAtEdge(item, where)
		}
		b.batch = append(b.batch, item)
		return false
	}
}

// addAtEdge takes an item that begins or ends a batch.
func (b *cutBuffer[T, S]) addAtEdge(item T, where cut) (used bool) {
	switch where {
	case cutNot:
		return b.push(item) && b.out.Send(b.take())
	case cutAfter:
		b.push(item)
		return b.out.Send(b.take())
	case cutBefore:
		batch := b.take()
		if full := b.push(item); batch == nil {
			return full && b.out.Send(b.take())
		}
		return b.out.Send(batch)
	}
	b.discard.Item(item, reactive.Filtered)
	return b.batch != nil && b.out.Send(b.take())
}

func (b *cutBuffer[T, S]) store(items []T, c *stream.Cursor) {
	if b.batch != nil && !b.over {
		b.batch = keepShortOf(cmp.Or(b.size, math.MaxInt), b.batch, items, c)
	}
}

// keepShortOf appends the items from the cursor on, while batch stays shorter than size.
func keepShortOf[T any, S ~[]T](size int, batch S, items []T, c *stream.Cursor) S {
	n := min(len(items)-c.Taken, size-len(batch)-1)
	c.Taken += n
	return append(batch, items[c.Taken-n:c.Taken]...)
}

// misjudged ends the stream with the rule's error or panic, after the partial batch.
func (b *cutBuffer[T, S]) misjudged(err error) {
	b.judging = false
	b.stop(err)
	b.discard.Item(b.judged, reactive.Failed)
}

func (b *cutBuffer[T, S]) OnEnd(end error) {
	if b.inPass && b.judging {
		b.inPass = false
		b.misjudged(end)
	}
	b.passage.OnEnd(end)
}

func (b *cutBuffer[T, S]) stop(end error) {
	b.over, b.end = true, end
	b.Halt()
	b.Wake()
}

func (b *cutBuffer[T, S]) push(item T) (full bool) {
	if b.batch == nil {
		b.batch = make(S, 0, min(b.room, firstBatch))
		b.deadline.begin(&b.Pump)
	}
	b.batch = append(b.batch, item)
	return len(b.batch) == b.size
}

func (b *cutBuffer[T, S]) take() S {
	batch := b.batch
	if b.batch = nil; batch != nil {
		b.room = len(batch)
	}
	return batch
}

func (b *cutBuffer[T, S]) Drain() {
	defer func() {
		if b.judging {
			b.misjudged(reactive.Recovered(recover()))
		}
	}()
	ended, end := b.flow()
	if gone, why := b.deadline.poll(); gone && !b.over && !ended {
		b.stop(why)
	}
	if b.over {
		ended, end = true, b.end
	}
	if stream.IsCancelled(end) { // a partial batch is no result then
		b.Finish(end)
	}
	if b.batch != nil && (ended || b.deadline.passed(&b.Pump)) && b.Ready() {
		b.spendOwn(b.out.Send(b.take()))
	}
	if ended && b.batch == nil {
		b.Finish(end)
	}
}

func (b *cutBuffer[T, S]) Halt() {
	b.passage.Halt()
	b.deadline.boundary.Cancel()
}

func (b *cutBuffer[T, S]) Release(reason reactive.Reason) {
	b.deadline.clock.Stop(&b.Pump)
	b.discard.Items(b.take(), reason)
	b.passage.Release(reason)
}

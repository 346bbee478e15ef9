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
		b.init(run, down, b, b.add)
		if rule != nil {
			b.judge = rule()
		}
		b.pulling = src.Traits.Mode == stream.Sync && config.MaxWait == 0 && config.Boundary == nil
		if rule == nil {
			b.keep = b.store
		} else if b.pulling {
			b.keep = b.fill
		}
		b.deadline.open(&b.Pump, config)
		b.attach(src)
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
	judged     bool // fill has judged the next item
	verdict    cut
}

func (b *cutBuffer[T, S]) add(item T) (used bool) {
	switch b.where(item) {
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
	if b.over {
		b.discard.Item(item, stream.ReasonFor(b.end))
		return false
	}
	b.discard.Item(item, reactive.Filtered)
	return b.batch != nil && b.out.Send(b.take())
}

func (b *cutBuffer[T, S]) where(item T) cut {
	if !b.judged && !b.over && b.judge != nil {
		b.fill([]T{item}, nil)
	}
	if b.judged = false; b.over {
		return cutOut
	}
	return b.verdict
}

// store is fill with no rule.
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

// fill judges the items from the cursor on, and keeps them until one would begin
// or end a batch. With no cursor it judges the first, and keeps none.
func (b *cutBuffer[T, S]) fill(items []T, c *stream.Cursor) {
	returned := false
	var err error
	defer func() { // the partial batch must go out before the error
		if !returned {
			err = reactive.Recovered(recover())
		}
		if err != nil {
			b.stop(err)
		}
	}()
	if c != nil {
		items = items[c.Taken:]
	}
	for _, item := range items {
		b.verdict, err = b.judge(item, b.batch == nil)
		if b.judged = b.verdict != cutNot || err != nil || c == nil || b.batch == nil || len(b.batch)+1 == b.size || c.Stopped(); b.judged {
			break
		}
		b.batch = append(b.batch, item)
		c.Taken++
	}
	returned = true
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

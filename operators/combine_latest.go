package operators

import (
	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// CombineLatest emits fn's result for the newest items of a and b whenever either
// emits, once both have. A prefetch of zero means the default.
func CombineLatest[A, B, R any](a Source[A], b Source[B], fn func(A, B) R, prefetch int) Source[R] {
	check.NotNil("CombineLatest", "fn", fn != nil)
	return combining(prefetch, func(c *combiner) func() R {
		in := new(struct { // one allocation for all
			a   latestInput[A]
			b   latestInput[B]
			all [2]arriver
		})
		c.all = in.all[:0]
		in.a.open(c, a)
		in.b.open(c, b)
		return func() R { return fn(in.a.newest, in.b.newest) }
	})
}

// CombineLatestAll is [CombineLatest] for any number of sources, and emits new slices.
func CombineLatestAll[T any, S ~[]T](sources []Source[T], prefetch int) Source[S] {
	return combining(prefetch, func(c *combiner) func() S {
		all := make([]latestInput[T], len(sources))
		for i, src := range sources {
			all[i].open(c, src)
		}
		return func() S {
			row := make(S, len(all))
			for i := range all {
				row[i] = all[i].newest
			}
			return row
		}
	})
}

func combining[R any](prefetch int, open func(*combiner) func() R) Source[R] {
	return stream.New("CombineLatest", stream.Traits{}, func(run *stream.Run, out stream.Out[R], down stream.Down) {
		stage := &struct {
			combiner
			out stream.Out[R]
		}{combiner{prefetch: prefetch}, out}
		c := &stage.combiner
		c.Init(run, down, c)
		combine := open(c)
		c.emit = func() bool {
			result := combine()
			c.emitted++
			return stage.out.Sender()(result)
		}
		if run.Probe != nil {
			run.Gauge(c.depth, len(c.all)*prefetchFor(stream.Traits{}, prefetch))
		}
		c.StartAfter(func() {
			for _, in := range c.all {
				in.attach()
			}
		})
	})
}

// combiner takes its inputs' items and ends in the order they came.
type combiner struct {
	stream.Pump
	prefetch int
	all      []arriver
	arrivals queue.MPSC[arrival]
	current  arrival // what is left of the oldest
	emit     func() bool
	emitted  int64
	heard    int // inputs that have emitted
	finished int
	due      bool
}

// An arrival is a run of one input's items, or its end if there are none.
type arrival struct {
	from  arriver
	items int
}

type arriver interface {
	attach()
	// takeItem makes the input's next item its newest.
	takeItem()
	takeEnd()
	depth() int
	Cancel()
	release(reactive.Reason)
}

func (c *combiner) Drain() {
	for !c.Stopped() {
		if c.due {
			if !c.Ready() {
				return
			}
			c.due = false
			c.Spend(c.emit())
		} else if c.current.items > 0 {
			c.current.items--
			c.current.from.takeItem()
		} else if next, ok := c.arrivals.Pop(); ok {
			if c.current = next; next.items == 0 {
				next.from.takeEnd()
			}
		} else if c.finished == len(c.all) {
			c.Finish(nil)
		} else {
			return
		}
	}
}

// clear reports whether an item that has just come is the next, and is wanted.
func (c *combiner) clear() bool {
	return !c.due && c.current.items == 0 && c.arrivals.Len() == 0 && c.Ready()
}

// lone reports whether all inputs but one have ended.
func (c *combiner) lone() bool { return c.finished == len(c.all)-1 }

func (c *combiner) depth() (items int) {
	for _, in := range c.all {
		items += in.depth()
	}
	return items
}

func (c *combiner) Halt() {
	for _, in := range c.all {
		in.Cancel()
	}
}

func (c *combiner) Release(reason reactive.Reason) {
	for _, in := range c.all {
		in.release(reason)
	}
}

type latestInput[T any] struct {
	stream.Inlet[T]
	combiner *combiner
	src      Source[T]
	newest   T
	has      bool
	since    int64 // the combiner's count of results when newest came

	passing bool // upstream's; at its end, this means a panic
}

func (in *latestInput[T]) open(c *combiner, src Source[T]) {
	in.combiner, in.src, c.all = c, src, append(c.all, in)
	in.Init(c.Run, in, prefetchFor(src.Traits, c.prefetch))
}

func (in *latestInput[T]) attach() {
	c := in.combiner
	unacked("CombineLatest", in.src).Attach(c.Run, stream.FuncAndBulk(func(item T) bool {
		if !in.Keep(&c.Pump) || !c.clear() {
			in.Queue.Push(item)
			in.arrive(1)
			return true
		}
		in.passing = true
		if in.adopt(item) {
			c.Spend(c.emit())
		}
		in.passing = false
		if in.Consumed(1); !c.lone() { // only the last input keeps the loop between items
			in.Yield()
		}
		return true
	}, in), in)
}

func (in *latestInput[T]) OnEnd(end error) {
	if in.passing {
		in.combiner.Abort(end)
	}
	in.Inlet.OnEnd(end)
}

// TakeAll implements [stream.Bulk].
func (in *latestInput[T]) TakeAll(items []T, c *stream.Cursor) {
	if run := stream.TakeUpTo(c, items, len(items)); len(run) > 0 {
		in.Queue.PushAll(run)
		in.arrive(len(run))
	}
}

// Wake follows the end.
func (in *latestInput[T]) Wake() { in.arrive(0) }

func (in *latestInput[T]) arrive(items int) {
	in.combiner.arrivals.Push(arrival{in, items})
	in.combiner.Wake()
	in.Yield()
}

func (in *latestInput[T]) depth() int { return in.Queue.Len() }

func (in *latestInput[T]) takeEnd() {
	if _, end := in.Ended(); end != nil || !in.has {
		in.combiner.Finish(end)
	}
	in.combiner.finished++
}

func (in *latestInput[T]) takeItem() {
	c := in.combiner
	item, _ := in.Pop()
	if c.due = in.adopt(item); c.lone() {
		c.Owe(&in.Upstream, in.Count(1)) // so that its items find the loop free
	} else {
		in.Consumed(1)
	}
}

// adopt makes item the newest, and reports whether that calls for a result.
func (in *latestInput[T]) adopt(item T) bool {
	c := in.combiner
	if !in.has {
		c.heard++
	}
	in.forget(reactive.Filtered)
	in.newest, in.has, in.since = item, true, c.emitted
	return c.heard == len(c.all)
}

// forget discards the newest item if it was in no result.
func (in *latestInput[T]) forget(reason reactive.Reason) {
	if in.has && in.since == in.combiner.emitted {
		in.Discard.Item(in.newest, reason)
	}
	in.has = false
}

func (in *latestInput[T]) release(reason reactive.Reason) {
	in.forget(reason)
	in.Release(reason)
}

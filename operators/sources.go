package operators

import (
	"iter"
	"math"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// From adapts any Publisher.
func From[T any](publisher reactive.Publisher[T]) Source[T] {
	check.NotNil("From", "publisher", publisher != nil)
	if source, ok := publisher.(Source[T]); ok {
		return source
	}
	if hot, ok := publisher.(interface{ Source() Source[T] }); ok {
		return hot.Source()
	}
	return stream.From("From", publisher)
}

// Range emits count integers from start.
func Range(start, count int) Source[int] {
	if count < 0 || count > 0 && start > math.MaxInt-(count-1) {
		check.NotNegative("Range", "count", count)
		check.Fail("Range", "count", "takes the last item past the largest int")
	}
	return stream.Integers(start, count)
}

// Just emits a copy of items.
func Just[T any](items ...T) Source[T] {
	if len(items) == 1 {
		return stream.Scalar(items[0])
	}
	return stream.Copy("Just", items)
}

// FromSlice emits items, which it does not copy.
func FromSlice[T any](items []T) Source[T] { return stream.Slice("FromSlice", items) }

// FromSeq ranges over seq on a goroutine of its own.
func FromSeq[T any](seq iter.Seq[T]) Source[T] {
	check.NotNil("FromSeq", "seq", seq != nil)
	return stream.Blocking("FromSeq", func(p *stream.Producer[T]) error {
		seq(p.Emit)
		return nil
	})
}

// FromChan receives from ch, only while there is demand, until it is closed.
func FromChan[T any](ch <-chan T) Source[T] {
	check.NotNil("FromChan", "ch", ch != nil)
	return stream.Blocking("FromChan", func(p *stream.Producer[T]) error {
		for p.Await() {
			if item, open := receive(p.Ctx, ch); !open || !p.Emit(item) {
				break
			}
		}
		return nil
	})
}

// Error fails at once with err.
func Error[T any](err error) Source[T] {
	check.NotNil("Error", "err", err != nil)
	return stream.New("Error", stream.Traits{Mode: stream.Sync}, func(run *stream.Run, _ stream.Out[T], down stream.Down) {
		down.OnSubscribe(ended{})
		down.OnEnd(run.End(err))
	})
}

// ended is the subscription of a source that ends without being asked.
type ended struct{}

func (ended) Request(int64) {}
func (ended) Cancel()       {}

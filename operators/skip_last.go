package operators

import (
	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// SkipLast drops the last n items, and so passes each on n items late.
func SkipLast[T any](src Source[T], n int) Source[T] {
	check.NotNegative("SkipLast", "n", n)
	return stream.New("SkipLast", src.Traits, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		s := &skipLast[T]{Relay: stream.Relay{Down: down}, n: n, out: out, discard: stream.DiscardOf[T](run)}
		src.Attach(run, stream.FuncAndBulk(func(item T) bool { return s.taker()(item) }, s), s)
	})
}

type skipLast[T any] struct {
	stream.Relay
	n       int
	held    queue.FIFO[T]
	out     stream.Out[T]
	discard reactive.Discard[T]
}

func (s *skipLast[T]) taker[_ lazy]() func(T) bool {
	return func(item T) bool {
		s.held.Push(item)
		return s.held.Len() > s.n && s.out.Send(s.held.Pop())
	}
}

// TakeAll needs no queue once all that it holds is part of the run.
func (s *skipLast[T]) TakeAll(items []T, c *stream.Cursor) {
	if stream.TakeEach(items[:min(len(items), s.n)], c, s.taker()); !c.More(len(items)) {
		return
	}
	defer func() {
		for i := range s.n {
			*s.held.At(i) = items[c.Taken+i]
		}
		c.Taken += s.n
	}()
	c.Taken = 0
	stream.Pass(&s.out, items[:len(items)-s.n], c)
}

func (s *skipLast[T]) OnEnd(end error) {
	reason := reactive.Filtered
	if end != nil {
		reason = stream.ReasonFor(end)
	}
	for s.held.Len() > 0 {
		s.discard.Item(s.held.Pop(), reason)
	}
	s.Down.OnEnd(end)
}

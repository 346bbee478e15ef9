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
		s, next := &skipLast[T]{Relay: stream.Relay{Down: down}, discard: stream.DiscardOf[T](run)}, out.Next()
		src.Attach(run, stream.Func(func(item T) bool {
			s.held.Push(item)
			return s.held.Len() > n && next(s.held.Pop())
		}), s)
	})
}

type skipLast[T any] struct {
	stream.Relay
	held    queue.FIFO[T]
	discard reactive.Discard[T]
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

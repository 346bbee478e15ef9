package operators

import (
	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
)

// DoOnNext calls fn with each item before passing it on.
func DoOnNext[T any](src Source[T], fn func(T)) Source[T] {
	check.NotNil("DoOnNext", "fn", fn != nil)
	return stream.New("DoOnNext", src.Traits, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		src.Attach(run, seen(run, out, fn, new(bool)), down)
	})
}

// seen returns an Out that calls see with each item, and then sends it to out.
// It keeps passing true while the item is there.
//
//go:noinline
func seen[T any](run *stream.Run, out stream.Out[T], see func(T), passing *bool) stream.Out[T] {
	s := &seeing[T]{see, out, passing}
	if discard := stream.DiscardOf[T](run); discard != nil {
		guarded := stream.Guard(discard, func(item T) bool { see(item); return true })
		s.see = func(item T) { guarded(item) }
	}
	return stream.FuncAndBulk(func(item T) bool { return s.taker()(item) }, s)
}

type seeing[T any] struct {
	see     func(T)
	out     stream.Out[T]
	passing *bool
}

func (s *seeing[T]) TakeAll(items []T, c *stream.Cursor) { stream.TakeEach(items, c, s.taker()) }

func (s *seeing[T]) taker[_ lazy]() func(T) bool {
	send := s.out.Sender()
	return func(item T) bool {
		s.see(item)
		*s.passing = true
		used := send(item)
		*s.passing = false
		return used
	}
}

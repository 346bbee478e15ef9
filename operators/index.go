package operators

import (
	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
)

// Index emits what fn makes of each item and its position, which counts from zero.
func Index[T, R any](src Source[T], fn func(int, T) R) Source[R] {
	check.NotNil("Index", "fn", fn != nil)
	return stream.New("Index", src.Traits, func(run *stream.Run, out stream.Out[R], down stream.Down) {
		x := &index[T, R]{fn: guardSecond(stream.DiscardOf[T](run), fn), out: out}
		src.Attach(run, stream.FuncAndBulk(func(item T) bool { return x.taker()(item) }, x), down)
	})
}

type index[T, R any] struct {
	count int
	fn    func(int, T) R
	out   stream.Out[R]
}

func (x *index[T, R]) TakeAll(items []T, c *stream.Cursor) { stream.TakeEach(items, c, x.taker()) }

func (x *index[T, R]) taker[_ lazy]() func(T) bool {
	send := x.out.Sender()
	return func(item T) bool {
		x.count++
		return send(x.fn(x.count-1, item))
	}
}

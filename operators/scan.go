package operators

import (
	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
)

// Scan emits the first item, and then what fn makes of its last result and each item.
func Scan[T any](src Source[T], fn func(T, T) T) Source[T] {
	var none T
	return scanning("Scan", src, none, identity[T], fn)
}

// ScanFrom emits seed, and then what fn makes of its last result and each item.
func ScanFrom[T, R any](src Source[T], seed R, fn func(R, T) R) Source[R] {
	return Concat("ScanFrom", Just(seed), scanning("ScanFrom", src, seed, nil, fn))
}

// scanning starts from what first makes of the first item, or else from seed.
func scanning[T, R any](name string, src Source[T], seed R, first func(T) R, fn func(R, T) R) Source[R] {
	check.NotNil(name, "fn", fn != nil)
	return stream.New(name, src.Traits, func(run *stream.Run, out stream.Out[R], down stream.Down) {
		s := &scan[T, R]{value: seed, first: first, fn: guardSecond(stream.DiscardOf[T](run), fn), out: out}
		src.Attach(run, stream.FuncAndBulk(func(item T) bool { return s.taker()(item) }, s), down)
	})
}

type scan[T, R any] struct {
	value R
	first func(T) R // nil once there is a value
	fn    func(R, T) R
	out   stream.Out[R]
}

func (s *scan[T, R]) TakeAll(items []T, c *stream.Cursor) { stream.TakeEach(items, c, s.taker()) }

func (s *scan[T, R]) taker[_ lazy]() func(T) bool {
	send := s.out.Sender()
	return func(item T) bool {
		if s.first != nil {
			s.value, s.first = s.first(item), nil
		} else {
			s.value = s.fn(s.value, item)
		}
		return send(s.value)
	}
}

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
		s := &scan[T, R]{value: seed, first: first, fn: guardSecond(stream.DiscardOf[T](run), fn), next: out.Next()}
		src.Attach(run, stream.FuncAndBulk(func(item T) bool {
			if s.first == nil {
				s.value = s.fn(s.value, item)
			} else {
				s.value, s.first = s.first(item), nil
			}
			return s.next(s.value)
		}, s), down)
	})
}

type scan[T, R any] struct {
	value R
	first func(T) R // nil once there is a value
	fn    func(R, T) R
	next  func(R) bool
}

func (s *scan[T, R]) TakeAll(items []T, c *stream.Cursor) {
	value := s.value
	for i := c.Taken; i < len(items) && c.Budget > 0 && !c.Stopped(); i++ {
		if c.Taken = i + 1; s.first == nil {
			value = s.fn(value, items[i])
		} else {
			value, s.first = s.first(items[i]), nil
		}
		if s.next(value) {
			c.Budget--
		}
	}
	s.value = value
}

// Index emits what fn makes of each item and its position, which counts from zero.
func Index[T, R any](src Source[T], fn func(int, T) R) Source[R] {
	check.NotNil("Index", "fn", fn != nil)
	return stream.New("Index", src.Traits, func(run *stream.Run, out stream.Out[R], down stream.Down) {
		i := -1
		numbered := func(item T) R { i++; return fn(i, item) }
		src.Attach(run, stream.Mapped(out, stream.Guard(stream.DiscardOf[T](run), numbered)), down)
	})
}

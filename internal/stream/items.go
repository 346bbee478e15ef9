package stream

import (
	"math"

	"github.com/sluice/sluice/reactive"
)

// Known sources have all their items at hand. A stage can read those by
// position, with no subscription, and no user code can tell.

const (
	// Between minChunk and chunkSize computed items are prepared at a time.
	minChunk, chunkSize = 64, 256
	// scalar is the Traits.inline of a source whose one item is its value.
	scalar = -1
	// listed is that of a source whose stage is a list.
	listed = -2
)

// firstIntegers is never written again, so any short Range can read it in place.
var firstIntegers = func() (chunk [chunkSize]int) {
	countUp(chunk[:], 0)
	return chunk
}()

// A list is the items of a known source that do not fit in the Source.
type list[T any] struct {
	node   node[T]
	stored []T // nil for integers
	count  int
	first  int // of the integers
}

func (l *list[T]) Attach(run *Run, out Out[T], down Down) {
	read(run, &out, down, l.stored, integers{l.first, l.count - len(l.stored)})
}

func (l *list[T]) named[_ lazy](name string) Source[T] {
	l.node.name, l.node.stage = name, l
	return Source[T]{node: &l.node, Traits: Traits{Mode: Sync, inline: listed}}
}

// Scalar returns a source of one item. It allocates nothing.
func Scalar[T any](value T) Source[T] {
	return Source[T]{Traits: Traits{Mode: Sync, inline: scalar}, value: value}
}

// Integers returns a source of count integers from start. It allocates nothing
// unless count is huge.
func Integers(start, count int) Source[int] {
	if count <= math.MaxInt32 {
		return Source[int]{Traits: Traits{Mode: Sync, inline: int32(count)}, value: start}
	}
	return (&list[int]{count: count, first: start}).named("Range")
}

// Slice returns a source of items, which it does not copy.
func Slice[T any](name string, items []T) Source[T] {
	return (&list[T]{stored: items, count: len(items)}).named(name)
}

// Copy returns a source of a copy of items.
func Copy[T any](name string, items []T) Source[T] {
	if len(items) > 2 {
		return Slice(name, append([]T(nil), items...))
	}
	short := new(struct { // one allocation instead of two
		list  list[T]
		array [2]T
	})
	short.list.count = copy(short.array[:], items)
	short.list.stored = short.array[:len(items)]
	return short.list.named(name)
}

// Known returns the number of items of a known source, and -1 for any other.
func Known[T any](s Source[T]) int {
	switch {
	case s.Traits.inline == scalar:
		return 1
	case s.Traits.inline == listed:
		return s.node.stage.(*list[T]).count
	case s.Traits.inline == 0 && s.node != nil && s.node.stage != nil:
		return -1
	}
	return int(s.Traits.inline)
}

func stored[T any](s Source[T]) []T {
	if s.Traits.inline != listed {
		return nil
	}
	return s.node.stage.(*list[T]).stored
}

// Value returns the item of a scalar source.
func Value[T any](s Source[T]) (value T, isScalar bool) { return s.value, s.Traits.inline == scalar }

// Chunk returns items of a known source, from a position before its end: at
// least one, and perhaps no more than wanted. It may fill and return scratch.
func Chunk[T any](s *Source[T], from int, wanted int64, scratch *[]T) []T {
	var rest integers
	switch s.Traits.inline {
	case scalar:
		*scratch = append((*scratch)[:0], s.value)
		return *scratch
	case listed:
		l := s.node.stage.(*list[T])
		if l.stored != nil {
			return l.stored[from:]
		}
		rest = integers{l.first + from, l.count - from}
	default:
		rest = integers{*any(&s.value).(*int) + from, int(s.Traits.inline) - from}
	}
	chunk := rest.take(wanted, any(scratch).(*[]int))
	return *any(&chunk).(*[]T)
}

// integers are what is left of a Range, the only known source that computes its items.
type integers struct{ first, count int }

// take removes at least one of them, and perhaps no more than wanted. It may fill
// and return scratch.
func (r *integers) take(wanted int64, scratch *[]int) (chunk []int) {
	if r.first >= 0 && r.count <= chunkSize-r.first {
		chunk = firstIntegers[r.first:][:r.count]
	} else {
		n := int(min(int64(min(r.count, chunkSize)), wanted))
		if cap(*scratch) < n {
			*scratch = make([]int, max(n, min(r.count, minChunk)))
		}
		chunk = (*scratch)[:n]
		countUp(chunk, r.first)
	}
	r.first, r.count = r.first+len(chunk), r.count-len(chunk)
	return chunk
}

// countUp fills chunk with integers, from next on.
func countUp(chunk []int, next int) {
	for ; len(chunk) >= 4; chunk, next = chunk[4:], next+4 {
		chunk[0], chunk[1], chunk[2], chunk[3] = next, next+1, next+2, next+3
	}
	for i := range chunk {
		chunk[i] = next + i
	}
}

// DiscardUnread discards the items of a known source from a position on.
// Computed items that were never read do not exist, and need no discard.
func DiscardUnread[T any](run *Run, s Source[T], from int, reason reactive.Reason) {
	if value, isScalar := Value(s); isScalar && from == 0 {
		DiscardOf[T](run).Item(value, reason)
	} else if items := stored(s); from < len(items) {
		DiscardOf[T](run).Items(items[from:], reason)
	}
}

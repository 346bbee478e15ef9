package stream

import (
	"math"

	"github.com/sluice/sluice/reactive"
)

// Known sources have all their items at hand. A stage can read those by
// position, with no subscription, and no user code can tell.

const (
	// chunkSize is how many computed items are prepared at a time.
	chunkSize = 256
	// scalar is the Traits.inline of a source whose one item is its value.
	scalar = -1
)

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
	return Source[int]{node: &node[int]{name: "Range", count: count}, Traits: Traits{Mode: Sync}, value: start}
}

// Slice returns a source of items, which it does not copy.
func Slice[T any](name string, items []T) Source[T] {
	return Source[T]{node: &node[T]{name: name, stored: items, count: len(items)}, Traits: Traits{Mode: Sync}}
}

// Copy returns a source of a copy of items.
func Copy[T any](name string, items []T) Source[T] {
	if len(items) > 2 {
		return Slice(name, append([]T(nil), items...))
	}
	short := new(struct { // one allocation instead of two
		node[T]
		array [2]T
	})
	short.name, short.count = name, copy(short.array[:], items)
	short.stored = short.array[:short.count]
	return Source[T]{node: &short.node, Traits: Traits{Mode: Sync}}
}

// Known returns the number of items of a known source, and -1 for any other.
func Known[T any](s Source[T]) int {
	switch {
	case s.Traits.inline == scalar:
		return 1
	case s.Traits.inline > 0 || s.node == nil:
		return int(s.Traits.inline)
	case s.node.attach != nil:
		return -1
	}
	return s.node.count
}

// Value returns the item of a scalar source.
func Value[T any](s Source[T]) (value T, isScalar bool) { return s.value, s.Traits.inline == scalar }

// Chunk returns items of a known source, from a position before its end: at
// least one, and perhaps no more than wanted. It may fill and return scratch.
func Chunk[T any](s Source[T], from int, wanted int64, scratch *[]T) []T {
	if s.node != nil && s.node.stored != nil {
		return s.node.stored[from:]
	}
	count := Known(s)
	n := int(min(int64(min(count-from, chunkSize)), wanted))
	if cap(*scratch) < n {
		*scratch = make([]T, min(count, chunkSize))
	}
	chunk := (*scratch)[:n]
	if chunk[0] = s.value; s.Traits.inline != scalar {
		countUp((*any(scratch).(*[]int))[:n], from) // only Integers computes its items
	}
	return chunk
}

// countUp fills chunk with integers, from its first element plus offset.
func countUp(chunk []int, offset int) {
	next := chunk[0] + offset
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
	} else if s.node != nil && from < len(s.node.stored) {
		DiscardOf[T](run).Items(s.node.stored[from:], reason)
	}
}

// knownPump emits the items of a known source.
type knownPump[T any] struct {
	pump    Pump // not embedded, or each of its methods would be wrapped for every element type
	out     Out[T]
	src     Source[T]
	chunk   []T
	scratch []T
	read    int
	short   [2]T // the scratch of a short source
}

func attachKnown[T any](src Source[T], run *Run, out Out[T], down Down) {
	p := &knownPump[T]{out: out, src: src}
	p.scratch = p.short[:]
	p.pump.initSync(run, down, p)
	p.pump.Start()
}

func (p *knownPump[T]) Drain() {
	for {
		if len(p.chunk) == 0 {
			if p.read == Known(p.src) {
				p.pump.Finish(nil)
				return
			}
			p.chunk = Chunk(p.src, p.read, chunkSize, &p.scratch)
			p.read += len(p.chunk)
		}
		if !p.pump.Ready() {
			return
		}
		Emit(&p.pump, &p.out, p.chunk)
		p.chunk = p.chunk[p.pump.Taken:]
	}
}

func (p *knownPump[T]) Halt()                   {}
func (p *knownPump[T]) Release(reactive.Reason) {}

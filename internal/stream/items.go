package stream

import "github.com/sluice/sluice/reactive"

// chunkSize is how many computed items are prepared at a time.
const chunkSize = 128

// Items is a source whose items are all known, and can be read without
// subscribing and without running user code.
type Items[T any] interface {
	Len() int
	// Chunk returns at least one item, starting at from, and need not return
	// more than wanted. It may fill and return the caller's scratch.
	Chunk(from int, wanted int64, scratch *[]T) []T
}

// Known returns the items of a source that needs no subscription. For a scalar
// it returns the value and no Items.
func Known[T any](s *Source[T]) (items Items[T], value T, ok bool) {
	switch impl := s.impl.(type) {
	case scalar[T]:
		return nil, s.value, true
	case *slice[T]:
		return impl, value, true
	case attachFunc[T]:
		return nil, value, false
	case nil:
		return noItems[T]{}, value, true
	}
	items, ok = s.impl.(Items[T])
	return items, value, ok
}

// Unread returns the stored items from position from on. Computed items that
// were never read do not exist, and need no discard.
func Unread[T any](items Items[T], from int) []T {
	if stored, ok := items.(*slice[T]); ok {
		return stored.items[from:]
	}
	return nil
}

type noItems[T any] struct{}

func (noItems[T]) Len() int                   { return 0 }
func (noItems[T]) Chunk(int, int64, *[]T) []T { return nil }

// scalar marks a source whose one item is in the Source itself.
type scalar[T any] struct{}

func (scalar[T]) attach(*Run, Out[T], Down) { panic("unreachable: Attach handles scalars") }

// Scalar returns a source of one item.
func Scalar[T any](name string, value T) Source[T] {
	return Source[T]{impl: scalar[T]{}, name: name, Traits: Traits{Mode: Sync}, value: value}
}

type slice[T any] struct{ items []T }

// Slice returns a source of items, which it does not copy.
func Slice[T any](name string, items []T) Source[T] {
	return Source[T]{impl: &slice[T]{items}, name: name, Traits: Traits{Mode: Sync}}
}

// Copy returns a source of a copy of items.
func Copy[T any](name string, items []T) Source[T] {
	return Source[T]{impl: copyOf(items), name: name, Traits: Traits{Mode: Sync}}
}

func single[T any](value T) *slice[T] { return copyOf([]T{value}) }

func copyOf[T any](items []T) *slice[T] {
	if len(items) > 2 {
		return &slice[T]{append([]T(nil), items...)}
	}
	short := new(struct { // one allocation instead of two
		slice[T]
		array [2]T
	})
	short.items = short.array[:copy(short.array[:], items)]
	return &short.slice
}

func (s *slice[T]) Len() int                               { return len(s.items) }
func (s *slice[T]) Chunk(from int, _ int64, _ *[]T) []T    { return s.items[from:] }
func (s *slice[T]) attach(run *Run, out Out[T], down Down) { attachItems[T](s, run, out, down) }

type integers struct{ start, count int }

// Integers returns a source of count integers from start.
func Integers(name string, start, count int) Source[int] {
	return Source[int]{impl: &integers{start, count}, name: name, Traits: Traits{Mode: Sync}}
}

func (r *integers) Len() int { return r.count }

func (r *integers) Chunk(from int, wanted int64, scratch *[]int) []int {
	n := int(min(int64(min(r.count-from, chunkSize)), wanted))
	if cap(*scratch) < n {
		*scratch = make([]int, min(r.count, chunkSize))
	}
	chunk, first := (*scratch)[:n], r.start+from
	for i := range chunk {
		chunk[i] = first + i
	}
	return chunk
}

func (r *integers) attach(run *Run, out Out[int], down Down) { attachItems[int](r, run, out, down) }

// itemsPump emits known items.
type itemsPump[T any] struct {
	Pump
	out     Out[T]
	items   Items[T]
	chunk   []T
	scratch []T
	read    int
}

func attachItems[T any](items Items[T], run *Run, out Out[T], down Down) {
	p := &itemsPump[T]{out: out, items: items}
	p.initSync(run, down, p)
	p.Start()
}

func (p *itemsPump[T]) Drain() {
	for {
		if len(p.chunk) == 0 {
			if p.read == p.items.Len() {
				p.Finish(nil)
				return
			}
			p.chunk = p.items.Chunk(p.read, chunkSize, &p.scratch)
			p.read += len(p.chunk)
		}
		if !p.Ready() {
			return
		}
		Emit(&p.Pump, &p.out, p.chunk)
		p.chunk = p.chunk[p.Taken:]
	}
}

func (p *itemsPump[T]) Halt()                   {}
func (p *itemsPump[T]) Release(reactive.Reason) {}

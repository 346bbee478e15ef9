package stream

// A link is all there is to a Map or a Filter. Where it keeps the item's type, and
// nobody would notice a discard, [Source.Attach] takes a row of links in one loop,
// and so spares a copy of the Out for each.
type link[T, R any] struct {
	src   Source[T]
	apply func(T) R // or else keep
	keep  func(T) bool
}

// Map returns src followed by a stage that applies fn.
//
//go:noinline
func Map[T, R any](src *Source[T], fn func(T) R) Source[R] {
	m := new(mapping[T, R])
	m.link.src, m.link.apply, m.node.name, m.node.stage = *src, fn, "Map", m
	m.node.link, _ = any(&m.link).(*link[R, R])
	return Source[R]{node: &m.node, Traits: src.Traits.shared()}
}

type mapping[T, R any] struct {
	node node[R]
	link link[T, R]
}

//go:noinline
func (m *mapping[T, R]) Attach(run *Run, out Out[R], down Down) {
	in := Mapped(&out, Guard(DiscardOf[T](run), m.link.apply))
	attach(&m.link.src, run, &in, down)
}

// Filter returns src followed by a stage that passes on what keep accepts.
//
//go:noinline
func Filter[T any](src *Source[T], keep func(T) bool) Source[T] {
	f := new(filter[T])
	f.link.src, f.link.keep, f.node.name, f.node.stage, f.node.link = *src, keep, "Filter", f, &f.link
	return Source[T]{node: &f.node, Traits: src.Traits.shared()}
}

type filter[T any] struct {
	node node[T]
	link link[T, T]
}

//go:noinline
func (f *filter[T]) Attach(run *Run, out Out[T], down Down) {
	out.filterFirst(discarding(f.link.keep, DiscardOf[T](run)))
	attach(&f.link.src, run, &out, down)
}

package stream

import (
	"math"

	"github.com/sluice/sluice/reactive"
)

// Down receives the control signals of a subscription.
type Down interface {
	// OnSubscribe comes first, before Attach returns.
	OnSubscribe(reactive.Subscription)
	// OnEnd comes last, exactly once: nil, [ErrCancelled] or a failure.
	OnEnd(end error)
}

// lazy makes a method generic, as flux.Lazy does. A plain method is compiled for
// every element type, used or not, with up to three wrappers.
type lazy interface{ struct{} }

// Mode says what makes a source emit.
type Mode uint8

const (
	// Free sources may emit at any time, and may drop what is not yet requested.
	Free Mode = iota
	// Pulled sources work only on request, often inside the call, and lose
	// nothing when a request comes late.
	Pulled
	// Sync sources are Pulled, and emit only inside Attach and Request, on the
	// caller's goroutine, until the demand is met or they have ended.
	Sync
)

// Traits is what later stages may assume of a source. The zero value assumes nothing.
type Traits struct {
	Mode Mode
	Flags
	// Ahead is the prefetch of the boundary that emits, up to 255, if requests
	// never emit on the caller's goroutine; else zero.
	Ahead uint8

	inline int32 // scalar, listed, or how many integers count up from the Source's value
}

// shared returns the traits that a later stage may take over.
func (t Traits) shared() Traits {
	t.inline = 0
	return t
}

// AheadBy returns the [Traits].Ahead of a boundary with this prefetch.
func AheadBy(prefetch int) uint8 { return uint8(min(prefetch, math.MaxUint8)) }

// Flags is the part of [Traits] that is yes or no.
type Flags struct {
	// Latest is set behind a Latest stage, whose items go stale in a queue.
	Latest bool
	// Lone is set if Attach does little but start one [Blocking] source, so that
	// nobody can tell if that source starts only after Attach has returned.
	Lone bool
}

// Source is a cold recipe for a stream. The zero value is empty.
//
// FlatMap makes one per item. It has no more fields and words than the compiler
// keeps in registers; one more makes that several times slower.
type Source[T any] struct {
	node   *node[T]
	Traits Traits
	value  T
}

type node[T any] struct {
	name  string
	stage Stage[T]    // nil if the Source itself has the items
	link  *link[T, T] // set if the stage is no more than that
}

// A Stage is what a source does for each subscription.
type Stage[T any] interface {
	Attach(run *Run, out Out[T], down Down)
}

// A Node lets a [Stage] and its source share one allocation. If the stage is
// [reactive.Discardable], it holds items for its one subscriber, and is told when
// the source is discarded.
type Node[T any] struct{ node node[T] }

// Init prepares the node, which is part of stage, and returns its source.
func (n *Node[T]) Init[_ lazy](name string, traits Traits, stage Stage[T]) Source[T] {
	n.node.name, n.node.stage = name, stage
	return Source[T]{node: &n.node, Traits: traits.shared()}
}

// Source returns the node as a source with no traits.
func (n *Node[T]) Source[_ lazy]() Source[T] { return Source[T]{node: &n.node} }

// Discarded tells the holder of a source's items, if it has one, that nobody will read them.
//
//go:noinline
func Discarded[T any](s *Source[T], reason reactive.Reason) {
	if holder := holderOf(s); holder != nil {
		holder.Discarded(reason)
	}
}

func holderOf[T any](s *Source[T]) (holder reactive.Discardable) {
	holder, _ = StageOf(s).(reactive.Discardable)
	return holder
}

// StageOf returns the stage of a source, or nil if the source itself has the items.
func StageOf[T any](s *Source[T]) Stage[T] {
	if s.node == nil {
		return nil
	}
	return s.node.stage
}

type attachFunc[T any] func(*Run, Out[T], Down)

func (f attachFunc[T]) Attach(run *Run, out Out[T], down Down) { f(run, out, down) }

// New returns a source that calls attach for each subscription. As a real call
// it also keeps operators from being inlined, which would slow their closures.
//
//go:noinline
func New[T any](name string, traits Traits, attach func(run *Run, out Out[T], down Down)) Source[T] {
	return Source[T]{node: &node[T]{name: name, stage: attachFunc[T](attach)}, Traits: traits.shared()}
}

// Named returns the source under another name. Observers do not see one whose
// name is empty, which suits a source that only serves an operator.
func Named[T any](s Source[T], name string) Source[T] {
	renamed := new(node[T])
	if s.node != nil {
		*renamed = *s.node
	}
	renamed.name, s.node = name, renamed
	return s
}

// Attach subscribes. It does not panic.
func (s Source[T]) Attach[_ lazy](run *Run, out Out[T], down Down) {
	attach(&s, run, &out, down)
}

// attach is compiled for every element type. Pointers keep it from copying them.
//
//go:noinline
func attach[T any](s *Source[T], run *Run, out *Out[T], down Down) {
	if s.node != nil && s.node.link != nil && run.Observer == nil && DiscardOf[T](run) == nil {
		for ; s.node != nil && s.node.link != nil; s = &s.node.link.src {
			if link := s.node.link; link.apply != nil {
				out.mapFirst(link.apply)
			} else {
				out.filterFirst(link.keep)
			}
		}
	}
	if run.Observer != nil && nameOf(s) != "" {
		run, down = tap(nameOf(s), run, out, down)
	}
	if s.node != nil && s.node.stage != nil {
		s.node.stage.Attach(run, *out, down)
	} else {
		attachKnown(s, run, out, down)
	}
}

func nameOf[T any](s *Source[T]) string {
	switch {
	case s.node != nil:
		return s.node.name
	case s.Traits.inline == scalar:
		return "Just"
	case s.Traits.inline > 0:
		return "Range"
	}
	return "Empty"
}

// Reading returns s, which was made to read part. If s is cancelled or fails, it
// discards part, to which it may not have subscribed yet.
func Reading[T, P any](s Source[T], part P, discard func(P, reactive.Reason)) Source[T] {
	if Known(s) >= 0 || holderOf(&s) != nil {
		return s
	}
	inner := s.node // not s.Attach, so that an observer sees one stage
	return New(inner.name, s.Traits, func(run *Run, out Out[T], down Down) {
		inner.stage.Attach(run, out, &reading[P]{down, part, discard})
	})
}

type reading[P any] struct {
	Down
	part    P
	discard func(P, reactive.Reason)
}

func (r *reading[P]) OnEnd(end error) {
	if end != nil {
		r.discard(r.part, ReasonFor(end))
	}
	r.Down.OnEnd(end)
}

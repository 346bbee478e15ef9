package stream

import "github.com/sluice/sluice/reactive"

// Down receives the control signals of a subscription.
type Down interface {
	// OnSubscribe comes first, before Attach returns.
	OnSubscribe(reactive.Subscription)
	// OnEnd comes last, exactly once: nil, [ErrCancelled] or a failure.
	OnEnd(end error)
}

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
	// Latest is set behind a Latest stage, whose items go stale in a queue.
	Latest bool
	// Ahead is the prefetch of the boundary that emits, if requests never emit
	// on the caller's goroutine; else zero.
	Ahead int32
}

// Source is a cold recipe for a stream. The zero value is empty.
type Source[T any] struct {
	impl   attacher[T]
	name   string
	Traits Traits
	value  T // of a scalar, so that Just(v) allocates nothing
}

type attacher[T any] interface {
	attach(run *Run, out Out[T], down Down)
}

type attachFunc[T any] func(*Run, Out[T], Down)

func (f attachFunc[T]) attach(run *Run, out Out[T], down Down) { f(run, out, down) }

// New returns a source that calls attach for each subscription.
func New[T any](name string, traits Traits, attach func(run *Run, out Out[T], down Down)) Source[T] {
	return Source[T]{impl: attachFunc[T](attach), name: name, Traits: traits}
}

// Named returns the source under another name.
func Named[T any](s Source[T], name string) Source[T] {
	s.name = name
	return s
}

// Attach subscribes. It does not panic.
func (s Source[T]) Attach(run *Run, out Out[T], down Down) {
	if run.Observer != nil {
		run, out, down = tap(s.name, run, out, down)
	}
	switch s.impl.(type) {
	case nil:
		attachItems[T](&slice[T]{}, run, out, down)
	case scalar[T]:
		attachItems[T](single(s.value), run, out, down)
	default:
		s.impl.attach(run, out, down)
	}
}

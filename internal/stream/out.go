package stream

import "github.com/sluice/sluice/reactive"

// Out is where a stage's items go: a list of fused steps, then a function.
// Calls never overlap. An Out is immutable, and may be attached to many times.
type Out[T any] struct {
	step[T] // the first, which so needs no allocation
	exit    func(T) bool
	last    *Last[T]
	bulk    Bulk[T]
}

// A step is a Map that keeps the item's type, then a Filter; either may be
// missing. Running a list of them in one loop costs one indirect call a stage,
// where a chain of closures costs two.
type step[T any] struct {
	apply func(T) T
	keep  func(T) bool
	next  *step[T]
}

// Func returns an Out that calls next, which reports whether the item used demand.
func Func[T any](next func(T) bool) Out[T] { return Out[T]{exit: next} }

// FuncAndBulk is [Func] for a stage that can also take runs of items.
func FuncAndBulk[T any](next func(T) bool, bulk Bulk[T]) Out[T] {
	return Out[T]{exit: next, bulk: bulk}
}

// Last is the user's own function at the end of a pipeline. It takes the place
// of an Out's function, which would only call it.
type Last[T any] struct {
	fn       func(T) error
	terminal *Terminal
}

// Out returns an Out that calls fn, and fails the terminal with its error.
func (l *Last[T]) Out[_ lazy](fn func(T) error, terminal *Terminal) Out[T] {
	l.fn, l.terminal = fn, terminal
	return Out[T]{last: l}
}

// takeAll is emit with no steps before it, and so with nothing to look up per item.
func (l *Last[T]) takeAll[_ lazy](items []T, c *Cursor) {
	fn := l.fn
	for i, item := range items[:min(int64(len(items)), c.Budget)] {
		if c.stopped.Load() {
			break
		}
		c.Taken = i + 1
		if err := fn(item); err != nil {
			l.terminal.Fail(err)
		}
	}
	c.Budget -= int64(c.Taken)
}

// Mapped returns an Out that sends fn's results to out.
//
//go:noinline
func Mapped[T, R any](out *Out[R], fn func(T) R) (in Out[T]) {
	if same, ok := any(out).(*Out[T]); ok {
		in = *same
		in.mapFirst(any(fn).(func(T) T))
		return in
	}
	c := &conversion[T, R]{fn, *out}
	return Out[T]{exit: func(item T) bool { return c.taker()(item) }, bulk: c}
}

// conversion is a Map that changes the item's type.
type conversion[T, R any] struct {
	fn  func(T) R
	out Out[R]
}

func (c *conversion[T, R]) taker[_ lazy]() func(T) bool {
	send := c.out.Sender()
	return func(item T) bool { return send(c.fn(item)) }
}

func (c *conversion[T, R]) TakeAll(items []T, cursor *Cursor) { TakeEach(items, cursor, c.taker()) }

// Filtered returns an Out that sends to out the items that keep accepts, and
// discards the others.
func Filtered[T any](out Out[T], keep func(T) bool, discard reactive.Discard[T]) Out[T] {
	out.filterFirst(discarding(keep, discard))
	return out
}

// discarding returns keep such that it discards what it refuses, or panics on.
//
//go:noinline
func discarding[T any](keep func(T) bool, discard reactive.Discard[T]) func(T) bool {
	if discard == nil {
		return keep
	}
	return func(item T) (kept bool) {
		reason := reactive.Failed
		defer func() {
			if !kept {
				discard(item, reason)
			}
		}()
		kept, reason = keep(item), reactive.Filtered
		return kept
	}
}

func (o *Out[T]) mapFirst[_ lazy](fn func(T) T) {
	if o.apply != nil {
		o.makeRoom()
	}
	o.apply, o.bulk = fn, nil
}

func (o *Out[T]) filterFirst[_ lazy](keep func(T) bool) {
	if o.hasSteps() {
		o.makeRoom()
	}
	o.keep, o.bulk = keep, nil
}

func (s *step[T]) hasSteps[_ lazy]() bool { return s.apply != nil || s.keep != nil }

// makeRoom puts an empty step before s.
//
//go:noinline
func (s *step[T]) makeRoom[_ lazy]() {
	second := *s
	*s = step[T]{next: &second}
}

// IsPassive reports whether emitting a run to o calls no user code.
func (o Out[T]) IsPassive[_ lazy]() bool {
	_, ok := o.bulk.(Passive)
	return ok
}

// Sender returns the function that takes one item through all of o, and reports
// whether it used demand. Where the result has one call site, its body is
// compiled in there, and nothing is allocated.
func (o *Out[T]) Sender[_ lazy]() func(T) bool {
	return func(item T) bool {
		// The first step has call sites of its own, which the CPU predicts better.
		// An && in place of the nested ifs compiles to slower code.
		if o.apply != nil || o.keep != nil {
			if o.apply != nil {
				item = o.apply(item)
			}
			if o.keep != nil {
				if !o.keep(item) {
					return false
				}
			}
			for s := o.next; s != nil; s = s.next {
				if s.apply != nil {
					item = s.apply(item)
				}
				if s.keep != nil {
					if !s.keep(item) {
						return false
					}
				}
			}
		}
		if o.last == nil {
			return o.exit(item)
		}
		if err := o.last.fn(item); err != nil {
			o.last.terminal.Fail(err)
		}
		return true
	}
}

// Send is [Out.Sender] as a plain call, for where code size counts more.
//
//go:noinline
func (o *Out[T]) Send[_ lazy](item T) bool { return o.Sender()(item) }

// Next is [Out.Sender] as a function to keep. Call it once per subscription: it
// may allocate.
//
//go:noinline
func (o Out[T]) Next[_ lazy]() func(T) bool {
	if !o.hasSteps() && o.last == nil {
		return o.exit
	}
	kept := new(o)
	return func(item T) bool { return kept.Send(item) }
}

// emit sends items, one through all steps before the next, while c allows. It
// has taken none so far.
func (o *Out[T]) emit[_ lazy](items []T, c *Cursor) {
	switch {
	case o.bulk != nil:
		o.bulk.TakeAll(items, c)
	case o.hasSteps():
		TakeEach(items, c, o.Sender())
	case o.last != nil:
		o.last.takeAll(items, c)
	default:
		TakeEach(items, c, o.exit)
	}
}

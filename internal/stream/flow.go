package stream

// Flow is what a stage that acts on upstream's end knows of the items before it.
type Flow struct {
	Used    int64 // demand that they used
	Emitted bool  // there was one
	// Passing is true while an item is downstream. If it is still true at the
	// end, that end is a panic from there, and must be passed on untouched.
	Passing bool
}

// Watched returns an Out that sends items to out, and keeps flow up to date.
//
//go:noinline
func Watched[T any](out Out[T], flow *Flow) Out[T] {
	w := &watched[T]{out, flow}
	var bulk Bulk[T] = w
	if out.IsPassive() {
		bulk = passiveWatched[T]{w}
	}
	return FuncAndBulk(func(item T) bool {
		flow.Emitted, flow.Passing = true, true
		used := w.out.Sender()(item)
		if flow.Passing = false; used {
			flow.Used++
		}
		return used
	}, bulk)
}

type watched[T any] struct {
	out  Out[T]
	flow *Flow
}

func (w *watched[T]) TakeAll(items []T, c *Cursor) {
	budget := c.Budget
	w.flow.Passing = true
	w.out.emit(items, c)
	w.flow.Passing = false
	w.flow.Used += budget - c.Budget
	w.flow.Emitted = w.flow.Emitted || c.Taken > 0
}

type passiveWatched[T any] struct{ *watched[T] }

func (passiveWatched[T]) Passive() {}

// Pass is for a [Bulk] that hands its whole run, or the start of it, on to out.
func Pass[T any](out *Out[T], items []T, c *Cursor) { out.emit(items, c) }

// Bypassed returns stage, which leads to out. Once idle reports that the stage
// has nothing left to do, runs of items go straight to out.
func Bypassed[T any](stage, out Out[T], idle func() bool) Out[T] {
	runs := &bypass[T]{stage, out, idle}
	stage.bulk = runs
	return stage
}

type bypass[T any] struct {
	stage, out Out[T]
	idle       func() bool
}

func (b *bypass[T]) TakeAll(items []T, c *Cursor) {
	if b.idle() {
		b.out.emit(items, c)
	} else {
		b.stage.emit(items, c)
	}
}

// Wrapped returns s under another name, and lets wrap stand between it and
// downstream, so that an observer sees one stage. Known items are only renamed.
func Wrapped[T any](s Source[T], name string, wrap func(*Run, Out[T], Down) (Out[T], Down)) Source[T] {
	if Known(s) >= 0 {
		return Named(s, name)
	}
	return New(name, s.Traits, func(run *Run, out Out[T], down Down) {
		out, down = wrap(run, out, down)
		s.node.stage.Attach(run, out, down)
	})
}

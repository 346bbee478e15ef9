package operators

import (
	"time"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// feed is a pump's input that is read a run at a time: known items by position,
// a Sync source by the loop's owner with no atomics, and any other from a queue.
type feed[T any] struct {
	stream.Inlet[T]
	run   []T // what peek returned
	taken int // how much of run the owner has dealt with

	src    Source[T]
	stage  *stream.Run
	known  bool
	read   int
	queued bool
	refill refill
	buffer []T
	slice  int // items to pull from a Sync source at a time
	most   int
	leg    *stream.Leg // set if its pump reads all inputs in lockstep
}

// input is a feed of any type.
type input interface {
	attach()
	isQueued() bool
	// underway reports whether a queued input has been attached, or emits already.
	underway() bool
	// available returns the length of the next run.
	available() int
	take(n int)
	// ended is for after an empty run.
	ended() (bool, error)
	depth() int
	asLeg() *stream.Leg
	Cancel()
	release(reactive.Reason)
}

// prefetchFor resolves a prefetch of zero: 256, or 1 behind a Latest stage.
func prefetchFor(traits stream.Traits, prefetch int) int {
	check.NotNegative("Prefetch", "n", prefetch)
	switch {
	case prefetch > 0:
		return prefetch
	case traits.Latest:
		return 1
	}
	return DefaultPrefetch
}

// openLeg is open for one of the inputs of stage.
func (f *feed[T]) openLeg(p *stream.Pump, stage *stream.Lockstep, src Source[T], prefetch int) *feed[T] {
	if src.Traits.Mode == stream.Sync { // it has no part of a splitter in it
		return f.open(p.Run, p, src, prefetch)
	}
	f.leg = stage.Leg(p.Run)
	return f.open(&f.leg.Run, p, src, prefetch)
}

func (f *feed[T]) asLeg() *stream.Leg { return f.leg }

// open prepares the feed, while the caller owns the pump's loop. Follow it with attach.
func (f *feed[T]) open(run *stream.Run, p *stream.Pump, src Source[T], prefetch int) *feed[T] {
	f.most, f.slice = prefetchFor(src.Traits, prefetch), 1
	f.Init(run, p, f.most)
	f.src, f.stage, f.refill.pump = src, run, p
	f.known = stream.Known(src) >= 0 && run.Observer == nil
	f.queued = !f.known && src.Traits.Mode != stream.Sync
	return f
}

// attach subscribes. A source that is read from a queue may make its items inside
// the call, so they flow at once only if the pump's loop is free. Any other must be
// attached before the first peek.
func (f *feed[T]) attach() {
	if f.queued {
		f.refill.begin()
		f.src.Attach(f.stage, f.Out(), f)
		f.refill.end()
	} else if !f.known {
		f.src.Attach(f.stage, f.pulledOut(), (*pulledFeed[T])(f))
	}
}

//go:noinline
func (f *feed[T]) pulledOut() stream.Out[T] {
	return stream.Func(func(item T) bool {
		f.buffer = append(f.buffer, item)
		return true
	})
}

// pulledFeed asks for nothing when it subscribes.
type pulledFeed[T any] feed[T]

func (f *pulledFeed[T]) OnSubscribe(up reactive.Subscription) { f.Set(up) }

// peek removes what was taken, and returns the next run.
func (f *feed[T]) peek() []T {
	taken := f.commit()
	switch {
	case f.queued:
		if f.refill.due += f.Count(taken); f.refill.due > 0 {
			f.refill.ask(&f.Upstream)
		}
		f.run = f.Queue.Peek()
	case len(f.run) > 0:
	case !f.known:
		f.pull()
	case f.read < stream.Known(f.src):
		f.run = stream.Chunk(&f.src, f.read, maxSlice, &f.buffer)
		f.read += len(f.run)
	}
	return f.run
}

func (f *feed[T]) commit() (taken int) {
	taken, f.taken = f.taken, 0
	if f.queued && taken > 0 {
		f.Queue.Drop(f.run[:taken])
	}
	f.run = f.run[taken:]
	return taken
}

// pull reads about a millisecond's worth, so that no item waits long for the rest.
func (f *feed[T]) pull() {
	if ended, _ := f.Ended(); ended || f.Cancelled() {
		return
	}
	clear(f.buffer)
	f.buffer = f.buffer[:0]
	start := time.Now()
	f.Request(int64(f.slice))
	if f.run = f.buffer; time.Since(start) < time.Millisecond {
		f.slice = min(f.most, maxSlice, 2*f.slice)
	} else {
		f.slice = max(1, f.slice/4)
	}
}

func (f *feed[T]) available() int { return len(f.peek()) }
func (f *feed[T]) take(n int)     { f.taken += n }
func (f *feed[T]) isQueued() bool { return f.queued }
func (f *feed[T]) underway() bool { return f.refill.over.Load() || f.depth() > 0 }
func (f *feed[T]) depth() int     { return f.Queue.Len() }

func (f *feed[T]) ended() (bool, error) {
	if f.known {
		return true, nil
	}
	return f.Ended()
}

func (f *feed[T]) release(reason reactive.Reason) {
	f.commit()
	switch {
	case f.queued:
		f.Release(reason)
	case f.known:
		stream.DiscardUnread(f.stage, f.src, f.read-len(f.run), reason)
		f.read = stream.Known(f.src)
	default:
		f.Discard.Items(f.run, reason)
	}
	f.run = nil
}

// inputs is the Halt and Release of a pump that has several feeds.
type inputs []input

func (all inputs) attach() {
	for _, in := range all {
		in.attach()
	}
}

func (all inputs) Halt() {
	for _, in := range all {
		in.Cancel()
	}
}

func (all inputs) Release(reason reactive.Reason) {
	for _, in := range all {
		in.release(reason)
	}
}

func (all inputs) gauge(run *stream.Run, prefetch int) {
	if run.Probe == nil {
		return
	}
	run.Gauge(func() (depth int) {
		for _, in := range all {
			depth += in.depth()
		}
		return depth
	}, len(all)*prefetchFor(stream.Traits{}, prefetch))
}

// modeOf returns the mode of a pump that emits only what inputs of these traits give it.
func modeOf(traits ...stream.Traits) stream.Traits {
	mode := stream.Pulled
	for _, t := range traits {
		mode = min(mode, t.Mode)
	}
	return stream.Traits{Mode: mode}
}

func modeOfAll[T any](sources []Source[T]) stream.Traits {
	traits := modeOf()
	for _, src := range sources {
		traits = modeOf(traits, src.Traits)
	}
	return traits
}

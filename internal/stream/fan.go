package stream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/sluice/sluice/internal/demand"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/reactive"
)

// errDisconnected is what a subscriber sees of a shared run's cancellation.
var errDisconnected = fmt.Errorf("sluice: the shared stream was disconnected: %w", context.Canceled)

// ErrUncounted ends a stage that got a [reactive.Branching] item, and cannot
// know when the last use of it is over.
var ErrUncounted = errors.New("sluice: this stage cannot tell when an item that must be acked is finished")

// Uncounted returns the error with which a stage refuses item, or nil.
func Uncounted[T any](stage string, item T) error {
	if !reactive.Branches(item) {
		return nil
	}
	return fmt.Errorf("%w: ack the item, or take its value out, before %s", ErrUncounted, stage)
}

// Fan gives each item to all its subscribers, and keeps a history for later
// ones. It lives in a pump's loop: only Attach, Len, Ended and Junction are for others.
type Fan[T any] struct {
	Junction Junction

	pump      *Pump
	discard   reactive.Discard[T]
	branching bool

	joining queue.MPSC[*Port[T]]
	count   atomic.Int64
	final   atomic.Pointer[fanEnd[T]]
	ports   []*Port[T]

	keep    int
	history queue.FIFO[T]
	unseen  int // of the history's newest items, those that nobody was given
}

type fanEnd[T any] struct {
	history []T
	end     error
}

// Init prepares a fan that replays the last keep items.
func (f *Fan[T]) Init(pump *Pump, keep int) {
	f.pump, f.keep = pump, keep
	f.discard, f.branching = DiscardOf[T](pump.Run), reactive.MayBranch[T]()
}

// DiscardTo replaces the pump's own way to discard what no subscriber got.
func (f *Fan[T]) DiscardTo(discard reactive.Discard[T]) { f.discard = discard }

// Attach adds a subscriber.
func (f *Fan[T]) Attach(run *Run, out Out[T], down Down) {
	if final := f.final.Load(); final != nil && final.end == nil {
		read(run, &out, down, final.history, integers{}) // needs no turn in the loop
		return
	}
	port := new(Port[T])
	port.Open(run, out, down, f.pump)
	f.joining.Push(port)
	f.count.Add(1)
	f.pump.Wake()
}

// Len returns the number of subscribers.
func (f *Fan[T]) Len() int { return int(f.count.Load()) }

// Ended returns the end, once Close has been called.
func (f *Fan[T]) Ended() (ended bool, end error) {
	if final := f.final.Load(); final != nil {
		return true, final.end
	}
	return false, nil
}

func (f *Fan[T]) admit() {
	for port, ok := f.joining.Pop(); ok; port, ok = f.joining.Pop() {
		for i := range f.history.Len() {
			port.Queue.Push(*f.history.At(i))
		}
		f.ports, f.unseen = append(f.ports, port), 0
		f.Junction.count(port.run, 1)
	}
}

// Serve catches up with each subscriber, and returns how many items may be sent:
// what the fastest wants, while the slowest falls behind by no more than the
// history. With no subscriber, only a history has demand.
func (f *Fan[T]) Serve() int64 {
	f.admit()
	ended, end := f.Ended()
	wanted, room := int64(0), int64(reactive.Unbounded)
	f.ports = slices.DeleteFunc(f.ports, func(port *Port[T]) bool {
		port.Flush()
		switch behind := port.Queue.Len(); {
		case port.Stopped() || ended && behind == 0:
			f.count.Add(-1)
			f.Junction.count(port.run, -1)
			port.End(end)
		case behind > 0:
			room = min(room, int64(max(0, f.keep-behind)))
		default:
			unmet := port.requested.Less(port.used)
			wanted, room = max(wanted, unmet), min(room, demand.Add(unmet, int64(f.keep)))
		}
		return port.over
	})
	if len(f.ports) == 0 && f.keep > 0 {
		return reactive.Unbounded
	}
	return min(wanted, room)
}

// Refusal returns the error for an item that may not be sent, or nil.
func (f *Fan[T]) Refusal(item T) error {
	if !f.branching || f.keep == 0 {
		return nil
	}
	return Uncounted("a stage that replays", item)
}

// Send gives item to each subscriber. It reports false if one came or went, so
// that the demand which Serve returned no longer holds.
func (f *Fan[T]) Send(item T) (steady bool) {
	if steady = f.joining.Len() == 0; !steady {
		f.admit()
	}
	given := 0
	if f.branching {
		given = f.sendBranches(item)
	} else {
		var r round
		for r.at < len(f.ports) {
			f.sendFrom(&r, item)
		}
		given = len(f.ports) - r.missed
	}
	if f.keep > 0 {
		f.remember(item, given > 0)
	} else if given == 0 {
		f.discard.Item(item, reactive.Cancelled)
	}
	// With others left, a port that has just stopped is noticed at the next item.
	return steady && given == len(f.ports) && !f.deserted()
}

// Store is Send for a whole run, if every subscriber only stores items, so that
// no user code can tell. Otherwise it does nothing, and reports false.
func (f *Fan[T]) Store(items []T) bool {
	if f.branching || f.joining.Len() > 0 || slices.ContainsFunc(f.ports, func(port *Port[T]) bool { return !port.out.IsPassive() }) {
		return false
	}
	given := 0
	for _, port := range f.ports {
		n := port.SendRun(items)
		for ; n < len(items) && !port.Stopped(); n++ {
			port.Send(items[n])
		}
		given = max(given, n)
	}
	if f.keep == 0 {
		f.discard.Items(items[given:], reactive.Cancelled)
		return true
	}
	for i, item := range items {
		f.remember(item, i < given)
	}
	return true
}

func (f *Fan[T]) deserted() bool {
	for _, port := range f.ports {
		if !port.Stopped() {
			return false
		}
	}
	return len(f.ports) > 0
}

// A round is one item's way through the ports.
type round struct{ at, missed int }

// sendFrom is Port.Send for each port that is left, under one recovery for all.
func (f *Fan[T]) sendFrom(r *round, item T) {
	ports := f.ports
	defer func() {
		if r.at < len(ports) {
			ports[r.at].fail(recover())
			r.at++
		}
	}()
	for i := r.at; uint(i) < uint(len(ports)); i++ {
		port := ports[i]
		r.at = i
		switch {
		case port.stopped.Load():
			r.missed++
		case port.requested.Load() <= port.used || port.Queue.Len() > 0:
			port.Queue.Push(item)
		case port.out.last != nil && !port.out.hasSteps(): // the usual subscriber, which refuses nothing
			port.used++
			if err := port.out.last.fn(item); err != nil {
				port.out.last.terminal.Fail(err)
			}
		case port.out.Sender()(item):
			port.used++
		}
	}
	r.at = len(ports)
}

func (f *Fan[T]) sendBranches(item T) (given int) {
	reactive.Hold(item)
	defer reactive.Release(item)
	for _, port := range f.ports {
		if !port.Stopped() {
			given++
			port.Send(reactive.Branch(item))
		}
	}
	return given
}

func (f *Fan[T]) remember(item T, seen bool) {
	if f.history.Len() == f.keep {
		if oldest := f.history.Pop(); f.unseen == f.keep {
			f.unseen--
			f.discard.Item(oldest, reactive.Overflow)
		}
	}
	if f.history.Push(item); !seen {
		f.unseen++
	}
}

// Close ends each subscriber after its queued items. The pump's Release must
// call Serve from then on.
func (f *Fan[T]) Close(end error) {
	if IsCancelled(end) {
		end = errDisconnected
	}
	history := make([]T, f.history.Len())
	for i := range history {
		history[i] = *f.history.At(i)
	}
	f.final.Store(&fanEnd[T]{history, end})
	f.Serve()
}

// BeforeEnd returns a Down that calls fn before it passes on the end.
func BeforeEnd(down Down, fn func()) Down { return &beforeEnd{down, fn} }

type beforeEnd struct {
	Down
	fn func()
}

func (b *beforeEnd) OnEnd(end error) {
	b.fn()
	b.Down.OnEnd(end)
}

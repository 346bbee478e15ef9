package operators

import (
	"errors"
	"sync/atomic"

	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

var (
	errPartTaken   = errors.New("sluice: a group or window can have only one subscriber")
	errPartDropped = errors.New("sluice: the group or window was discarded before it had a subscriber")
)

// A Part is one group or window.
type Part[K comparable, T any] struct{ *part[K, T] }

type part[K comparable, T any] struct {
	port    stream.Port[T]
	Key     K
	hub     *splitter[K, T]
	state   atomic.Uint32 // a [reactive.Reason] if it was dropped, or one of the below
	mark    atomic.Uint32
	holds   atomic.Bool // its queue has items, so that a request needs the hub
	rewired atomic.Bool // a shared stream that reads it has other subscribers
	node    stream.Node[T]

	// For a blocking call during the offer.
	gate  atomic.Pointer[chan struct{}]
	stuck atomic.Bool

	// For the hub's owner.
	tally                 *int // the hub's count that its queued items are in
	reading, closed, gone bool
	turn                  *stream.Turn // set if its reader reads it only after other parts
	end                   error
	prev, next            *part[K, T]
}

const (
	partFresh   = 0
	partClaimed = 1 << (8 + iota)
	partOpen
)

// The marks of a part. With any but the first, the hub will look at it.
const (
	unmarked = iota
	inEvents
	offered
)

// Source returns the part's items, for one subscriber.
func (p *part[K, T]) Source() Source[T] { return p.node.Source() }

// Attach implements [stream.Stage].
func (p *part[K, T]) Attach(run *stream.Run, out stream.Out[T], down stream.Down) {
	switch {
	case run.Scope != p.hub.Run.Scope && run.Scope != nil && p.mark.Load() == offered:
		p.afterOffer(run).Attach(run, out, down)
	case p.state.CompareAndSwap(partFresh, partClaimed):
		p.port.Open(run, out, down, p)
		p.state.Store(partOpen)
		p.notify()
	case p.state.Load() < partClaimed:
		Error[T](errPartDropped).Attach(run, out, down)
	default:
		Error[T](errPartTaken).Attach(run, out, down)
	}
}

// Discarded drops the items of a part that has no subscriber, for this reason.
func (p *part[K, T]) Discarded(reason reactive.Reason) {
	if p.state.CompareAndSwap(partFresh, uint32(reason)) {
		p.notify()
	}
}

// Wake follows a request or a cancellation.
func (p *part[K, T]) Wake() {
	if (p.holds.Load() || p.port.Stopped()) && p.state.Load() != partClaimed {
		p.notify()
	}
}

// flowing reports whether the part has a reader. It is for the hub's owner.
func (p *part[K, T]) flowing() bool { return p.reading && !p.gone }

// hold must come before the hub reads the demand for queued items.
func (p *part[K, T]) hold() {
	if !p.holds.Load() {
		p.holds.Store(true)
	}
}

// notify has the hub look at the part.
func (p *part[K, T]) notify() {
	if p.mark.Load() == unmarked && p.mark.CompareAndSwap(unmarked, inEvents) {
		p.hub.events.Push(p)
		p.hub.Wake()
	}
}

// partList is the parts that have not ended, oldest first.
type partList[K comparable, T any] struct{ first, last *part[K, T] }

func (l *partList[K, T]) add(p *part[K, T]) {
	if p.prev = l.last; p.prev == nil {
		l.first = p
	} else {
		p.prev.next = p
	}
	l.last = p
}

func (l *partList[K, T]) remove(p *part[K, T]) {
	if p.prev == nil {
		l.first = p.next
	} else {
		p.prev.next = p.next
	}
	if p.next == nil {
		l.last = p.prev
	} else {
		p.next.prev = p.prev
	}
	p.prev, p.next = nil, nil
}

// each allows visit to remove its part.
func (l *partList[K, T]) each(visit func(*part[K, T])) {
	for p := l.first; p != nil; {
		next := p.next
		visit(p)
		p = next
	}
}

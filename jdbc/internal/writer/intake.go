package writer

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/reactive"
)

// The intake turns items into rows, and routes them to the writers.
type intake[T any] struct {
	// Upstream's goroutine converts most items. With exactly once the supervisor admits those
	// that were parked, and after a change of the table each writer converts its own again.
	converting sync.Mutex
	converter  atomic.Pointer[converter[T]] // changes under converting
	order      *ack.Order[T]
	released   []ack.Envelope[T]

	single  [1]ack.Envelope[T]
	arrived bool // an item has used up demand, which the window is yet to learn
}

var (
	errNoOffsets = errors.New("jdbc: ExactlyOnce needs records whose source starts from this writer's offsets: " +
		"write them with their envelopes, and do not share their stream with another subscriber")
	errForeignOffsets = errors.New("jdbc: the record belongs to an exactly-once run of another writer")
)

// Receive takes the next item.
func (r *Run[T]) Receive(e ack.Envelope[T]) {
	r.converting.Lock()
	defer r.converting.Unlock()
	r.arrived = true
	switch store := e.Claim().Store(); {
	case r.closed.Load():
		r.Discard.Item(e, ReasonOf(r.ctx))
	case r.order == nil && store == nil:
		r.single[0] = e
		r.admit(r.single[:])
	case r.order == nil:
		r.refuse(e, e.Blame(errForeignOffsets))
	case store != ack.OffsetStore(r.offsets):
		r.refuse(e, e.Blame(errNoOffsets))
	default:
		var err error
		if r.released, err = r.order.Add(r.released[:0], e); err != nil {
			r.refuse(e, err)
		}
		r.admitReleased()
	}
	// A parked item gives its demand back, or the record it waits for could never come.
	if r.arrived {
		r.mu.Lock()
		r.countArrival()
		r.mu.Unlock()
	}
}

func (r *Run[T]) countArrival() {
	if r.arrived {
		r.arrived = false
		r.arrive()
	}
}

func (r *Run[T]) refuse(e ack.Envelope[T], err error) {
	r.close(&r.intakeErr, err)
	r.Discard.Item(e, reactive.Failed)
}

// admitReady admits what is no longer parked, and returns how many items still are.
func (r *Run[T]) admitReady() int {
	if r.order == nil {
		return 0
	}
	r.converting.Lock()
	defer r.converting.Unlock()
	r.released = r.order.Ready(r.released[:0])
	r.admitReleased()
	return r.order.Parked()
}

func (r *Run[T]) discardParked() {
	if r.order != nil {
		r.converting.Lock()
		defer r.converting.Unlock()
		r.order.Discard(ReasonOf(r.ctx))
	}
}

func (r *Run[T]) admitReleased() {
	for rest := r.released; len(rest) > 0; {
		n := r.recordEnd(rest, 0)
		r.admit(rest[:n])
		rest = rest[n:]
	}
	clear(r.released)
}

// recordEnd returns the index after the items from i on that must be stored together.
// With exactly once those are all copies of a record, as its offset can be stored only once.
func (r *Run[T]) recordEnd(items []ack.Envelope[T], i int) int {
	for i++; r.order != nil && i < len(items) && items[i].SameRecord(items[i-1].Ticket); i++ {
	}
	return i
}

// admit puts the rows of one record into one batch.
func (r *Run[T]) admit(copies []ack.Envelope[T]) {
	c := r.converter.Load()
	if !r.closed.Load() {
		if drafts := c.convert(copies); r.enqueue(c, copies, drafts) {
			r.discardSkipped(copies, drafts)
			return
		}
	}
	r.Discard.Items(copies, ReasonOf(r.ctx))
}

func (r *Run[T]) discardSkipped(copies []ack.Envelope[T], drafts []draft) {
	for i := range drafts {
		if drafts[i].size == 0 {
			r.Discard.Item(copies[i], reactive.Filtered)
		}
	}
}

// enqueue reports false if the run is closed.
func (r *Run[T]) enqueue(c *converter[T], copies []ack.Envelope[T], drafts []draft) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.countArrival()
	if r.closed.Load() {
		return false
	}
	rows, size := 0, 0
	for i := range drafts {
		if d := &drafts[i]; d.size > 0 {
			rows, size = rows+1, size+d.size
		}
	}
	if rows == 0 {
		return true
	}
	w := r.writerFor(copies[0].Claim(), &drafts[0])
	if b := w.open; b != nil && (b.converter != c || b.bytes+size > r.Config.BatchBytes || len(b.rows)+rows > r.Config.BatchRows) {
		w.seal()
	}
	b := w.filling(c)
	b.add(copies, drafts)
	r.hold(rows, size)
	if w.added += int64(rows); r.owner != nil {
		r.owner.until = w.added
	}
	if b.bytes >= r.Config.BatchBytes || len(b.rows) >= r.Config.BatchRows {
		w.seal()
	}
	return true
}

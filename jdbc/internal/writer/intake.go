package writer

import (
	"errors"
	"sync"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/plan"
	"github.com/sluice/sluice/jdbc/internal/value"
	"github.com/sluice/sluice/reactive"
)

// The intake turns items into rows, and routes them to the writers.
type intake[T any] struct {
	// With exactly once, the supervisor also admits items: those that were
	// parked until an earlier record finished elsewhere.
	admitting sync.Mutex
	order     *ack.Order[T]
	released  []ack.Envelope[T]

	planner *plan.Planner
	drafts  []draft // for the copies of one record
	single  [1]ack.Envelope[T]
	arrived bool // an item has used up demand, which the window is yet to learn
}

// A draft is a row that is not yet in a batch.
type draft struct {
	plan.Row // with no statement if it is skipped
	values   *value.Row
	size     int
}

var (
	errNoOffsets = errors.New("jdbc: ExactlyOnce needs records whose source starts from this writer's offsets: " +
		"write them with their envelopes, and do not share their stream with another subscriber")
	errForeignOffsets = errors.New("jdbc: the record belongs to an exactly-once run of another writer")
)

// Receive takes the next item.
func (r *Run[T]) Receive(e ack.Envelope[T]) {
	if r.order != nil {
		r.admitting.Lock()
		defer r.admitting.Unlock()
	}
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
	r.admitting.Lock()
	defer r.admitting.Unlock()
	r.released = r.order.Ready(r.released[:0])
	r.admitReleased()
	return r.order.Parked()
}

func (r *Run[T]) discardParked() {
	if r.order != nil {
		r.admitting.Lock()
		defer r.admitting.Unlock()
		r.order.Discard(ReasonOf(r.ctx))
	}
}

func (r *Run[T]) admitReleased() {
	for rest := r.released; len(rest) > 0; {
		n := recordEnd(rest, 0)
		r.admit(rest[:n])
		rest = rest[n:]
	}
	clear(r.released)
}

// recordEnd returns the index after the copies of the record at i.
func recordEnd[T any](items []ack.Envelope[T], i int) int {
	for i++; i < len(items) && items[i].SameRecord(items[i-1].Ticket); i++ {
	}
	return i
}

// admit puts all copies of one record into one batch, or none of them: their
// offset can only be stored once.
func (r *Run[T]) admit(copies []ack.Envelope[T]) {
	for len(r.drafts) < len(copies) {
		row := value.NewRow(r.Table)
		row.Round = r.Config.Round
		r.drafts = append(r.drafts, draft{values: row})
	}
	drafts := r.drafts[:len(copies)]
	for i := 0; i < len(copies) && !r.closed.Load(); i++ {
		if cause := r.draft(&drafts[i], copies[i].Value); cause != nil {
			err := r.reject(copies, i, cause)
			if err == nil {
				return
			}
			r.close(&r.intakeErr, err)
		}
	}
	if !r.enqueue(copies, drafts) {
		r.Discard.Items(copies, ReasonOf(r.ctx))
		return
	}
	for i := range drafts {
		if drafts[i].Statement == nil {
			r.Discard.Item(copies[i], reactive.Filtered)
		}
	}
}

func (r *Run[T]) draft(d *draft, item T) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = dialect.Stop(reactive.Recovered(p))
		}
	}()
	d.values.Reset()
	d.Statement, d.size = nil, 0
	if err := r.Fill(d.values, item); err != nil || d.values.Skip {
		return err
	}
	if d.values.Err != nil {
		return d.values.Err
	}
	d.Row, d.size, err = r.planner.Plan(d.values)
	return err
}

// enqueue reports false if the run is closed.
func (r *Run[T]) enqueue(copies []ack.Envelope[T], drafts []draft) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.countArrival()
	if r.closed.Load() {
		return false
	}
	size := 0
	for i := range drafts {
		size += drafts[i].size
	}
	if size == 0 {
		return true // all are skipped
	}
	w := r.writerFor(copies[0].Claim(), &drafts[0])
	if w.open != nil && (w.open.bytes+size > r.Config.BatchBytes || len(w.open.rows)+len(drafts) > r.Config.BatchRows) {
		w.seal()
	}
	for i := range drafts {
		if d := &drafts[i]; d.Statement != nil {
			w.filling().add(copies[i], d)
			w.added++
			r.hold(d.size)
		}
	}
	if r.owner != nil {
		r.owner.until = w.added
	}
	if w.open != nil && (w.open.bytes >= r.Config.BatchBytes || len(w.open.rows) >= r.Config.BatchRows) {
		w.seal()
	}
	return true
}

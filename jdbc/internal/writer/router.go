package writer

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/ack"
)

// A router chooses each row's writer. It is under the run's lock.
type router[T any] struct {
	turn   *connWriter[T] // takes the rows that have no key
	owners []*owner[T]
	owner  *owner[T] // the last one used
	routed int64     // rows, since the start
}

// An owner is the one writer that may write a partition.
type owner[T any] struct {
	claim *ack.Claim
	mark[T]
	lastRouted int64
}

// A mark is a place in a writer: its count of rows after a partition's last.
type mark[T any] struct {
	writer *connWriter[T]
	until  int64
}

func (m mark[T]) passed() bool { return m.writer == nil || m.writer.settled >= m.until }

// missed reports whether the writer failed before it had stored all up to the mark.
func (m mark[T]) missed() bool { return m.writer != nil && m.writer.stored < m.until }

// writerFor returns the writer for a record, which must then get a row of it.
func (r *Run[T]) writerFor(claim *ack.Claim, d *draft) *connWriter[T] {
	switch {
	case len(r.writers) == 1:
		return r.writers[0]
	case r.Config.ByPartition:
		if r.routed++; r.owner == nil || r.owner.claim != claim {
			r.owner = r.ownerOf(claim)
			r.balance(r.owner)
		}
		r.owner.lastRouted = r.routed
		return r.owner.writer
	case d.keyed:
		return r.writerOfKey(d.Key)
	}
	if r.turn == nil || r.turn.open == nil {
		r.turn = slices.MinFunc(r.writers, func(a, b *connWriter[T]) int { return cmp.Compare(a.added-a.settled, b.added-b.settled) })
	}
	return r.turn
}

func (r *Run[T]) routesByKey() bool { return len(r.writers) > 1 && !r.Config.ByPartition }

func (r *Run[T]) writerOfKey(key uint64) *connWriter[T] { return r.writers[key%uint64(len(r.writers))] }

// ownerOf also forgets the partitions that have had no row of late.
func (r *Run[T]) ownerOf(claim *ack.Claim) *owner[T] {
	r.owners = slices.DeleteFunc(r.owners, func(o *owner[T]) bool {
		idle := o.passed() && (r.routed-o.lastRouted > int64(r.maxRows) || o.claim != nil && o.claim.Fenced())
		if idle {
			o.writer.partitions--
		}
		return idle
	})
	i := slices.IndexFunc(r.owners, func(o *owner[T]) bool { return o.claim == claim })
	if i < 0 {
		i, r.owners = len(r.owners), append(r.owners, &owner[T]{claim: claim, mark: mark[T]{writer: r.writers[0]}})
		r.writers[0].partitions++
	}
	return r.owners[i]
}

// balance keeps all partitions in the first writer while that keeps up, which is
// the stream's own order in the fewest transactions. A backlog evens them out.
func (r *Run[T]) balance(o *owner[T]) {
	batches := max(r.rows/r.Config.BatchRows, r.bytes/r.Config.BatchBytes)
	switch {
	case batches == 0 && o.passed():
		o.moveTo(r.writers[0])
	case batches >= 2:
		emptiest := slices.MinFunc(r.writers, func(a, b *connWriter[T]) int { return cmp.Compare(a.partitions, b.partitions) })
		if o.writer.partitions >= emptiest.partitions+2 {
			o.moveTo(emptiest)
		}
	}
}

// moveTo hands the partition to w, whose next batch waits for the partition's
// earlier rows. That batch is younger than theirs, so no waits form a circle.
func (o *owner[T]) moveTo(w *connWriter[T]) {
	if w == o.writer {
		return
	}
	if !o.passed() {
		w.seal()
		o.writer.seal()
		w.waits = append(w.waits, handover[T]{o.mark, w.added})
	}
	o.writer.partitions--
	w.partitions++
	o.writer = w
}

// A handover makes a writer wait for another, before its rows from a count on.
type handover[T any] struct {
	mark[T]
	before int64
}

// mayGoOn reports whether the writer's next batch need wait for no other writer. If
// one has failed too early, this one fails with it.
func (w *connWriter[T]) mayGoOn() bool {
	for len(w.waits) > 0 && w.waits[0].before <= w.settled {
		if !w.waits[0].passed() {
			return false
		}
		w.failed = w.failed || w.waits[0].missed()
		w.waits = w.waits[1:]
	}
	return true
}

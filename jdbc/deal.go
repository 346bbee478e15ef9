package jdbc

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/ack"
)

// A dealer chooses each row's lane. It is under the run's lock.
type dealer[T any] struct {
	turn   *lane[T] // takes the rows that have no key
	owners []*owner[T]
	owner  *owner[T] // the last one used
	dealt  int64     // rows, since the start
}

// An owner is the one lane that may write a partition.
type owner[T any] struct {
	claim *ack.Claim
	mark[T]
	lastDealt int64
}

// A mark is a place in a lane: its count of rows after a partition's last.
type mark[T any] struct {
	lane  *lane[T]
	until int64
}

func (m mark[T]) passed() bool { return m.lane == nil || m.lane.settled >= m.until }

// missed reports whether the lane failed before it had stored all up to the mark.
func (m mark[T]) missed() bool { return m.lane != nil && m.lane.stored < m.until }

// laneFor returns the lane for a record, which must then get a row of it.
func (r *run[T]) laneFor(claim *ack.Claim, d *draft) *lane[T] {
	switch {
	case len(r.lanes) == 1:
		return r.lanes[0]
	case r.config.byPartition:
		if r.dealt++; r.owner == nil || r.owner.claim != claim {
			r.owner = r.ownerOf(claim)
			r.balance(r.owner)
		}
		r.owner.lastDealt = r.dealt
		return r.owner.lane
	case d.shape != nil && d.shape.keyed:
		return r.lanes[d.key%uint64(len(r.lanes))]
	}
	if r.turn == nil || r.turn.open == nil {
		r.turn = slices.MinFunc(r.lanes, func(a, b *lane[T]) int { return cmp.Compare(a.added-a.settled, b.added-b.settled) })
	}
	return r.turn
}

// ownerOf also forgets the partitions that have had no row of late.
func (r *run[T]) ownerOf(claim *ack.Claim) *owner[T] {
	r.owners = slices.DeleteFunc(r.owners, func(o *owner[T]) bool {
		idle := o.passed() && (r.dealt-o.lastDealt > int64(r.maxRows) || o.claim != nil && o.claim.Fenced())
		if idle {
			o.lane.partitions--
		}
		return idle
	})
	i := slices.IndexFunc(r.owners, func(o *owner[T]) bool { return o.claim == claim })
	if i < 0 {
		i, r.owners = len(r.owners), append(r.owners, &owner[T]{claim: claim, mark: mark[T]{lane: r.lanes[0]}})
		r.lanes[0].partitions++
	}
	return r.owners[i]
}

// balance keeps all partitions in the first lane while that keeps up, which is
// the stream's own order in the fewest transactions. A backlog evens them out.
func (r *run[T]) balance(o *owner[T]) {
	batches := max(r.rows/r.config.batchRows, r.bytes/r.config.batchBytes)
	switch {
	case batches == 0 && o.passed():
		o.moveTo(r.lanes[0])
	case batches >= 2:
		emptiest := slices.MinFunc(r.lanes, func(a, b *lane[T]) int { return cmp.Compare(a.partitions, b.partitions) })
		if o.lane.partitions >= emptiest.partitions+2 {
			o.moveTo(emptiest)
		}
	}
}

// moveTo hands the partition to l, whose next batch waits for the partition's
// earlier rows. That batch is younger than theirs, so no waits form a circle.
func (o *owner[T]) moveTo(l *lane[T]) {
	if l == o.lane {
		return
	}
	if !o.passed() {
		l.seal()
		o.lane.seal()
		l.waits = append(l.waits, handover[T]{o.mark, l.added})
	}
	o.lane.partitions--
	l.partitions++
	o.lane = l
}

// A handover makes a lane wait for another, before its rows from a count on.
type handover[T any] struct {
	mark[T]
	before int64
}

// mayGoOn reports whether the lane's next batch need wait for no other lane. If
// one has failed too early, this one fails with it.
func (l *lane[T]) mayGoOn() bool {
	for len(l.waits) > 0 && l.waits[0].before <= l.settled {
		if !l.waits[0].passed() {
			return false
		}
		l.failed = l.failed || l.waits[0].missed()
		l.waits = l.waits[1:]
	}
	return true
}

package ack

import "sync/atomic"

// A cell backs one line of tickets, of which only the latest is good. Each
// record has one cell of its own, and one more for each further copy. Cells are
// never reused, so a late ticket cannot touch another record.
type cell struct {
	state atomic.Uint64
	entry *entry
}

// An entry is a claim's account of one record.
type entry struct {
	cell
	claim  *Claim
	record *Record
	offset int64 // user code can reach the record's
	index  int64 // position among the claim's records, which has no gaps
}

// The state of a cell is one word, so that the usual ack is one atomic step.
// Only an entry's own cell uses openMask, abandoned and rejected.
const (
	openMask  = 1<<28 - 1 // tickets and holds that are outstanding
	acked     = 1 << 28   // the latest ticket was acked
	dropped   = 1 << 29   // the latest ticket was discarded
	abandoned = 1 << 30   // a cancel or an error dropped a copy: never done
	rejected  = 1 << 31   // the dead-letter handler has the record
	turnShift = 32        // above this, the number of the latest ticket
)

func isGood(state uint64, turn uint32) bool {
	return uint32(state>>turnShift) == turn && state&(acked|dropped) == 0
}

func isDone(state uint64) bool { return state&(openMask|abandoned) == 0 }

// spend uses up the ticket numbered turn, and reports whether it was good.
func (c *cell) spend(turn uint32, how uint64) bool {
	own := c == &c.entry.cell
	for {
		state := c.state.Load()
		if !isGood(state, turn) {
			return false
		}
		next := state | how
		if own {
			next--
		}
		if c.state.CompareAndSwap(state, next) {
			return own || c.entry.count(-1)
		}
	}
}

// count changes the number of outstanding tickets, unless it has reached zero,
// which is final.
func (e *entry) count(delta int64) bool {
	for {
		state := e.state.Load()
		if state&openMask == 0 {
			return false
		}
		if e.state.CompareAndSwap(state, state+uint64(delta)) {
			return true
		}
	}
}

func (e *entry) blame(cause error) *RecordError {
	p := e.claim.partition
	return &RecordError{Topic: p.Topic, Partition: p.Partition, Offset: e.offset, Err: cause}
}

package kafka

import (
	"slices"
	"sync/atomic"

	"github.com/sluice/sluice/ack"
)

// A partition is a claim, with the state of reading and committing it.
type partition struct {
	place
	claim *ack.Claim

	assigned atomic.Bool  // false if it is held only to finish its journal
	closed   atomic.Bool  // it is being drained, so nothing more is delivered
	next     atomic.Int64 // the offset to fetch
	end      atomic.Int64 // the last stable offset, as last seen
	checked  atomic.Bool  // a fetch has shown that next is in the log

	batchSize int64   // the fetcher's: what the next batch is likely to take in a fetch
	replayed  []int64 // the fetcher's: offsets that came from the journal
	committed int64   // the session's
	finished  []int64 // the session's: offsets to remove from the journal
}

// A load is what a run holds, over all its partitions.
type load struct {
	partitions, inFlight, queued int
	done, bytes, lag             int64
	awaited                      int             // partitions with a record in flight that may yet be acked
	oldest                       ack.RecordError // names the first unfinished record of the fullest partition
	abandoned                    bool            // that record was dropped by a cancel or an error
	anyAbandoned                 bool            // the first unfinished record of some partition was
}

func (r *run) partitions() []*partition { return *r.held.Load() }

// survey collects what is done, and adds up the rest.
func (r *run) survey() (sum load) {
	var fullest *partition
	var its ack.Progress
	for _, p := range r.partitions() {
		progress := p.claim.Collect()
		if p.assigned.Load() {
			sum.partitions++
			sum.lag += max(0, p.end.Load()-progress.Position)
		}
		sum.inFlight += progress.InFlight
		sum.queued += progress.Queued
		sum.done += progress.Done
		sum.bytes += progress.Bytes
		if progress.InFlight > 0 && !progress.Abandoned && !p.claim.Fenced() {
			sum.awaited++
		}
		sum.anyAbandoned = sum.anyAbandoned || progress.Abandoned
		if progress.InFlight > its.InFlight {
			fullest, its = p, progress
		}
	}
	if fullest != nil {
		sum.oldest = ack.RecordError{Topic: fullest.topic, Partition: fullest.partition, Offset: its.Position}
		sum.abandoned = its.Abandoned
	}
	return sum
}

func (r *run) hold(added ...*partition) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.held.Store(new(slices.Concat(r.partitions(), added)))
	r.wake()
}

// release fences and forgets the partitions that lost selects.
func (r *run) release(lost func(*partition) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if load := r.survey(); load.partitions > 0 {
		r.lagLeft.Store(load.lag)
	}
	r.held.Store(new(slices.DeleteFunc(slices.Clone(r.partitions()), func(p *partition) bool {
		if !lost(p) {
			return false
		}
		p.closed.Store(true)
		p.claim.Fence()
		r.retired.Add(p.claim.Collect().Done)
		return true
	})))
	r.wake()
}

func everyPartition(*partition) bool { return true }

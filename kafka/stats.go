package kafka

import "sync/atomic"

// Stats is a snapshot of a consumer's latest subscription.
type Stats struct {
	Received       int64 // records delivered downstream
	Done           int64 // records that are finished and no longer in flight
	InFlight       int   // records delivered that cannot be committed yet
	Queued         int   // records fetched and not yet delivered
	Bytes          int64 // memory held by those in flight and queued
	Demand         int64 // records that downstream has asked for and not got
	Lag            int64 // offsets between what is done and the end of the member's partitions
	Partitions     int   // that the member owns
	Rebalances     int64 // assignments received, the first included
	Commits        int64
	CommitFailures int64
	DeadLetters    int64
	LastError      error // the latest failure that was waited out; nil again after a commit, or once Kafka answers and there is no lag
}

type counters struct {
	received, retired, lagLeft       atomic.Int64 // retired and lagLeft are of claims that have ended
	rebalances, commits, deadLetters atomic.Int64
	commitFailures                   atomic.Int64
	wantsAck                         atomic.Bool // the stream stands still for want of an ack
	lastError                        atomic.Pointer[error]
}

// Stats returns the consumer's figures, which are zero before it is subscribed to.
func (c *Consumer) Stats() Stats {
	r := c.latest.Load()
	if r == nil {
		return Stats{}
	}
	r.mu.Lock()
	load := r.survey()
	done := r.retired.Load() + load.done
	r.mu.Unlock()
	s := Stats{
		Received: r.received.Load(), Done: done, InFlight: load.inFlight, Queued: load.queued,
		Bytes: load.bytes, Demand: r.out.Requested(), Lag: load.lag, Partitions: load.partitions,
		Rebalances: r.rebalances.Load(), Commits: r.commits.Load(), CommitFailures: r.commitFailures.Load(),
		DeadLetters: r.deadLetters.Load(),
	}
	if load.partitions == 0 {
		s.Lag = r.lagLeft.Load()
	}
	if err := r.lastError.Load(); err != nil {
		s.LastError = *err
	}
	return s
}

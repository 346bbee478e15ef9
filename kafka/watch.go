package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/internal/wait"
)

var (
	errNewPartitions = errors.New("kafka: a topic has new partitions")
	errClaimLost     = errors.New("kafka: another writer moved a stored offset")
)

// watchTopics notices new partitions and replaced topics, and keeps the lag
// fresh while nothing is fetched.
func (s *session) watchTopics(ctx context.Context, stop context.CancelCauseFunc) {
	places := make([]place, len(s.owned))
	for i, p := range s.owned {
		places[i] = p.place
	}
	for wait.For(ctx, metadataRefresh) == nil {
		topics, err := s.describe()
		if err != nil {
			s.endure(err)
			continue
		}
		if !maps.Equal(topics, s.known) {
			stop(errNewPartitions)
			return
		}
		if ends, err := s.link.listOffsets(places, sarama.OffsetNewest); err == nil { // the fetchers report outages
			for _, p := range s.owned {
				p.end.Store(ends[p.place])
			}
			if s.survey().lag == 0 {
				s.lastError.Store(nil) // on an idle topic no commit comes to show that the outage is over
			}
		}
	}
}

// watchProgress notices a lost claim, a record that is never acked, and the end.
func (s *session) watchProgress(ctx context.Context, stop context.CancelCauseFunc) {
	clock := stallClock{run: s.run, since: time.Now()}
	for wait.For(ctx, tick) == nil {
		if slices.ContainsFunc(s.owned, func(p *partition) bool { return p.claim.Fenced() }) {
			s.log.Warn("kafka: another writer moved a stored offset; reading again from there", "group", s.group)
			stop(errClaimLost)
			return
		}
		s.wake() // what others have collected may have made room
		// In this order, or a last fetch between the two would pass for delivered.
		allFetched := s.untilEnd && !slices.ContainsFunc(s.owned, s.hasMore)
		load := s.survey()
		allOut := allFetched && load.queued == 0
		stalled := clock.read(load, s.starved.Load() || allOut && s.out.Requested() > 0)
		s.wantsAck.Store(stalled > 0)
		switch {
		case stalled > s.ackTimeout:
			s.fail(s.neverAcked(load))
		case allOut && (load.inFlight == 0 || clock.idle && !load.anyAbandoned) && s.othersHaveFinished():
			// While a writer is busy the stream stays open, so that a rebalance
			// can still be followed. Once it is idle, completing flushes its batch.
			s.reachedEnd.Store(true)
			s.end()
		}
	}
}

// hasMore reports whether p is still to be fetched.
func (r *run) hasMore(p *partition) bool {
	return !r.untilEnd || !p.checked.Load() || p.next.Load() < r.ends[p.place]
}

// othersHaveFinished reports whether the partitions of other members are
// committed to their ends. Until then one of them may yet fall to this member.
func (s *session) othersHaveFinished() bool {
	others := maps.Clone(s.ends)
	for _, p := range s.owned {
		delete(others, p.place)
	}
	marks, err := s.link.committed(s.group, slices.Collect(maps.Keys(others)))
	s.endure(err)
	for p, m := range marks {
		if max(m.offset, 0) < others[p] {
			return false
		}
	}
	return err == nil
}

// A stallClock times how long records have been in flight with no sign of life.
type stallClock struct {
	*run
	since time.Time
	done  int64
	idle  bool // there was none between the last two readings
}

// read returns the length of the stall. Time counts only while it matters.
func (c *stallClock) read(load load, matters bool) time.Duration {
	c.idle = !c.ledger.Worked() && !c.delivering.Load() && load.done == c.done
	if c.done = load.done; !c.idle || !matters || load.inFlight == 0 {
		c.since = time.Now()
	}
	return time.Since(c.since)
}

// waitingFor tells an observer why no record is delivered.
func (r *run) waitingFor() string {
	r.mu.Lock()
	load := r.survey()
	r.mu.Unlock()
	if r.wantsAck.Load() && load.inFlight > 0 {
		load.oldest.Err = fmt.Errorf("not acked, with %d in flight", load.inFlight)
		return "it waits for an ack; " + load.oldest.Error()
	}
	if err := r.lastError.Load(); err != nil {
		return (*err).Error()
	}
	return fmt.Sprintf("it owns %d partitions, with a lag of %d", load.partitions, load.lag)
}

func (r *run) neverAcked(load load) error {
	advice := "ack or reject every record; if it is only slow, raise AckTimeout, and if it waits for a batch to fill, raise MaxInFlight and MaxBytes or give the batch a timeout"
	if load.abandoned {
		advice = "a cancel or an error dropped it, and the stream went on"
	}
	load.oldest.Err = fmt.Errorf("%w in %v, with %d in flight: %s", ErrNeverAcked, r.ackTimeout, load.inFlight, advice)
	return &load.oldest
}

// abortGrace is how long a failed or cancelled run waits for the next late ack.
const abortGrace = 500 * time.Millisecond

// drain waits for the records in flight. A rebalance, a cancel and a failure
// wait for a bounded time. A graceful end waits as long as there is progress, and
// so does a stage's cancel while the subscriber keeps its [ack.Promise].
// Meanwhile save is called at the commit interval, and may call the wait off.
func (r *run) drain(membership context.Context, save func(context.Context) (hopeless bool)) {
	defer r.draining.Store(false)
	began := time.Now()
	saved := began
	clock := stallClock{run: r, since: began}
	for wait := time.Millisecond; ; wait = min(2*wait, tick) {
		r.draining.Store(true)
		load := r.survey()
		stalled := clock.read(load, true)
		aborted := r.failure.Load() != nil || (r.ctx.Err() != nil || load.anyAbandoned) && !ack.Promised(r.ctx)
		graceful := r.ending.Err() != nil && !aborted && membership.Err() == nil
		if graceful {
			began = time.Now()
		}
		switch {
		case load.awaited == 0, isEviction(context.Cause(membership)):
			return
		case aborted && stalled > abortGrace, time.Since(began) > r.drainTimeout:
			if time.Since(began) > r.drainTimeout {
				r.log.Warn("kafka: gave up waiting for records in flight; they will be read again", "group", r.group, "records", load.inFlight)
			}
			if aborted && r.ctx.Err() != nil && !load.anyAbandoned { // else an error or a cancel is on its way
				r.ledger.GiveUp()
			}
			return
		case graceful && stalled > r.ackTimeout:
			r.fail(r.neverAcked(load))
			return
		case time.Since(saved) > r.commitInterval:
			r.draining.Store(false)
			if save(context.WithoutCancel(r.ctx)) {
				return
			}
			saved = time.Now()
		}
		time.Sleep(wait)
	}
}

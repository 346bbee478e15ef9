package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/internal/wait"
)

const (
	tick              = 50 * time.Millisecond
	lastCommitTimeout = 5 * time.Second
)

// A session is one generation of the group: it claims the member's partitions,
// looks after them, drains them and commits.
//
// All of it happens inside sarama's Setup hook, while sarama sends heartbeats.
// So sarama never starts its partition consumers, which buffer a decompressed
// fetch each, without a common bound, and hide the gaps at the end of a log.
type session struct {
	*run
	joined func() bool
	member member
	owned  []*partition
	all    []place // of its topics
	err    error

	metadata  metadata   // of its commits
	saving    sync.Mutex // held for a commit, and over the partitions' committed
	tagsSaved int        // how many tags the latest commit had
}

var errSessionOver = errors.New("kafka: the session is over")

func (s *session) Setup(membership sarama.ConsumerGroupSession) error {
	s.joined()
	s.member = member{s.group, membership.MemberID(), membership.GenerationID()}
	var places []place
	for topic, partitions := range membership.Claims() {
		for _, partition := range partitions {
			places = append(places, place{topic, partition})
		}
	}
	slices.SortFunc(places, place.compare)
	s.all = placesOf(s.known)
	s.err = s.serve(membership.Context(), places)
	return errSessionOver
}

func (*session) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (*session) ConsumeClaim(sarama.ConsumerGroupSession, sarama.ConsumerGroupClaim) error {
	return nil
}

func (s *session) serve(membership context.Context, places []place) error {
	ctx, stop := context.WithCancelCause(membership)
	defer stop(nil)
	defer context.AfterFunc(s.ending, func() { stop(nil) })()
	if err := s.claim(ctx, places); err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return err
	}
	s.current.Store(s)
	defer s.current.Store(nil)
	s.committing.Store(true)
	defer s.committing.Store(false)
	s.unsaved = nil
	s.rebalances.Add(1)
	s.log.Info("kafka: partitions assigned", "group", s.group, "generation", s.member.generation, "partitions", len(places))

	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() { s.fetchAll(ctx) })
	workers.Go(func() { s.watchTopics(ctx, stop) })
	workers.Go(func() { s.watchProgress(ctx, stop) })
	for ctx.Err() == nil {
		s.checkpoint(ctx, stop)
		_ = wait.For(ctx, s.commitInterval)
	}
	s.finish(membership, isEviction(context.Cause(ctx)))
	return nil
}

// checkpoint saves the progress so far. A failure is made up for by the next one.
func (s *session) checkpoint(ctx context.Context, stop context.CancelCauseFunc) {
	err := s.save(ctx)
	switch {
	case isEviction(err):
		s.log.Warn("kafka: evicted from the group", "group", s.group, "error", err)
		stop(err)
	case ctx.Err() == nil:
		s.endure(err)
	}
}

// finish drains the partitions, commits for the last time and fences them.
func (s *session) finish(membership context.Context, evicted bool) {
	// Journalled work outlives a session, unless it is about to pass to a new owner.
	if s.journal == nil || s.journal.Shared() && s.ending.Err() != nil {
		defer s.release(everyPartition)
		s.closeAll()
		if !evicted {
			s.drain(membership, func(ctx context.Context) bool { return isEviction(s.save(ctx)) })
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(membership), lastCommitTimeout)
	defer cancel()
	s.unsaved = persist(ctx, lastCommitTimeout, func() error { return s.save(ctx) })
	if s.ledger.Store != nil && isEviction(s.unsaved) { // the next owner starts from the store, so nothing repeats
		s.log.Warn("kafka: evicted from the group", "group", s.group, "error", s.unsaved)
		s.unsaved = nil
	}
	if s.unsaved != nil && s.ending.Err() == nil {
		s.log.Warn("kafka: the partitions' next owner will repeat some records", "group", s.group, "error", s.unsaved)
	}
	if s.unsaved == nil && s.reachedEnd.Load() && s.failure.Load() == nil && s.ctx.Err() == nil && slices.ContainsFunc(s.owned, s.isShort) {
		s.unsaved = ErrUnfinished
	}
}

// isShort reports whether p was not committed to its end, for a reason that
// nobody else reports.
func (s *session) isShort(p *partition) bool {
	s.saving.Lock()
	defer s.saving.Unlock()
	return p.committed < s.ends[p.place] && (p.claim.Fenced() || !s.survey().anyAbandoned)
}

// save records progress: in the journal or the offset store, and then in Kafka.
func (s *session) save(ctx context.Context) error {
	err := s.saveOutside(ctx)
	return cmp.Or(s.commitPositions(), err)
}

// commitPositions commits the offsets that have moved, or all if there is a new tag.
func (s *session) commitPositions() error {
	s.saving.Lock()
	defer s.saving.Unlock()
	marks, tags := map[place]mark{}, s.tags.count()
	for _, p := range s.owned {
		if offset := s.position(p); (offset != p.committed || tags != s.tagsSaved) && !p.claim.Fenced() {
			marks[p.place] = s.markOf(p.place, offset)
		}
	}
	if len(marks) == 0 {
		return nil
	}
	if err := s.commit(marks); err != nil {
		return err
	}
	s.tagsSaved = tags
	for _, p := range s.owned {
		if m, ok := marks[p.place]; ok {
			p.committed = m.offset
		}
	}
	return nil
}

func (s *session) markOf(at place, offset int64) mark {
	m := mark{offset, s.metadata}
	m.TopicID, m.Tags = s.original[at.topic].id, s.tags.of(at.topic)
	return m
}

func (s *session) commit(marks map[place]mark) error {
	if err := s.link.commit(s.member, marks); err != nil {
		s.commitFailures.Add(1)
		return err
	}
	s.commits.Add(1)
	s.lastError.Store(nil)
	return nil
}

// saveOutside brings the journal or the offset store up to date.
func (s *session) saveOutside(ctx context.Context) error {
	// A store waits out an outage, and commits to Kafka should go on meanwhile. The session's
	// end does not cut it short: an offset that had moved unnoticed would fence its claim.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastCommitTimeout)
	defer cancel()
	if s.journal != nil {
		return s.trimJournal(ctx)
	}
	if s.ledger.Store == nil {
		return nil
	}
	claims := make([]*ack.Claim, len(s.owned))
	for i, p := range s.owned {
		claims[i] = p.claim
	}
	if err := s.ledger.Advance(ctx, claims...); err != nil {
		return storeError(ctx, err)
	}
	return nil
}

// position returns the offset that may be committed.
func (s *session) position(p *partition) int64 {
	switch {
	case s.journal != nil:
		return p.next.Load()
	case s.ledger.Store != nil:
		return p.claim.Stored()
	}
	return p.claim.Collect().Position
}

func storeError(ctx context.Context, err error) error {
	err = fmt.Errorf("kafka: the destination's progress: %w", err)
	if ctx.Err() != nil || errors.Is(err, ack.ErrMoved) {
		return err
	}
	return finalError{err}
}

package kafka

import (
	"context"
	"fmt"
	"slices"

	"github.com/IBM/sarama"

	"github.com/sluice/sluice/ack"
)

// claim finds where each of the session's partitions starts, and holds them.
func (s *session) claim(ctx context.Context, places []place) error {
	marks, err := s.link.committed(s.group, places)
	if err != nil {
		return err
	}
	ends, err := s.link.listOffsets(places, sarama.OffsetNewest)
	if err != nil {
		return err
	}
	starts, err := s.starts(ctx, marks)
	if err != nil {
		return err
	}
	for _, p := range s.partitions() {
		p.assigned.Store(false)
	}
	if s.journal != nil {
		s.owned, err = s.claimJournalled(ctx, starts)
	} else {
		for p, start := range starts {
			s.owned = append(s.owned, s.newPartition(p, start))
		}
		defer s.hold(s.owned...)
	}
	for _, p := range s.owned {
		p.assigned.Store(true)
		p.end.Store(ends[p.place])
		p.committed = ack.NoOffset // so that even an idle partition has its start on record
	}
	return err
}

func (r *run) name(p place) ack.Partition {
	return ack.Partition{Group: r.group, Topic: p.topic, TopicID: r.original[p.topic].id, Partition: p.partition}
}

func (r *run) newPartition(at place, start int64) *partition {
	p := &partition{place: at, claim: r.ledger.Claim(r.ctx, r.name(at), start)}
	p.next.Store(start)
	return p
}

// starts returns for each partition the stored offset, or else the committed
// one, or else the one that the start option gives.
func (s *session) starts(ctx context.Context, marks map[place]mark) (map[place]int64, error) {
	starts := map[place]int64{}
	var fresh, unstored []place
	for p, m := range marks {
		if store := s.ledger.Store; store != nil {
			offset, topicID, err := store.Load(ctx, s.name(p))
			if err != nil {
				return nil, storeError(ctx, p, err)
			}
			if offset == ack.NoOffset {
				unstored = append(unstored, p)
			} else {
				m = mark{offset, topicID}
			}
		}
		if err := checkTopicID(p.topic, m.topicID, s.original[p.topic].id); err != nil {
			return nil, err
		}
		if starts[p] = m.offset; m.offset == ack.NoOffset {
			fresh = append(fresh, p)
		}
	}
	if err := s.startFresh(fresh, starts); err != nil {
		return nil, err
	}
	for _, p := range unstored {
		if err := s.ledger.Store.Advance(ctx, s.name(p), ack.NoOffset, starts[p]); err != nil {
			return nil, storeError(ctx, p, err)
		}
	}
	return starts, nil
}

// startFresh fills in the start of partitions that have no offset yet.
func (s *session) startFresh(fresh []place, starts map[place]int64) error {
	when := s.start
	if when == sarama.OffsetNewest {
		when = sarama.OffsetOldest // for partitions that were added later
	}
	offsets, err := s.link.listOffsets(fresh, when)
	for p, offset := range offsets {
		starts[p] = max(offset, s.newest[p])
	}
	return err
}

// lookAtStart notes, before the first join, what the options need to know of
// the topics as they are now.
func (r *run) lookAtStart() (err error) {
	places := placesOf(r.original)
	if r.untilEnd && r.ends == nil {
		if r.ends, err = r.link.listOffsets(places, sarama.OffsetNewest); err != nil {
			return err
		}
	}
	if r.start != sarama.OffsetNewest || r.newest != nil {
		return nil
	}
	// Members commit their start at once. So where a topic has some offsets, a
	// partition without one was added since, and all of its records are new.
	marks, err := r.link.committed(r.group, places)
	if err != nil {
		return err
	}
	resumed := map[string]bool{}
	for p, m := range marks {
		resumed[p.topic] = resumed[p.topic] || m.offset != ack.NoOffset
	}
	r.newest, err = r.link.listOffsets(slices.DeleteFunc(places, func(p place) bool { return resumed[p.topic] }), sarama.OffsetNewest)
	return err
}

// outOfRange deals with a next offset that is not in p's log.
func (r *run) outOfRange(p *partition) error {
	offsets, err := r.link.listOffsets([]place{p.place}, sarama.OffsetOldest)
	if err != nil {
		return err
	}
	next, oldest := p.next.Load(), offsets[p.place]
	switch {
	case next >= oldest:
		return finalError{fmt.Errorf("%w, or its log was cut back: %v ends before offset %d; %s", ErrTopicRecreated, p.place, next, howToRewind)}
	case !r.skipLost:
		return finalError{fmt.Errorf("%w: offsets %d to %d of %v are gone; to accept the loss and go on from %d, use the skip-lost option",
			ErrOffsetsLost, next, oldest-1, p.place, oldest)}
	}
	r.log.Warn("kafka: skipping deleted records", "topic", p.topic, "partition", p.partition, "from", next, "to", oldest-1)
	p.claim.Append(nil, oldest, 0)
	p.next.Store(oldest)
	return nil
}

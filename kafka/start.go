package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/IBM/sarama"

	"github.com/sluice/sluice/ack"
)

// claim finds where each of the session's partitions starts, and holds them.
func (s *session) claim(ctx context.Context, places []place) error {
	progress, err := s.awaitProgress(ctx, places)
	if err != nil {
		return err
	}
	s.metadata = progress.own
	ends, err := s.link.listOffsets(places, sarama.OffsetNewest)
	if err != nil {
		return err
	}
	starts, err := s.starts(ctx, progress, places)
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
	return ack.Partition{Cluster: r.original[p.topic].cluster, Group: r.group, Topic: p.topic, TopicID: r.original[p.topic].id, Partition: p.partition}
}

func (r *run) newPartition(at place, start int64) *partition {
	p := &partition{place: at, claim: r.ledger.Claim(r.ctx, r.name(at), start)}
	p.next.Store(start)
	return p
}

// starts returns for each partition the stored offset, unless Kafka has later news of
// it, or else the committed one, or else the one that the start option gives. It puts
// them on record where they came from somebody else.
func (s *session) starts(ctx context.Context, p *progress, places []place) (map[place]int64, error) {
	starts := map[place]int64{}
	var fresh, takenOver []place
	for _, at := range places {
		m := p.marks[at]
		offset, topicID := m.offset, m.TopicID
		stored, hasStore := p.stored[at]
		if hasStore && stored.Next != ack.NoOffset && !m.overrules(stored) {
			offset, topicID = stored.Next, stored.TopicID
		}
		if err := checkTopicID(at.topic, topicID, s.original[at.topic].id); err != nil {
			return nil, err
		}
		if starts[at] = offset; offset == ack.NoOffset {
			fresh = append(fresh, at)
		}
		unstored := hasStore && (stored.Next == ack.NoOffset || stored.Destination != p.own.To)
		if p.own.By != "" && (m.By != p.own.By || m.Free || unstored) {
			takenOver = append(takenOver, at)
		}
	}
	if err := s.startFresh(fresh, starts); err != nil || len(takenOver) == 0 {
		return starts, err
	}
	if p.stored != nil {
		if err := s.storeStarts(ctx, p, takenOver, starts); err != nil {
			return nil, err
		}
	}
	// Before any record is delivered, or after a crash the old offsets would overrule the store again.
	marks := map[place]mark{}
	for _, at := range takenOver {
		marks[at] = s.markOf(at, starts[at])
	}
	// Of two destinations that commit and then look, at least one sees the other.
	// The look before spares the group the commits of one that is too late.
	if err := s.checkAgain(p); err != nil {
		return nil, err
	}
	if err := s.commit(marks); err != nil {
		return nil, err
	}
	return starts, s.checkAgain(p)
}

var errOvertaken = errors.New("kafka: another member has started the partition")

func (s *session) storeStarts(ctx context.Context, p *progress, places []place, starts map[place]int64) error {
	// If Kafka's offsets are still as they were before the store was read, nobody has
	// stored a record since. The store refuses if anybody has after that.
	again, err := s.link.committed(s.group, places)
	if err != nil {
		return err
	}
	var entries []ack.Start
	for _, at := range places {
		if was, is := p.marks[at], again[at]; was.By != is.By || was.Free != is.Free {
			return errOvertaken
		}
		entries = append(entries, ack.Start{Partition: s.name(at), Was: p.stored[at], Next: starts[at]})
	}
	if err := s.ledger.Store.Start(ctx, s.destination, entries); err != nil {
		return storeError(ctx, err)
	}
	return nil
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
	if !r.checked && ack.DestinationOf(r.ctx) != nil { // so that one who is refused causes no rebalance
		if _, err := r.readProgress(r.ending); err != nil {
			return err
		}
		r.checked = true
	}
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

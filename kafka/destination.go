package kafka

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/internal/wait"
)

// A group's progress in a topic belongs to one destination. Each commit names that, and
// a member that writes elsewhere is refused: it would get only the records that are left.

// progress is what Kafka and the offset store have for all of the group's partitions.
type progress struct {
	marks  map[place]mark
	stored map[place]ack.Stored // nil without a store
	known  []string             // all ids by which the destination is recognised
	own    metadata             // what this member commits, but for the topic's id and tags
}

// maxIDs bounds the ids that commits keep of one destination.
const maxIDs = 6

// readProgress refuses progress that the run cannot go on from.
func (r *run) readProgress(ctx context.Context) (*progress, error) {
	if identify := ack.DestinationOf(r.ctx); identify != nil && r.destination.Name == "" {
		var err error
		if r.destination, err = identify(ctx); err != nil {
			return nil, storeError(ctx, err)
		}
	}
	// Kafka comes first, since a member stores an offset before it commits that.
	places := placesOf(r.known)
	marks, err := r.link.committed(r.group, places)
	if err != nil {
		return nil, err
	}
	r.tags.learn(marks)
	p := &progress{marks: marks}
	if r.ledger.Store != nil {
		if p.stored, err = r.loadStored(ctx, places); err != nil {
			return nil, err
		}
		p.own.By = byExactlyOnce
	} else if r.destination.Name != "" {
		p.own.By = byAtLeastOnce
	}
	if r.destination.Name == "" {
		return p, nil
	}
	p.own.To, p.own.At, p.own.IDs = r.destination.Name, r.destination.Place, r.ownIDs(p)
	p.known = slices.Concat(p.own.IDs, r.destination.FormerIDs)
	for _, at := range places {
		if err := r.checkOwner(p, at); err != nil {
			return nil, finalError{err}
		}
		// The ids of the members that ran before a failover stay on record, for those that still run.
		if m := marks[at]; !m.Free {
			p.own.IDs = union(p.own.IDs, m.IDs)
		}
	}
	p.own.IDs = p.own.IDs[:min(len(p.own.IDs), maxIDs)]
	return p, nil
}

func (r *run) loadStored(ctx context.Context, places []place) (map[place]ack.Stored, error) {
	names := make([]ack.Partition, len(places))
	for i, at := range places {
		names[i] = r.name(at)
	}
	entries, err := r.ledger.Store.Load(ctx, names)
	if err != nil {
		return nil, storeError(ctx, err)
	}
	stored := map[place]ack.Stored{}
	for i, at := range places {
		stored[at] = entries[i]
	}
	return stored, nil
}

// ownIDs adds the ids that the destination had when it stored its offsets. Those move with it.
func (r *run) ownIDs(p *progress) []string {
	ids := r.destination.IDs
	for at, stored := range p.stored {
		if m := p.marks[at]; stored.Destination == r.destination.Name && m.By == byExactlyOnce && !m.Free {
			ids = union(ids, []string{stored.DestinationID})
		}
	}
	return ids
}

func union(set, more []string) []string {
	for _, s := range more {
		if !slices.Contains(set, s) {
			set = append(slices.Clip(set), s)
		}
	}
	return set
}

func (r *run) checkOwner(p *progress, at place) error {
	m, stored, own := p.marks[at], p.stored[at], r.destination
	var other string
	switch {
	case m.Free:
	case m.To != "" && (m.To != own.Name || !slices.ContainsFunc(m.IDs, func(id string) bool { return slices.Contains(p.known, id) })):
		other = m.To + " at " + m.At
	case m.To == "" && stored.Destination != "" && stored.Destination != own.Name: // Kafka has forgotten
		other = stored.Destination
	case m.By == byExactlyOnce && m.offset > 0 && p.stored != nil && stored.Next == ack.NoOffset:
		return fmt.Errorf("%w: group %q has stored %v in %s up to offset %d, and the offset table there has no entry for it, "+
			"as after a restore of an older backup; rewind the group to before the rows that are missing, or release it if none are",
			ErrStoreBehind, r.group, at, m.To, m.offset)
	}
	if other == "" {
		return nil
	}
	return fmt.Errorf("%w: group %q reads topic %s into %s, so %s at %s would miss records; give this one a group of its own, "+
		"or stop the group and hand it over by rewinding or releasing it", ErrOtherDestination, r.group, at.topic, other, own.Name, own.Place)
}

// checkAgain refuses a destination that has committed since the progress was read.
func (r *run) checkAgain(p *progress) (err error) {
	now := progress{known: p.known}
	if now.marks, err = r.link.committed(r.group, placesOf(r.known)); err != nil || r.destination.Name == "" {
		return err
	}
	for at := range now.marks {
		if err := r.checkOwner(&now, at); err != nil {
			return finalError{err}
		}
	}
	return nil
}

// overrules reports whether a committed offset is later news than the stored one.
func (m mark) overrules(stored ack.Stored) bool {
	if m.Free && m.To != "" && stored.Destination != "" && (stored.Destination != m.To || !slices.Contains(m.IDs, stored.DestinationID)) {
		return true // the entry is left over from before the destination that was released
	}
	return m.By == byAtLeastOnce || m.By == byRewind
}

// awaitProgress is readProgress for a member that has just joined. Where a topic has no
// destination yet, two could start at once and take half of it each. So the owner of the
// first partition decides, and the others give it a session timeout to commit. Should it
// take longer, it finds their commits before it delivers a record.
func (s *session) awaitProgress(ctx context.Context, own []place) (*progress, error) {
	patience, cancel := context.WithTimeout(ctx, s.sessionTimeout)
	defer cancel()
	for {
		p, err := s.readProgress(ctx)
		undecided := func(topic string) bool {
			m := p.marks[place{topic, 0}]
			return m.To == "" || m.Free
		}
		// One who decides for any topic does not wait, or two could wait for each other.
		decides := slices.ContainsFunc(own, func(at place) bool { return at.partition == 0 })
		if err != nil || s.destination.Name == "" || decides || !slices.ContainsFunc(s.topics, undecided) || wait.For(patience, tick) != nil {
			return p, cmp.Or(err, ctx.Err())
		}
	}
}

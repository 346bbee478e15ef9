package offsets

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/dialects"
	"github.com/sluice/sluice/jdbc/internal/session"
)

// ErrFenced rolls back a transaction with rows of a partition that is no longer ours.
var ErrFenced = errors.New("jdbc: the partition was lost")

// retry runs fn on a connection of its own, through outages.
func (o *Store) retry(ctx context.Context, fn func(*session.Session) error) error {
	if err := o.retrier.Do(ctx, func() error { return o.pool.Use(ctx, fn) }); err != nil {
		return fmt.Errorf("jdbc: offset table %q: %w", o.table.Label, err)
	}
	return nil
}

// nameOf returns what the column topic has for a partition.
func (o *Store) nameOf(p ack.Partition) string {
	name, _ := o.names.Load(p)
	return name.(string)
}

// Load implements [ack.OffsetStore].
func (o *Store) Load(ctx context.Context, partitions []ack.Partition) (stored []ack.Stored, err error) {
	if slices.ContainsFunc(partitions, func(p ack.Partition) bool { return max(len(p.Group), len(p.Topic)) > maxNameBytes }) {
		return nil, fmt.Errorf("%w: the name of a group or topic may have %d bytes", ErrExactlyOnce, maxNameBytes)
	}
	err = o.retry(ctx, func(s *session.Session) (err error) {
		stored, err = o.load(s, partitions)
		return err
	})
	return stored, err
}

func (o *Store) load(s *session.Session, partitions []ack.Partition) (stored []ack.Stored, err error) {
	if len(partitions) == 0 {
		return nil, nil
	}
	topics := make([]string, len(partitions))
	for i, p := range partitions {
		topics[i] = p.Topic
	}
	entries, err := o.readGroup(s, partitions[0].Group, slices.Compact(topics))
	if err != nil {
		return nil, err
	}
	for _, p := range partitions {
		k, entry := find(entries, p)
		o.names.Store(p, k.name)
		stored = append(stored, entry)
	}
	return stored, nil
}

// Start implements [ack.OffsetStore].
func (o *Store) Start(ctx context.Context, to ack.Destination, starts []ack.Start) error {
	var fresh, changes []change
	for _, s := range starts {
		c := change{partition: s.Partition, expected: s.Was.Version, next: s.Next, owner: ownerOf(s.Partition, to)}
		if s.Was.Next == ack.NoOffset {
			fresh = append(fresh, c)
		} else {
			changes = append(changes, c)
		}
	}
	return o.retry(ctx, func(s *session.Session) error {
		return s.Transact(func() error {
			if err := o.insert(s, fresh); err != nil {
				return err
			}
			return o.compareAndSet(s, "moves", changes)
		})
	})
}

func (o *Store) insert(s *session.Session, fresh []change) error {
	for rows := range slices.Chunk(fresh, maxRows) {
		var values []any
		for _, c := range rows {
			p := c.partition
			values = append(values, p.Group, o.nameOf(p), int64(p.Partition), c.owner, c.next, int64(offsetFormat))
		}
		tuples := dialect.Repeat(len(rows), ",", func() string { return "(?,?,?,?,?,0,?)" })
		_, err := s.Run(o.expand("INSERT INTO {table} ("+offsetColumns+") VALUES "+tuples), values...)
		if dialects.ClassOf(err) == dialect.Rejected { // no value can be at fault, so the row is there
			return fmt.Errorf("%w: %w", ack.ErrMoved, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Move makes the offset changes of the session's transaction. After [ack.ErrMoved],
// roll that back and call [Store.Resolve].
func (o *Store) Move(s *session.Session, moves ack.Moves) error {
	changes := make([]change, len(moves))
	for i, m := range moves {
		changes[i] = change{partition: m.Claim.Partition(), expected: m.From, next: m.To}
	}
	return o.compareAndSet(s, "next_offset", changes)
}

// Resolve finds out why a Move failed. It returns nil if an earlier try is in doubt and
// turns out to have made all the moves. Else it gives up those that are lost, and returns [ErrFenced].
func (o *Store) Resolve(s *session.Session, moves ack.Moves, inDoubt bool) error {
	_, made, err := o.sortOut(s, moves)
	if err != nil || inDoubt && len(made) == len(moves) {
		return err
	}
	for _, m := range made {
		m.Lost()
	}
	return ErrFenced
}

// Advance implements [ack.OffsetStore].
func (o *Store) Advance(ctx context.Context, moves ack.Moves) error {
	return o.retry(ctx, func(s *session.Session) error {
		for len(moves) > 0 {
			err := s.Transact(func() error { return o.Move(s, moves) })
			if !errors.Is(err, ack.ErrMoved) {
				return err
			}
			open, _, err := o.sortOut(s, moves)
			if err != nil {
				return err
			}
			moves = open
		}
		return nil
	})
}

// sortOut follows a Move that failed. It returns the moves that are still to be made,
// which are fewer than all, and those that have been made. The others are lost.
func (o *Store) sortOut(s *session.Session, moves ack.Moves) (open, made ack.Moves, err error) {
	partitions := make([]ack.Partition, len(moves))
	for i, m := range moves {
		partitions[i] = m.Claim.Partition()
	}
	var stored []ack.Stored
	if err := s.Transact(func() (err error) { stored, err = o.load(s, partitions); return err }); err != nil {
		return nil, nil, err
	}
	var lost ack.Moves
	for i, m := range moves {
		switch stored[i].Next {
		case m.From:
			open = append(open, m)
		case m.To:
			made = append(made, m)
		default:
			lost = append(lost, m)
		}
	}
	if len(open) == len(moves) { // an offset has moved and come back
		open, lost = nil, moves
	}
	for _, m := range lost {
		m.Lost()
	}
	return open, made, nil
}

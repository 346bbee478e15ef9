package offsets

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"log/slog"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/dialects"
	"github.com/sluice/sluice/jdbc/internal/schema"
	"github.com/sluice/sluice/jdbc/internal/session"
)

// ErrFenced rolls back a transaction with rows of a partition that is no longer ours.
var ErrFenced = errors.New("jdbc: the partition was lost")

func (o *Store) exec(s *session.Session, template string, values ...driver.Value) (int64, error) {
	args := make([]driver.NamedValue, len(values))
	for i, v := range values {
		args[i] = driver.NamedValue{Ordinal: i + 1, Value: v}
	}
	return s.Exec(session.Key{Name: template}, func() string { return o.expand(template) }, args)
}

func (o *Store) read(s *session.Session, p ack.Partition) (next int64, topicID string, err error) {
	var format int
	query := o.expand("SELECT next_offset, topic_id, format_version FROM {table} WHERE {partition}")
	next, format = ack.NoOffset, offsetFormat
	err = s.Each(query, []any{p.Group, p.Topic, p.Partition}, []any{&next, &topicID, &format}, nil)
	if err == nil && format != offsetFormat {
		err = fmt.Errorf("%w: the stored offset has format %d, and this Sluice knows only %d: upgrade it", ErrExactlyOnce, format, offsetFormat)
	}
	return next, topicID, err
}

// withSession retries fn on a connection of its own.
func (o *Store) withSession(ctx context.Context, fn func(*session.Session) error) error {
	err := o.retrier.Do(ctx, func() error { return o.pool.Use(ctx, fn) })
	if err != nil {
		return fmt.Errorf("jdbc: offset table %q: %w", o.table.Label, err)
	}
	return nil
}

// Load implements [ack.OffsetStore].
func (o *Store) Load(ctx context.Context, p ack.Partition) (next int64, topicID string, err error) {
	if max(len(p.Group), len(p.Topic)) > maxNameBytes {
		return 0, "", fmt.Errorf("%w: the name of a group or topic may have %d bytes", ErrExactlyOnce, maxNameBytes)
	}
	err = o.withSession(ctx, func(s *session.Session) (err error) {
		next, topicID, err = o.read(s, p)
		return err
	})
	return next, topicID, err
}

// Advance implements [ack.OffsetStore]. Its one statement commits by itself.
func (o *Store) Advance(ctx context.Context, p ack.Partition, from, to int64) error {
	return o.withSession(ctx, func(s *session.Session) error {
		if from == ack.NoOffset {
			_, err := o.exec(s, "INSERT INTO {table} ("+offsetColumns+") VALUES (?,?,?,?,?,0,?)",
				p.Group, p.Topic, int64(p.Partition), p.TopicID, to, int64(offsetFormat))
			if err == nil || dialects.ClassOf(err) != dialect.Rejected {
				return err
			}
		} else if moved, err := o.compareAndSet(s, p, from, to); moved || err != nil {
			return err
		}
		next, _, err := o.read(s, p)
		if err == nil && next != to {
			return ack.ErrMoved
		}
		return err
	})
}

// Move makes the offset changes of the session's transaction, or returns [ack.ErrMoved].
func (o *Store) Move(s *session.Session, moves ack.Moves) error {
	for _, m := range moves {
		moved, err := o.compareAndSet(s, m.Claim.Partition(), m.From, m.To)
		if err != nil {
			return err
		}
		if !moved {
			return ack.ErrMoved
		}
	}
	return nil
}

// Resolve follows a Move that failed.
func (o *Store) Resolve(s *session.Session, moves ack.Moves, inDoubt bool) error {
	return s.Transact(func() error {
		if stored, err := o.reached(s, moves); stored && inDoubt || err != nil {
			return err
		}
		for _, m := range moves {
			if next, _, err := o.read(s, m.Claim.Partition()); err != nil {
				return err
			} else if next != m.From {
				m.Lost()
			}
		}
		return ErrFenced
	})
}

func (o *Store) reached(s *session.Session, moves ack.Moves) (bool, error) {
	for _, m := range moves {
		if next, _, err := o.read(s, m.Claim.Partition()); err != nil || next != m.To {
			return false, err
		}
	}
	return true, nil
}

// Forget deletes the offsets of a group's topics.
func Forget(ctx context.Context, pool session.Pool, beside *schema.Table, name, group string, topics []string) (err error) {
	o := newStore(pool, beside, name, session.Retrier{Limit: dialect.ConnectTimeout, Notify: session.LogRetry(slog.Default())})
	if o.table, err = pool.Describe(ctx, o.table.Label); errors.Is(err, session.ErrNoTable) {
		return nil
	} else if err != nil {
		return err
	}
	return o.withSession(ctx, func(s *session.Session) error {
		for _, topic := range topics {
			if _, err := o.exec(s, "DELETE FROM {table} WHERE group_id=? AND topic=?", group, topic); err != nil {
				return err
			}
		}
		return nil
	})
}

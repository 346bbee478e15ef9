package jdbc

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"

	"github.com/sluice/sluice/ack"
)

const (
	defaultOffsetTable = "sluice_offsets"
	offsetFormat       = 1
	maxNameBytes       = 255

	// moves makes every compare-and-set change its row, as MySQL counts no other.
	createOffsets = "CREATE TABLE IF NOT EXISTS {table} (group_id {name} NOT NULL, topic {name} NOT NULL, " +
		"partition_id INTEGER NOT NULL, topic_id {name} NOT NULL, next_offset BIGINT NOT NULL, moves BIGINT NOT NULL, " +
		"format_version INTEGER NOT NULL, PRIMARY KEY (group_id, topic, partition_id))"
	offsetColumns = "group_id, topic, partition_id, topic_id, next_offset, moves, format_version"
)

// ErrExactlyOnce reports that a database cannot give exactly-once delivery as it
// is. The message says what would; at-least-once delivery needs none of it.
var ErrExactlyOnce = errors.New("jdbc: exactly once is not possible")

// An offsetStore is the table of offsets, and an [ack.OffsetStore].
type offsetStore struct {
	table   *Table // named, but not described
	retrier retrier
}

func newOffsetStore(beside *Table, name string, r retrier) *offsetStore {
	if name = cmp.Or(name, defaultOffsetTable); !strings.Contains(name, ".") && beside.schema != "" {
		name = beside.schema + "." + name
	}
	return &offsetStore{newTable(beside.db, beside.dialect, name), r}
}

// openOffsets creates the offset table if need be, and refuses whatever would
// break the guarantee, before a record is read.
func openOffsets(ctx context.Context, target *Table, name string, r retrier) (*offsetStore, error) {
	o := newOffsetStore(target, name, r)
	if err := checkDurable(target); err != nil {
		return nil, err
	}
	return o, r.do(ctx, func() error {
		table, err := o.describeOrCreate(ctx)
		if err != nil {
			return err
		}
		o.table = table
		for column := range strings.SplitSeq(offsetColumns, ", ") {
			if _, ok := table.Index(column); !ok {
				return fmt.Errorf("%w: table %q has no column %s, so it is no offset table of format %d: name another, or upgrade Sluice",
					ErrExactlyOnce, table.Name, column, offsetFormat)
			}
		}
		if err := checkDurable(table); err != nil {
			return err
		}
		return o.checkPrivileges(ctx)
	})
}

func checkDurable(t *Table) error {
	switch {
	case !t.Transactional:
		return fmt.Errorf("%w: table %q cannot roll back: make it a transactional table (ALTER TABLE ... ENGINE=InnoDB), or deliver at least once",
			ErrExactlyOnce, t.Name)
	case t.volatile:
		return fmt.Errorf("%w: a crash would empty table %q: ALTER TABLE ... SET LOGGED, or deliver at least once", ErrExactlyOnce, t.Name)
	}
	return nil
}

func (o *offsetStore) describeOrCreate(ctx context.Context) (*Table, error) {
	table, err := Describe(ctx, o.table.db, o.table.Name)
	if !errors.Is(err, ErrNoTable) {
		return table, err
	}
	create := o.expand(createOffsets) + o.table.dialect.tableOptions
	_, createErr := o.table.db.ExecContext(ctx, create)
	// Even after an error, as another member may have been creating it too.
	if table, err = Describe(ctx, o.table.db, o.table.Name); !errors.Is(err, ErrNoTable) {
		return table, err
	}
	return nil, fmt.Errorf("%w: cannot create the offset table (%w): deliver at least once, or have this run "+
		"and be granted SELECT, INSERT and UPDATE on it: %s", ErrExactlyOnce, cmp.Or(createErr, err), create)
}

func (o *offsetStore) checkPrivileges(ctx context.Context) error {
	for _, probe := range []string{
		"UPDATE {table} SET next_offset=next_offset, moves=moves WHERE 1=0",
		"INSERT INTO {table} (" + offsetColumns + ") SELECT " + offsetColumns + " FROM {table} WHERE 1=0",
	} {
		if _, err := o.table.db.ExecContext(ctx, o.expand(probe)); err != nil {
			return fmt.Errorf("%w: cannot use the offset table (%w): GRANT SELECT, INSERT, UPDATE ON %s, or deliver at least once",
				ErrExactlyOnce, err, o.table.quoted())
		}
	}
	return nil
}

// expand turns one of this package's templates into the dialect's SQL.
func (o *offsetStore) expand(template string) string {
	d := o.table.dialect
	pieces := strings.Split(strings.ReplaceAll(template, "{partition}", "group_id=? AND topic=? AND partition_id=?"), "?")
	for i := 1; i < len(pieces); i++ {
		pieces[i] = d.placeholder(i) + pieces[i]
	}
	return strings.NewReplacer("{table}", o.table.quoted(), "{name}", d.nameType).Replace(strings.Join(pieces, ""))
}

func (o *offsetStore) exec(ctx context.Context, s *session, template string, values ...driver.Value) (int64, error) {
	args := make([]driver.NamedValue, len(values))
	for i, v := range values {
		args[i] = driver.NamedValue{Ordinal: i + 1, Value: v}
	}
	return s.exec(ctx, statementKey{name: template}, func() string { return o.expand(template) }, args)
}

func (o *offsetStore) read(ctx context.Context, s *session, p ack.Partition) (next int64, topicID string, err error) {
	var format int
	query := o.expand("SELECT next_offset, topic_id, format_version FROM {table} WHERE {partition}")
	err = s.conn.QueryRowContext(ctx, query, p.Group, p.Topic, p.Partition).Scan(&next, &topicID, &format)
	if errors.Is(err, sql.ErrNoRows) {
		return ack.NoOffset, "", nil
	}
	if err == nil && format != offsetFormat {
		err = fmt.Errorf("%w: the stored offset has format %d, and this Sluice knows only %d: upgrade it", ErrExactlyOnce, format, offsetFormat)
	}
	return next, topicID, err
}

// withSession retries fn on a connection of its own.
func (o *offsetStore) withSession(ctx context.Context, fn func(*session) error) error {
	err := o.retrier.do(ctx, func() error {
		s, err := openSession(ctx, o.table.db, o.table.dialect)
		if err != nil {
			return err
		}
		defer s.close(ctx)
		return s.check(fn(s))
	})
	if err != nil {
		return fmt.Errorf("jdbc: offset table %q: %w", o.table.Name, err)
	}
	return nil
}

// Load implements [ack.OffsetStore].
func (o *offsetStore) Load(ctx context.Context, p ack.Partition) (next int64, topicID string, err error) {
	if max(len(p.Group), len(p.Topic)) > maxNameBytes {
		return 0, "", fmt.Errorf("%w: the name of a group or topic may have %d bytes", ErrExactlyOnce, maxNameBytes)
	}
	err = o.withSession(ctx, func(s *session) (err error) {
		next, topicID, err = o.read(ctx, s, p)
		return err
	})
	return next, topicID, err
}

// Advance implements [ack.OffsetStore]. Its one statement commits by itself.
func (o *offsetStore) Advance(ctx context.Context, p ack.Partition, from, to int64) error {
	return o.withSession(ctx, func(s *session) error {
		if from == ack.NoOffset {
			_, err := o.exec(ctx, s, "INSERT INTO {table} ("+offsetColumns+") VALUES (?,?,?,?,?,0,?)",
				p.Group, p.Topic, int64(p.Partition), p.TopicID, to, int64(offsetFormat))
			if err == nil || classify(err) != rejected {
				return err
			}
		} else if moved, err := o.compareAndSet(ctx, s, p, from, to); moved || err != nil {
			return err
		}
		next, _, err := o.read(ctx, s, p)
		if err == nil && next != to {
			return ack.ErrMoved
		}
		return err
	})
}

// move makes the offset changes of the session's transaction. If an earlier try
// is in doubt and they turn out to be made, it reports the rows as stored.
func (o *offsetStore) move(ctx context.Context, s *session, moves ack.Moves, inDoubt bool) (stored bool, err error) {
	for i, m := range moves {
		moved, err := o.compareAndSet(ctx, s, m.Claim.Partition(), m.From, m.To)
		if err != nil {
			if classify(err) == rejected {
				err = Stop(err) // no record's fault
			}
			return false, err
		}
		if moved {
			continue
		}
		if inDoubt && i == 0 {
			if stored, err := o.reached(ctx, s, moves); stored || err != nil {
				return stored, err
			}
		}
		m.Lost()
		return false, errFenced
	}
	return false, nil
}

func (o *offsetStore) reached(ctx context.Context, s *session, moves ack.Moves) (bool, error) {
	for _, m := range moves {
		if next, _, err := o.read(ctx, s, m.Claim.Partition()); err != nil || next != m.To {
			return false, err
		}
	}
	return true, nil
}

// ForgetOffsets deletes what [ExactlyOnce] has stored for a group's topics, so
// that the group starts from its offsets in Kafka again. Stop its members first.
// Of the options, only [OffsetTable] matters. To replay, also rewind the group.
func ForgetOffsets(ctx context.Context, table *Table, group string, topics []string, options ...Option) error {
	o := newOffsetStore(table, newConfig(options).offsetTable, retrier{connectTimeout, logRetry})
	described, err := Describe(ctx, table.db, o.table.Name)
	if errors.Is(err, ErrNoTable) {
		return nil
	} else if err != nil {
		return err
	}
	o.table = described
	return o.withSession(ctx, func(s *session) error {
		for _, topic := range topics {
			if _, err := o.exec(ctx, s, "DELETE FROM {table} WHERE group_id=? AND topic=?", group, topic); err != nil {
				return err
			}
		}
		return nil
	})
}

// Package offsets keeps the offsets of exactly-once delivery in a table beside the rows.
package offsets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/schema"
	"github.com/sluice/sluice/jdbc/internal/session"
)

const (
	defaultOffsetTable = "sluice_offsets"
	offsetFormat       = 2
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

// A Store is the table of offsets, and an [ack.OffsetStore].
type Store struct {
	pool    session.Pool
	table   *schema.Table
	retrier session.Retrier
	names   sync.Map // what the column topic has for each ack.Partition that was loaded
}

func newStore(pool session.Pool, beside *schema.Table, name string, r session.Retrier) *Store {
	if name = cmp.Or(name, defaultOffsetTable); !strings.Contains(name, ".") && beside.Schema != "" {
		name = beside.Schema + "." + name
	}
	return &Store{pool: pool, table: schema.NewTable(name), retrier: r}
}

// Open creates the offset table if need be, and refuses whatever would
// break the guarantee, before a record is read.
func Open(ctx context.Context, pool session.Pool, target *schema.Table, name string, r session.Retrier) (*Store, error) {
	o := newStore(pool, target, name, r)
	return o, r.Do(ctx, func() error {
		table, err := o.describeOrCreate(ctx)
		if err != nil {
			return err
		}
		o.table = table
		for column := range strings.SplitSeq(offsetColumns, ", ") {
			if _, ok := table.Index(column); !ok {
				return fmt.Errorf("%w: table %q has no column %s, so it is no offset table: name another",
					ErrExactlyOnce, table.Label, column)
			}
		}
		if err := CheckDurable(table); err != nil {
			return err
		}
		return o.checkPrivileges(ctx)
	})
}

// CheckDurable refuses a table whose rows could part from their offsets.
func CheckDurable(t *schema.Table) error {
	switch {
	case !t.Transactional:
		return fmt.Errorf("%w: table %q cannot roll back: make it a transactional table (ALTER TABLE ... ENGINE=InnoDB), or deliver at least once",
			ErrExactlyOnce, t.Label)
	case t.Volatile:
		return fmt.Errorf("%w: a crash would empty table %q, or a partition of it: ALTER TABLE ... SET LOGGED, or deliver at least once", ErrExactlyOnce, t.Label)
	}
	return nil
}

func (o *Store) describeOrCreate(ctx context.Context) (*schema.Table, error) {
	table, err := o.pool.Describe(ctx, o.table.Label)
	if !errors.Is(err, session.ErrNoTable) {
		return table, err
	}
	create := o.expand(createOffsets) + o.pool.Dialect.Features().TableOptions
	createErr := o.run(ctx, create)
	// Even after an error, as another member may have been creating it too.
	if table, err = o.pool.Describe(ctx, o.table.Label); !errors.Is(err, session.ErrNoTable) {
		return table, err
	}
	return nil, fmt.Errorf("%w: cannot create the offset table (%w): deliver at least once, or have this run "+
		"and be granted SELECT, INSERT and UPDATE on it: %s", ErrExactlyOnce, cmp.Or(createErr, err), create)
}

func (o *Store) checkPrivileges(ctx context.Context) error {
	for _, probe := range []string{
		"UPDATE {table} SET next_offset=next_offset, moves=moves, topic_id=topic_id, format_version=format_version WHERE 1=0",
		"INSERT INTO {table} (" + offsetColumns + ") SELECT " + offsetColumns + " FROM {table} WHERE 1=0",
	} {
		if err := o.run(ctx, o.expand(probe)); err != nil {
			return fmt.Errorf("%w: cannot use the offset table (%w): GRANT SELECT, INSERT, UPDATE ON %s, or deliver at least once",
				ErrExactlyOnce, err, dialect.TableName(o.pool.Dialect, o.table))
		}
	}
	return nil
}

func (o *Store) run(ctx context.Context, statement string) error {
	return o.pool.Use(ctx, func(s *session.Session) error {
		_, err := s.Run(statement)
		return err
	})
}

// expand turns one of this package's templates into the dialect's SQL.
func (o *Store) expand(template string) string {
	d := o.pool.Dialect
	pieces := strings.Split(template, "?")
	for i := 1; i < len(pieces); i++ {
		pieces[i] = d.Placeholder(i) + pieces[i]
	}
	return strings.NewReplacer("{table}", dialect.TableName(o.pool.Dialect, o.table), "{by key}", d.Features().ByPrimaryKey, "{name}", d.Features().NameType).Replace(strings.Join(pieces, ""))
}

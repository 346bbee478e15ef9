package offsets

import (
	"database/sql/driver"
	"math/bits"
	"slices"
	"strings"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/dialects"
	"github.com/sluice/sluice/jdbc/internal/session"
)

// A change gives a row a new offset, if one of its columns still has the value that is expected.
type change struct {
	partition      ack.Partition
	expected, next int64
	owner          string // if set, it replaces the row's
}

// maxRows keeps a statement within every database's limit on parameters.
const maxRows = 512

// compareAndSet makes changes whose column guard is as expected, and returns [ack.ErrMoved]
// unless all are. Exactly once rests on this: of all transactions that carry the same records,
// whether from a retry or from a member that has not noticed its eviction, one gets through.
func (o *Store) compareAndSet(s *session.Session, guard string, changes []change) error {
	for len(changes) > 0 {
		first, name, n := changes[0], o.nameOf(changes[0].partition), 1
		for n < min(len(changes), maxRows) && o.nameOf(changes[n].partition) == name {
			n++
		}
		// The last is repeated up to a power of two, so that few statements serve.
		size := 1 << bits.Len(uint(n-1))
		rows := slices.Concat(changes[:n], slices.Repeat(changes[n-1:n], size-n))
		var nexts, partitions, expected []any
		for _, c := range rows {
			p := int64(c.partition.Partition)
			nexts, partitions, expected = append(nexts, p, c.next), append(partitions, p), append(expected, p, c.expected)
		}
		pick := func(column string) string {
			return "CASE partition_id" + strings.Repeat(" WHEN ? THEN ?", size) + " ELSE " + column + " END"
		}
		update := "UPDATE {table}{by key} SET moves=moves+1, next_offset=" + pick("next_offset")
		if first.owner != "" {
			update, nexts = update+", topic_id=?, format_version=?", append(nexts, first.owner, int64(offsetFormat))
		}
		update += " WHERE group_id=? AND topic=? AND partition_id IN (?" + strings.Repeat(",?", size-1) + ") AND " + guard + "=" + pick(guard)
		matched, err := o.exec(s, update, slices.Concat(nexts, []any{first.partition.Group, name}, partitions, expected))
		if err != nil {
			return err
		}
		if matched != int64(n) {
			return ack.ErrMoved
		}
		changes = changes[n:]
	}
	return nil
}

// exec never blames a record: none is at fault for what the offset table refuses.
func (o *Store) exec(s *session.Session, template string, values []any) (int64, error) {
	args := make([]driver.NamedValue, len(values))
	for i, v := range values {
		args[i] = driver.NamedValue{Ordinal: i + 1, Value: v}
	}
	affected, err := s.Exec(session.Key{Name: template}, func() string { return o.expand(template) }, args)
	if dialects.ClassOf(err).OfOneRow() {
		err = dialect.Stop(err)
	}
	return affected, err
}

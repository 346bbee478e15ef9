package offsets

import (
	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/jdbc/internal/session"
)

// compareAndSet moves a partition's stored offset, if it is still from. Exactly
// once rests on this: of all transactions that carry the same records, whether
// from a retry or from a member that has not noticed its eviction, one gets through.
func (o *Store) compareAndSet(s *session.Session, p ack.Partition, from, to int64) (bool, error) {
	const update = "UPDATE {table} SET next_offset=?, moves=moves+1 WHERE {partition} AND next_offset=?"
	matched, err := o.exec(s, update, to, p.Group, p.Topic, int64(p.Partition), from)
	return matched == 1, err
}

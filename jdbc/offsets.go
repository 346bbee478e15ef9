package jdbc

import (
	"context"

	"github.com/sluice/sluice/jdbc/internal/offsets"
)

// ForgetOffsets deletes what [ExactlyOnce] has stored for a group's topics, so
// that the group starts from its offsets in Kafka again. Stop its members first.
// Of the options, only [OffsetTable] matters. To replay, also rewind the group.
func ForgetOffsets(ctx context.Context, table *Table, group string, topics []string, options ...Option) error {
	return offsets.Forget(ctx, table.target.Pool, table.schema, newConfig(options).OffsetTable, group, topics)
}

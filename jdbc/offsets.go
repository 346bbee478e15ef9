package jdbc

import (
	"context"

	"github.com/sluice/sluice/jdbc/internal/offsets"
)

// ForgetOffsets deletes what [ExactlyOnce] has stored for a group's topics. Stop its
// members first, and rewind the group if it is to run again. Of the options, only
// [OffsetTable] matters. It refuses if the group has offsets of several clusters.
func ForgetOffsets(ctx context.Context, table *Table, group string, topics []string, options ...Option) error {
	return offsets.Forget(ctx, table.target.Pool, table.schema, newConfig(options).OffsetTable, group, topics)
}

package offsets

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/schema"
	"github.com/sluice/sluice/jdbc/internal/session"
)

// Forget deletes the offsets of a group's topics, unless several clusters have some.
func Forget(ctx context.Context, pool session.Pool, beside *schema.Table, name, group string, topics []string) (err error) {
	o := newStore(pool, beside, name, session.Retrier{Limit: dialect.ConnectTimeout, Notify: session.LogRetry(slog.Default())})
	if o.table, err = pool.Describe(ctx, o.table.Label); errors.Is(err, session.ErrNoTable) {
		return nil
	} else if err != nil {
		return err
	}
	return o.retry(ctx, func(s *session.Session) error {
		entries, err := o.readGroup(s, group, topics)
		if err != nil {
			return err
		}
		names := map[string]bool{}
		for k := range entries {
			names[k.name] = true
		}
		for name := range names {
			if !slices.Contains(topics, name) {
				return fmt.Errorf("group %q has offsets of several clusters, and only one is meant: to rewind its consumer is enough", group)
			}
		}
		for name := range names {
			if _, err := o.exec(s, "DELETE FROM {table} WHERE group_id=? AND topic=?", []any{group, name}); err != nil {
				return err
			}
		}
		return nil
	})
}

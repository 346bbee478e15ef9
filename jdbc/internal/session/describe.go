package session

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"

	"github.com/sluice/sluice/jdbc/internal/dialects"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

// ErrNoTable reports a table that does not exist, or that the user may not see.
var ErrNoTable = errors.New("jdbc: no such table")

// Detect returns a pool that knows its dialect.
func Detect(ctx context.Context, db *sql.DB) (Pool, error) {
	p := Pool{DB: db}
	err := p.Use(ctx, func(s *Session) (err error) {
		p.Dialect, err = dialects.Detect(func(query string) (answer string, err error) {
			err = s.Each(query, nil, []any{&answer}, nil)
			return answer, err
		})
		return err
	})
	if err != nil {
		return Pool{}, fmt.Errorf("jdbc: connect: %w", err)
	}
	return p, nil
}

// Describe reads the description of a table, named as "table" or "schema.table".
func (p Pool) Describe(ctx context.Context, name string) (*schema.Table, error) {
	t := schema.NewTable(name)
	if err := p.describe(ctx, t); err != nil {
		return nil, err
	}
	return t, nil
}

func (p Pool) describe(ctx context.Context, t *schema.Table) error {
	if err := p.Use(ctx, func(s *Session) error { return p.Dialect.Describe(s, t) }); err != nil {
		return fmt.Errorf("jdbc: describe table %q: %w", t.Label, err)
	}
	if len(t.Columns) == 0 {
		return fmt.Errorf("%w: %q does not exist, or this user may not see it", ErrNoTable, t.Label)
	}
	for _, i := range t.Key {
		c := &t.Columns[i]
		c.Nullable = false // SQLite would allow it, and never find the row again
		c.Generated = c.Generated || callsFunction.MatchString(c.Default)
	}
	return nil
}

var callsFunction = regexp.MustCompile(`(?i)^\(*(current_|[\w.]+\()`)

package jdbc

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/dialects"
	"github.com/sluice/sluice/sink"
)

// A Keyset says how [QueryPaged] cuts a query into pages.
type Keyset struct {
	// Columns of the query's result that together are unique, never NULL, and
	// indexed in this order: usually the primary key.
	Columns []string
	// Size is the rows of a page. The default is 1,000.
	Size int
	// After, if set, has a value for each of Columns, and skips the rows up to and including that key.
	After []any
}

// QueryPaged is [Query] for long reads. It returns the rows in the order of the
// keyset, and reads a page at a time when there is demand, so that a slow
// subscriber holds no connection or snapshot. The query has no ORDER BY or LIMIT.
//
// Outside a transaction, each page sees the table as it is at that time.
func QueryPaged[T any](db Querier, keyset Keyset, query string, args ...any) flux.Flux[T] {
	require(db != nil, "QueryPaged", "db is nil")
	require(len(keyset.Columns) > 0, "QueryPaged", "the keyset has no columns")
	require(keyset.Size >= 0, "QueryPaged", "the keyset's size is negative")
	require(keyset.After == nil || len(keyset.After) == len(keyset.Columns), "QueryPaged", "After needs a value for each column")
	keyset = Keyset{slices.Clone(keyset.Columns), min(cmp.Or(keyset.Size, 1000), 1<<30), slices.Clone(keyset.After)}
	args = slices.Clip(slices.Clone(args))

	return flux.Create(sink.Buffer(0), func(ctx context.Context, s *sink.Sink[T]) error {
		p := pager[T]{Keyset: keyset, db: db, query: strings.TrimRight(query, "; \t\r\n"), args: args, from: keyset.After}
		for !p.finished {
			if _, ok := s.AwaitDemand(); !ok {
				return nil
			}
			err := p.read(ctx)
			// After a cancel Next discards, which accounts for the rest of the page.
			for _, item := range p.page {
				s.Next(item)
			}
			if err != nil {
				return orCancelled(ctx, err)
			}
		}
		return nil
	})
}

// A pager reads one row beyond each page, and starts the next page at that
// row's key. So it can tell when a key is not unique, and would lose rows.
type pager[T any] struct {
	Keyset
	db      Querier
	dialect dialect.Dialect
	query   string
	args    []any

	from     []any // nil before the first row
	begun    bool  // from is the key of a row that is yet to be emitted
	page     []T
	finished bool
}

func (p *pager[T]) read(ctx context.Context) (err error) {
	if p.dialect == nil {
		if p.dialect, err = dialects.Detect(func(query string) (string, error) { return QueryRow[string](p.db, query).Await(ctx) }); err != nil {
			return fmt.Errorf("jdbc: connect: %w", err)
		}
	}
	key, last := make([]any, len(p.Columns)), make([]any, len(p.Columns))
	r := reading[T]{db: p.db, checkExtra: p.checkKeyTypes}
	r.query, r.args = p.statement()
	for i := range key {
		r.extra = append(r.extra, &key[i])
	}
	p.page, p.finished = p.page[:0], true
	null := false
	err = r.each(ctx, func(item T) bool {
		if null = slices.Contains(key, nil); null {
			return false
		}
		if len(p.page) < p.Size {
			p.page = append(p.page, item)
			copy(last, key)
		} else {
			p.finished = false
		}
		return true
	})
	if err == nil && !null && p.finished && p.begun {
		null, err = p.anyNullKey(ctx)
	}
	switch {
	case null:
		return fmt.Errorf("jdbc: the keyset %q is NULL in some rows, which no page would reach", p.Columns)
	case err != nil:
		return err
	case !p.finished && (reflect.DeepEqual(key, last) || reflect.DeepEqual(key, p.from)):
		return fmt.Errorf("jdbc: two rows have the same keyset %q: add a column that makes it unique", p.Columns)
	}
	p.from, p.begun = key, true
	return nil
}

// anyNullKey looks for rows that the pages' conditions have passed over.
func (p *pager[T]) anyNullKey(ctx context.Context) (found bool, err error) {
	nulls := dialect.Join(p.Columns, " OR ", func(name string) string { return "page." + p.dialect.Quote(name) + " IS NULL" })
	r := reading[int]{db: p.db, query: "SELECT 1 FROM (" + p.query + "\n) AS page WHERE " + nulls + " LIMIT 1", args: p.args}
	err = r.each(ctx, func(int) bool { found = true; return true })
	return found, err
}

// checkKeyTypes refuses the types that the database sorts in one way and compares in another.
func (p *pager[T]) checkKeyTypes(types []*sql.ColumnType) error {
	for i, t := range types {
		if name := t.DatabaseTypeName(); !p.dialect.Pageable(name) {
			return fmt.Errorf("jdbc: keyset column %q is of type %s, which cannot be paged by: use the primary key", p.Columns[i], name)
		}
	}
	return nil
}

func (p *pager[T]) statement() (query string, args []any) {
	d := p.dialect
	columns := make([]string, len(p.Columns))
	for i, name := range p.Columns {
		columns[i] = "page." + d.Quote(name)
	}
	order := strings.Join(columns, ",")
	// The key is selected again, to go back to the server as it came.
	keys := dialect.Join(columns, ",", d.Unconverted)
	where, args := "", p.args
	if p.from != nil {
		condition, params := d.After(&dialect.Params{Syntax: d, Used: len(args)}, columns, p.begun)
		where = " WHERE " + condition
		for _, column := range params {
			args = append(args, p.from[column])
		}
	}
	return fmt.Sprintf("SELECT page.*,%s FROM (%s\n) AS page%s ORDER BY %s LIMIT %d", keys, p.query, where, order, p.Size+1), args
}

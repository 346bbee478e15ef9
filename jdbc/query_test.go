package jdbc_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/jdbc"
	"github.com/sluice/sluice/reactive"
)

// hugeQuery has too long a result for any test, from a table t of 1,000 rows.
func hugeQuery(db *database) string {
	if isMySQL(db) { // which would spill a wider join to disk before its first row
		return "SELECT a.id FROM t a, t b" + strings.Repeat(" UNION ALL SELECT a.id FROM t a, t b", 400)
	}
	return "SELECT a.id FROM t a, t b, t c"
}

func createNumbers(t *testing.T, db *database) {
	t.Helper()
	apply(t, create(t, db, fruit), numbered(1000, "id=%d name=n%[1]d"))
}

func wantIdle(t *testing.T, db *sql.DB) {
	t.Helper()
	wantEqual(t, "connections in use", db.Stats().InUse, 0)
}

func placeholder(db *database) string {
	if db.Kind == testenv.Postgres {
		return "$1"
	}
	return "?"
}

func TestQueryReadsBackWhatIntoWrote(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		type everything struct {
			person
			SeenAt *time.Time
			Addr   netip.Addr
			Extra  map[string]int
		}
		create(t, db, "id INT PRIMARY KEY"+people+", seen_at TIMESTAMP(3) NULL, addr VARCHAR(40), extra JSON")
		pool, at := open(t, db.DSN), time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
		want := []*everything{
			{person{audit{at}, 1, "Ann", new("a"), sql.NullFloat64{Float64: 0.5, Valid: true}, []string{"x"}, ""},
				new(at.Add(time.Millisecond)), netip.MustParseAddr("::1"), map[string]int{"a": 1}},
			{person: person{audit: audit{at}, ID: 2}},
			{person: person{audit: audit{at}, ID: 3}, Extra: map[string]int{"b": 2}},
		}
		must(t, jdbc.Into[*everything](pool, "t").Write(t.Context(), from(want...)))
		got, err := jdbc.Query[*everything](pool, "SELECT * FROM t ORDER BY id").ToSlice(t.Context())
		must(t, err)
		for _, row := range got {
			if row.CreatedAt = row.CreatedAt.UTC(); row.SeenAt != nil {
				*row.SeenAt = row.SeenAt.UTC()
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func TestQueryRefusesWhatDoesNotFit(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		createNumbers(t, db)
		type key struct{ ID int8 }
		read := func(query string) error {
			_, err := jdbc.Query[key](db.DB, query).ToSlice(t.Context())
			return err
		}
		wantError(t, read("SELECT id, name FROM t"), `column "name"`)
		wantError(t, read("SELECT id, id FROM t"), "two columns")
		wantError(t, read("SELECT id FROM t"), "out of range")
		wantError(t, read("SELECT id FROM nothing"), "nothing")
		_, err := jdbc.Query[int](db.DB, "SELECT * FROM t").ToSlice(t.Context())
		wantError(t, err, "2 columns")
		wantIdle(t, db.DB)
	})
}

func TestQueryReadsOnDemandAndCancelsPromptly(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		createNumbers(t, db)
		ctx, discarded := countDiscards[int](t.Context())
		got, err := jdbc.Query[int](db.DB, hugeQuery(db)).Take(5).ToSlice(ctx)
		must(t, err)
		wantEqual(t, "rows", len(got), 5)
		if n := discarded[reactive.Cancelled].Load(); n > 1 {
			t.Fatalf("read %d rows that nobody asked for", n)
		}
		wantIdle(t, db.DB)

		ctx, cancel := context.WithCancel(t.Context())
		err = jdbc.Query[int](db.DB, hugeQuery(db)).ForEach(ctx, func(int) error { cancel(); return nil })
		wantEqual(t, "result", err, context.Canceled)
		wantIdle(t, db.DB)
	})
}

func TestQueryPaged(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		var changes []string
		for i := range 100 {
			changes = append(changes, fmt.Sprintf("at=2024-01-01T00:00:0%d.5Z code=%d n=%d", i/10, int(1e14)+i%10, i))
		}
		apply(t, create(t, db, "at TIMESTAMP(3), code DECIMAL(30,0), n INT, PRIMARY KEY (at, code)"), changes)
		pool := open(t, db.DSN)
		type row struct {
			At   time.Time
			Code string
			N    int
		}
		for _, size := range []int{1, 7, 45, 90, 1000} {
			next := 10
			keyset := jdbc.Keyset{Columns: []string{"at", "code"}, Size: size}
			must(t, jdbc.QueryPaged[row](pool, keyset, "SELECT * FROM t WHERE n>="+placeholder(db)+" -- a comment", 10).
				ForEach(t.Context(), func(r row) error {
					if next++; r.N != next-1 || pool.Stats().InUse != 0 {
						return fmt.Errorf("size %d: got row %d for %d, with %d connections held", size, r.N, next-1, pool.Stats().InUse)
					}
					return nil
				}))
			wantEqual(t, "end", next, 100)
		}
		rest, err := jdbc.QueryPaged[int](pool, jdbc.Keyset{Columns: []string{"n"}, Size: 2, After: []any{96}}, "SELECT n FROM t;").ToSlice(t.Context())
		must(t, err)
		wantEqual(t, "after 96", fmt.Sprint(rest), "[97 98 99]")
	})
}

func TestQueryPagedNeverSkipsRows(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		apply(t, create(t, db, "a INT, b INT"), []string{"a=1 b=1", "a=2 b=2", "a=2 b=3", "a=3"})
		for column, problem := range map[string]string{"a": "same keyset", "b": "NULL"} {
			keyset := jdbc.Keyset{Columns: []string{column}, Size: 2}
			_, err := jdbc.QueryPaged[*int](db.DB, keyset, "SELECT "+column+" FROM t").ToSlice(t.Context())
			wantError(t, err, problem)
		}
	})
}

func TestExecAndQueryRow(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		create(t, db, "id INT")
		ctx := t.Context()
		insert := jdbc.Exec(db.DB, "INSERT INTO t VALUES ("+placeholder(db)+")", 0)
		only := jdbc.QueryRow[int](db.DB, "SELECT id FROM t")

		_, err := only.Await(ctx)
		wantEqual(t, "no row is empty", errors.Is(err, flux.ErrEmpty), true)

		result, err := insert.Await(ctx)
		must(t, err)
		affected, err := result.RowsAffected()
		must(t, err)
		wantEqual(t, "affected", affected, 1)
		id, err := only.Await(ctx)
		must(t, err)
		wantEqual(t, "id", id, 0)

		_, err = insert.Await(ctx)
		must(t, err)
		_, err = only.Await(ctx)
		wantEqual(t, "two rows", errors.Is(err, jdbc.ErrManyRows), true)
		wantIdle(t, db.DB)
	})
}

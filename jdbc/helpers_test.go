package jdbc_test

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/jdbc"
	"github.com/sluice/sluice/reactive"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type database = testenv.Database

func eachDatabase(t *testing.T, test func(*testing.T, *database)) {
	t.Helper()
	t.Parallel()
	testenv.EachDatabase(t, test)
}

func isMySQL(db *database) bool { return db.Kind == testenv.MySQL || db.Kind == testenv.MariaDB }

func eachMySQL(t *testing.T, test func(*testing.T, *database)) {
	eachDatabase(t, func(t *testing.T, db *database) {
		if isMySQL(db) {
			test(t, db)
		}
	})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("got error %v, want one with %q", err, word)
		}
	}
}

func wantRows(t testing.TB, db *database, query string, want ...string) {
	t.Helper()
	if got := db.Rows(t, query); !slices.Equal(got, want) {
		t.Fatalf("%s\n got %q\nwant %q", query, got, want)
	}
}

func wantEqual[V comparable](t testing.TB, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func open(t testing.TB, dsn string) *sql.DB {
	t.Helper()
	db, err := jdbc.Open(t.Context(), dsn)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

// create makes the table t, and describes it through the test's own pool.
func create(t testing.TB, db *database, columns string) *jdbc.Table {
	t.Helper()
	db.Exec(t, "CREATE TABLE t ("+columns+")")
	return describe(t, db.DB)
}

func describe(t testing.TB, db *sql.DB) *jdbc.Table {
	t.Helper()
	table, err := jdbc.Describe(t.Context(), db, "t")
	must(t, err)
	return table
}

func generatedKey(db *database) string {
	switch db.Kind {
	case testenv.SQLite:
		return "INTEGER PRIMARY KEY"
	case testenv.Postgres:
		return "BIGSERIAL PRIMARY KEY"
	}
	return "BIGINT AUTO_INCREMENT PRIMARY KEY"
}

// lock keeps writers out of the table t until the result is called.
func lock(t testing.TB, db *database) (unlock func()) {
	t.Helper()
	take, free := "LOCK TABLES t WRITE", "UNLOCK TABLES"
	switch db.Kind {
	case testenv.SQLite:
		take, free = "BEGIN IMMEDIATE", "ROLLBACK"
	case testenv.Postgres:
		take, free = "BEGIN; LOCK TABLE t IN EXCLUSIVE MODE", "ROLLBACK"
	}
	conn, err := db.DB.Conn(t.Context())
	must(t, err)
	_, err = conn.ExecContext(t.Context(), take)
	must(t, err)
	unlock = sync.OnceFunc(func() {
		_, err := conn.ExecContext(context.WithoutCancel(t.Context()), free)
		must(t, err)
		must(t, conn.Close())
	})
	t.Cleanup(unlock)
	return unlock
}

// A change is a row as text: "id=1 name=pear", or "delete id=1", or "skip".
func fillChange(row *jdbc.Row, change string) error {
	for word := range strings.FieldsSeq(change) {
		switch column, value, _ := strings.Cut(word, "="); {
		case word == "delete":
			row.Delete()
		case word == "skip":
			row.Skip()
		case value == "NULL":
			row.Col(column).Null()
		default:
			row.Col(column).String(value)
		}
	}
	return nil
}

// whole keeps a short stream in one batch, which its end flushes.
var whole = jdbc.BatchWait(time.Hour)

var quietly = jdbc.OnRetry(func(error, time.Duration) {})

// apply writes changes, and returns those that were bad.
func apply(t testing.TB, table *jdbc.Table, changes []string, options ...jdbc.Option) (bad []string) {
	t.Helper()
	w := jdbc.IntoFunc(table, fillChange, append([]jdbc.Option{whole, quietly}, options...)...).
		OnBadRecord(func(_ context.Context, b *jdbc.BadRecord[string]) error {
			bad = append(bad, b.Item)
			return nil
		})
	must(t, w.Write(t.Context(), from(changes...)))
	slices.Sort(bad)
	return bad
}

func numbered(n int, format string) []string {
	changes := make([]string, n)
	for i := range changes {
		changes[i] = fmt.Sprintf(format, i)
	}
	return changes
}

// inBackground starts fn, and returns a function that waits for its result.
func inBackground(fn func() error) func() error {
	result := make(chan error, 1)
	go func() { result <- fn() }()
	return func() error { return <-result }
}

// A source emits inside Request, and lets a test see what was asked of it.
type source[T any] struct {
	items []T
	err   error
	stays bool // it does not end after its items

	subscriber         reactive.Subscriber[T]
	requested, emitted atomic.Int64
	cancelled, ended   atomic.Bool
}

func from[T any](items ...T) *source[T] { return &source[T]{items: items} }

func (s *source[T]) Subscribe(_ context.Context, subscriber reactive.Subscriber[T]) {
	s.subscriber = subscriber
	subscriber.OnSubscribe(s)
}

func (s *source[T]) Cancel() { s.cancelled.Store(true) }

func (s *source[T]) Request(n int64) {
	if n < 1 {
		panic("request below 1")
	}
	for limit := min(s.requested.Add(n), int64(len(s.items))); s.emitted.Load() < limit && !s.cancelled.Load(); {
		s.subscriber.OnNext(s.items[s.emitted.Add(1)-1])
	}
	switch {
	case s.stays || s.emitted.Load() < int64(len(s.items)) || s.ended.Swap(true):
	case s.err != nil:
		s.subscriber.OnError(s.err)
	default:
		s.subscriber.OnComplete()
	}
}

// discards counts the discarded E of a context's runs, by reason.
type discards [reactive.Failed + 1]atomic.Int64

func countDiscards[E any](ctx context.Context) (context.Context, *discards) {
	counts := new(discards)
	return reactive.WithDiscard(ctx, func(_ E, reason reactive.Reason) { counts[reason].Add(1) }), counts
}

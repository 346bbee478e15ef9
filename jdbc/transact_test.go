package jdbc_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"testing"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/jdbc"
	"github.com/sluice/sluice/reactive"
)

// transact runs straight-line code in a transaction.
func transact(ctx context.Context, db *sql.DB, body func(context.Context, *jdbc.Tx) error, options ...jdbc.TxOption) error {
	_, err := jdbc.Transact(db, func(tx *jdbc.Tx) flux.Mono[bool] {
		return flux.Call(func(ctx context.Context) (bool, error) { return true, body(ctx, tx) })
	}, options...).Await(ctx)
	return err
}

func exec(ctx context.Context, db jdbc.Querier, query string) error {
	_, err := jdbc.Exec(db, query).Await(ctx)
	return err
}

func TestTransactCommitsOnlyOnCompletion(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		create(t, db, "id INT")
		failure := errors.New("no")
		for id, test := range []struct {
			end  func(cancel func()) error
			want error
		}{
			{func(func()) error { return nil }, nil},
			{func(func()) error { return failure }, failure},
			{func(func()) error { panic(failure) }, failure},
			{func(cancel func()) error { cancel(); return nil }, context.Canceled},
		} {
			ctx, cancel := context.WithCancel(t.Context())
			err := transact(ctx, db.DB, func(ctx context.Context, tx *jdbc.Tx) error {
				return errors.Join(exec(ctx, tx, fmt.Sprintf("INSERT INTO t VALUES (%d)", id)), test.end(cancel))
			})
			cancel()
			if !errors.Is(err, test.want) {
				t.Fatalf("case %d: got %v, want %v", id, err, test.want)
			}
			wantIdle(t, db.DB)
			wantRows(t, db, "SELECT id FROM t", "0")
		}

		_, err := jdbc.Transact(db.DB, func(*jdbc.Tx) flux.Mono[int] { panic("in body") }).Await(t.Context())
		if _, ok := errors.AsType[*reactive.PanicError](err); !ok {
			t.Fatalf("got %v, want a PanicError", err)
		}
		_, err = jdbc.Transact(db.DB, func(tx *jdbc.Tx) flux.Mono[int] {
			return jdbc.QueryRow[int](tx, "SELECT id FROM t WHERE id=9")
		}).Await(t.Context())
		wantEqual(t, "empty", err, flux.ErrEmpty)
		wantIdle(t, db.DB)
	})
}

func TestTransactFlux(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		create(t, db, "id INT")
		inserts := jdbc.TransactFlux(db.DB, func(tx *jdbc.Tx) flux.Flux[sql.Result] {
			return flux.Range(0, 20).FlatMap(func(i int) flux.Flux[sql.Result] {
				return jdbc.Exec(tx, "INSERT INTO t VALUES ("+placeholder(db)+")", i).Flux()
			})
		})
		_, err := inserts.Take(2).ToSlice(t.Context())
		must(t, err)
		wantIdle(t, db.DB)
		wantEqual(t, "rows after a cancel", db.Int(t, "SELECT COUNT(*) FROM t"), 0)

		results, err := inserts.ToSlice(t.Context())
		must(t, err)
		wantEqual(t, "results", len(results), 20)
		wantEqual(t, "rows", db.Int(t, "SELECT COUNT(*) FROM t"), 20)
	})
}

func TestQueriesInATransaction(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		createNumbers(t, db)
		must(t, transact(t.Context(), db.DB, func(ctx context.Context, tx *jdbc.Tx) error {
			remove := func(id int) error { return exec(ctx, tx, fmt.Sprint("DELETE FROM t WHERE id=", id)) }
			ids := jdbc.Query[int](tx, "SELECT id FROM t")
			if _, err := ids.Take(1).ToSlice(ctx); err != nil {
				return err
			}
			if err := ids.ForEach(ctx, remove); !errors.Is(err, jdbc.ErrTxBusy) {
				return fmt.Errorf("a statement inside a Query: %w", err)
			}
			return jdbc.QueryPaged[int](tx, jdbc.Keyset{Columns: []string{"id"}, Size: 4}, "SELECT id FROM t WHERE id<10").ForEach(ctx, remove)
		}))
		wantEqual(t, "rows", db.Int(t, "SELECT COUNT(*) FROM t"), 990)
	})
}

func TestCancelStopsAHugeQueryInATransaction(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		createNumbers(t, db)
		ctx, cancel := context.WithCancel(t.Context())
		wantEqual(t, "result", transact(ctx, db.DB, func(ctx context.Context, tx *jdbc.Tx) error {
			return jdbc.Query[int](tx, hugeQuery(db)).ForEach(ctx, func(int) error { cancel(); return nil })
		}), context.Canceled)
		wantIdle(t, db.DB)
	})
}

func TestTransactRetriesAStaleSQLiteSnapshot(t *testing.T) {
	t.Parallel()
	db := testenv.Shared().Database(t, testenv.SQLite)
	db.Exec(t, "PRAGMA journal_mode=WAL", "CREATE TABLE t (n INT)", "INSERT INTO t VALUES (0)")
	interfering := 0
	increment := func(ctx context.Context, tx *jdbc.Tx) error {
		n, err := jdbc.QueryRow[int](tx, "SELECT n FROM t").Await(ctx)
		if interfering--; interfering >= 0 {
			err = errors.Join(err, exec(ctx, db.DB, "UPDATE t SET n=n+10"))
		}
		return errors.Join(err, exec(ctx, tx, fmt.Sprint("UPDATE t SET n=", n+1)))
	}

	interfering = 2
	must(t, transact(t.Context(), db.DB, increment))
	wantRows(t, db, "SELECT n FROM t", "21")

	interfering = 2
	wantError(t, transact(t.Context(), db.DB, increment, jdbc.Tries(2)), "try 2 of 2")

	interfering = 1
	_, err := jdbc.TransactFlux(db.DB, func(tx *jdbc.Tx) flux.Flux[int] {
		return flux.Range(0, 2).TryMap(func(i int) (int, error) {
			if i == 0 {
				return i, nil
			}
			return i, increment(t.Context(), tx)
		})
	}).ToSlice(t.Context())
	wantError(t, err, "already emitted")
}

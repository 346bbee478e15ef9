package jdbc_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/jdbc"
)

type sale struct {
	ID       int64
	Customer int64
	Item     string
	Note     string
	Price    string
	At       time.Time
}

const sales = "id BIGINT PRIMARY KEY, customer BIGINT, item VARCHAR(20), note VARCHAR(80), price DECIMAL(10,2), at TIMESTAMP NULL"

func makeSales(n int) []sale {
	items := make([]sale, n)
	for i := range items {
		items[i] = sale{
			int64(i), int64(i * 7919 % 100000), fmt.Sprint("item-", i%1000), "left at the door, and paid for in advance",
			fmt.Sprintf("%d.%02d", i%500, i%100), time.Unix(int64(1.7e9+i), 0).UTC(),
		}
	}
	return items
}

// A way writes items to the table t, or reads as many from it.
type way func(context.Context, *database, *jdbc.Table, []sale) error

// versus runs both ways on each database, for a small and a large stream. A way
// that writes gets an empty table each time, off the clock.
func versus(b *testing.B, name string, writes bool, sluice, hand way) {
	for _, kind := range testenv.Kinds() {
		large := 100_000
		if kind == testenv.SQLite {
			large = 10_000
		}
		for _, n := range []int{100, large} {
			for i, run := range []way{sluice, hand} {
				b.Run(fmt.Sprintf("%s-%s/size=%d/%s", name, kind, n, []string{"sluice", "hand"}[i]), func(b *testing.B) {
					db, items := testenv.Shared().Database(b, kind), makeSales(n)
					db.DB = open(b, db.DSN)
					table := create(b, db, sales)
					must(b, insertByHand(b.Context(), db, items, ""))
					b.ReportAllocs()
					for b.Loop() {
						if writes {
							b.StopTimer()
							db.Exec(b, "DROP TABLE t", "CREATE TABLE t ("+sales+")")
							table = describe(b, db.DB)
							b.StartTimer()
						}
						must(b, run(b.Context(), db, table, items))
					}
					wantEqual(b, "rows", db.Int(b, "SELECT COUNT(*) FROM t"), int64(n))
					b.ReportMetric(float64(n*b.N)/b.Elapsed().Seconds(), "rows/s")
				})
			}
		}
	}
}

func BenchmarkVersusSQLWriter(b *testing.B) {
	versus(b, "Insert", true, func(ctx context.Context, _ *database, table *jdbc.Table, items []sale) error {
		return jdbc.IntoFunc(table, fillSale, jdbc.InsertOnly()).Write(ctx, flux.FromSlice(items))
	}, func(ctx context.Context, db *database, _ *jdbc.Table, items []sale) error {
		return insertByHand(ctx, db, items, "")
	})

	versus(b, "UpsertStructs", true, func(ctx context.Context, db *database, _ *jdbc.Table, items []sale) error {
		return jdbc.Into[sale](db.DB, "t").Write(ctx, flux.FromSlice(items))
	}, func(ctx context.Context, db *database, _ *jdbc.Table, items []sale) error {
		clause := " ON CONFLICT (id) DO UPDATE SET customer=excluded.customer, item=excluded.item, note=excluded.note, price=excluded.price, at=excluded.at"
		if isMySQL(db) {
			clause = " ON DUPLICATE KEY UPDATE customer=VALUES(customer), item=VALUES(item), note=VALUES(note), price=VALUES(price), at=VALUES(at)"
		}
		return insertByHand(ctx, db, items, clause)
	})
}

func fillSale(row *jdbc.Row, s sale) error {
	row.At(0).Int(s.ID)
	row.At(1).Int(s.Customer)
	row.At(2).String(s.Item)
	row.At(3).String(s.Note)
	row.At(4).String(s.Price)
	row.At(5).Time(s.At)
	return nil
}

// insertByHand is the best of plain database/sql: one prepared statement of up
// to 1,000 rows, which commits by itself. It checks no value.
func insertByHand(ctx context.Context, db *database, items []sale, clause string) error {
	size := min(len(items), 1000)
	rows := make([]string, size)
	for i := range rows {
		if rows[i] = "(?,?,?,?,?,?)"; db.Kind == testenv.Postgres {
			rows[i] = fmt.Sprintf("($%d,$%d,$%d,$%d,$%d,$%d)", 6*i+1, 6*i+2, 6*i+3, 6*i+4, 6*i+5, 6*i+6)
		}
	}
	stmt, err := db.DB.PrepareContext(ctx, "INSERT INTO t VALUES "+strings.Join(rows, ",")+clause)
	if err != nil {
		return err
	}
	args := make([]any, 0, 6*size)
	for ; len(items) > 0 && err == nil; items = items[size:] {
		args = args[:0]
		for _, s := range items[:size] {
			args = append(args, s.ID, s.Customer, s.Item, s.Note, s.Price, s.At)
		}
		_, err = stmt.ExecContext(ctx, args...)
	}
	return errors.Join(err, stmt.Close())
}

func BenchmarkVersusSQLQuery(b *testing.B) {
	const all = "SELECT * FROM t"
	counting := func(each func(context.Context, *database, func(sale) error) error) way {
		return func(ctx context.Context, db *database, _ *jdbc.Table, items []sale) error {
			left := len(items)
			if err := each(ctx, db, func(sale) error { left--; return nil }); err != nil || left == 0 {
				return err
			}
			return fmt.Errorf("%d rows are missing", left)
		}
	}
	versus(b, "Query", false, counting(func(ctx context.Context, db *database, use func(sale) error) error {
		return jdbc.Query[sale](db.DB, all).ForEach(ctx, use)
	}), counting(func(ctx context.Context, db *database, use func(sale) error) error {
		return readByHand(ctx, db, use, all)
	}))

	versus(b, "QueryPaged", false, counting(func(ctx context.Context, db *database, use func(sale) error) error {
		return jdbc.QueryPaged[sale](db.DB, jdbc.Keyset{Columns: []string{"id"}}, all).ForEach(ctx, use)
	}), counting(func(ctx context.Context, db *database, use func(sale) error) (err error) {
		for last, rows := int64(-1), 1000; rows == 1000 && err == nil; {
			rows = 0
			err = readByHand(ctx, db, func(s sale) error { last, rows = s.ID, rows+1; return use(s) },
				all+" WHERE id>"+placeholder(db)+" ORDER BY id LIMIT 1000", last)
		}
		return err
	}))
}

func readByHand(ctx context.Context, db *database, use func(sale) error, query string, args ...any) error {
	rows, err := db.DB.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	var s sale
	for err == nil && rows.Next() {
		if err = rows.Scan(&s.ID, &s.Customer, &s.Item, &s.Note, &s.Price, &s.At); err == nil {
			err = use(s)
		}
	}
	return errors.Join(err, rows.Err())
}

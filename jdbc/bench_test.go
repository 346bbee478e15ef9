package jdbc_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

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

// benchmark runs each way on each database, for a small and a large stream.
// Before each iteration it calls reset, off the clock.
func benchmark(b *testing.B, ways []way, setUp func(*database, []sale) (reset func())) {
	for _, kind := range testenv.Kinds() {
		for _, n := range []int{100, 100_000} {
			for _, way := range ways {
				b.Run(fmt.Sprintf("%s/%d/%s", kind, n, way.name), func(b *testing.B) {
					db, items := testenv.Shared().Database(b, kind), makeSales(n)
					db.DB = open(b, db.DSN)
					create(b, db, sales)
					reset, run := setUp(db, items), way.prepare(b, db)
					b.ReportAllocs()
					for b.Loop() {
						b.StopTimer()
						reset()
						b.StartTimer()
						must(b, run(b.Context(), items))
					}
					wantEqual(b, "rows", db.Int(b, "SELECT COUNT(*) FROM t"), int64(n))
					b.ReportMetric(float64(n*b.N)/b.Elapsed().Seconds(), "rows/s")
				})
			}
		}
	}
}

type way struct {
	name    string
	prepare func(*testing.B, *database) func(context.Context, []sale) error
}

func BenchmarkWrite(b *testing.B) {
	benchmark(b, []way{
		{"hand-written", func(_ *testing.B, db *database) func(context.Context, []sale) error {
			return func(ctx context.Context, items []sale) error { return insertByHand(ctx, db, items) }
		}},
		{"Into", func(_ *testing.B, db *database) func(context.Context, []sale) error {
			return func(ctx context.Context, items []sale) error {
				return jdbc.Into[sale](db.DB, "t").Write(ctx, from(items...))
			}
		}},
		{"IntoFunc-InsertOnly", func(b *testing.B, db *database) func(context.Context, []sale) error {
			w := jdbc.IntoFunc(describe(b, db.DB), fillSale, jdbc.InsertOnly())
			return func(ctx context.Context, items []sale) error { return w.Write(ctx, from(items...)) }
		}},
	}, func(db *database, _ []sale) func() {
		return func() { db.Exec(b, "DROP TABLE t", "CREATE TABLE t ("+sales+")") }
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
func insertByHand(ctx context.Context, db *database, items []sale) error {
	size := min(len(items), 1000)
	rows := make([]string, size)
	for i := range rows {
		if rows[i] = "(?,?,?,?,?,?)"; db.Kind == testenv.Postgres {
			rows[i] = fmt.Sprintf("($%d,$%d,$%d,$%d,$%d,$%d)", 6*i+1, 6*i+2, 6*i+3, 6*i+4, 6*i+5, 6*i+6)
		}
	}
	stmt, err := db.DB.PrepareContext(ctx, "INSERT INTO t VALUES "+strings.Join(rows, ","))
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

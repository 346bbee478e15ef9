//go:build servers

package jdbc_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/jdbc"
)

// lockRow makes writers of the row with this id wait, until the result is called.
func lockRow(t *testing.T, db *database, id int) (unlock func()) {
	t.Helper()
	db.Exec(t, fmt.Sprintf("INSERT INTO t (id) VALUES (%d)", id))
	tx, err := db.DB.BeginTx(context.WithoutCancel(t.Context()), nil)
	must(t, err)
	_, err = tx.ExecContext(t.Context(), fmt.Sprint("UPDATE t SET n=-1 WHERE id=", id))
	must(t, err)
	unlock = sync.OnceFunc(func() { must(t, tx.Rollback()) })
	t.Cleanup(unlock)
	return unlock
}

func TestBacklogIsSharedOutByPartition(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		w := jdbc.IntoFunc(create(t, db, "id INT PRIMARY KEY, n INT"), fillChange, whole, jdbc.BatchRows(4), jdbc.Writers(2), jdbc.ByPartition())
		m := join(t, w)
		_, stuck := m.claim(0, numbered(8, "id=%d n=0"))
		_, free := m.claim(1, numbered(8, "id=10%d n=1"))
		unlock := lockRow(t, db, 0)
		wait := inBackground(func() error { return m.write(append(stuck, free...)...) })
		testenv.Eventually(t, "the other partition", func() bool { return w.Stats().Rows == 8 })
		wantRows(t, db, "SELECT DISTINCT n FROM t WHERE n IS NOT NULL", "1")
		unlock()
		must(t, wait())
	})
}

func TestOffsetsOfOneWriterDoNotHoldUpAnother(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		table := create(t, db, "id INT PRIMARY KEY, n INT")
		w := exactlyOnce(table)
		stuck, free := join(t, w), join(t, exactlyOnce(table))
		var held, others []envelope
		for part := range 8 {
			if part == 3 {
				_, others = free.claim(part, []string{"id=100"})
			} else {
				_, own := stuck.claim(part, []string{fmt.Sprint("id=", part)})
				held = append(held, own...)
			}
		}
		unlock := lockRow(t, db, 0)
		wait := inBackground(func() error { return stuck.write(held...) })
		testenv.Eventually(t, "the first to have moved its offsets", func() bool { return w.Stats().Statements > 0 })
		must(t, free.write(others...))
		unlock()
		must(t, wait())
		wantEqual(t, "retries", w.Stats().Retries, 0)
	})
}

func TestWithoutBacklogPartitionsKeepTheStreamsOrder(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		w := exactlyOnce(create(t, db, "id INT PRIMARY KEY, n INT"), jdbc.Writers(4))
		m := join(t, w)
		var items []envelope
		for part := range 8 {
			_, own := m.claim(part, []string{fmt.Sprint("id=1 n=", part)})
			items = append(items, own...)
		}
		must(t, m.write(items...))
		wantRows(t, db, "SELECT n FROM t", "7")
		wantEqual(t, "transactions", w.Stats().Batches, 1)
	})
}

// Partition 1 starts in the first lane, behind a locked row, and then moves to the second.
func TestHandoverWaitsForThePartitionsEarlierRows(t *testing.T) {
	for name, first := range map[string]string{"stored": "id=1 n=1", "bad": "id=1 n=70"} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, db *database) {
				table := create(t, db, "id INT PRIMARY KEY, n INT, CHECK (n<>70)")
				w := jdbc.IntoFunc(table, fillChange, whole, jdbc.BatchRows(4), jdbc.Writers(2), jdbc.ByPartition())
				m := join(t, w)
				_, other := m.claim(0, append([]string{"id=0 n=0"}, numbered(7, "id=10%d n=0")...))
				_, moved := m.claim(1, []string{first, "id=1 n=2", "id=2 n=2", "id=3 n=2", "id=4 n=2"})
				unlock := lockRow(t, db, 0)
				wait := inBackground(func() error { return m.write(slices.Concat(other[:4], moved[:1], other[4:], moved[1:])...) })
				testenv.Eventually(t, "all to be held", func() bool { return w.Stats().Held == 13 })
				unlock()
				err := wait()
				if name == "stored" {
					must(t, err)
					wantRows(t, db, "SELECT n FROM t WHERE id=1", "2")
					return
				}
				_, bad := errors.AsType[*jdbc.BadRecord[string]](err)
				wantEqual(t, "a bad record", bad, true)
				wantRows(t, db, "SELECT id FROM t WHERE n=2")
			})
		})
	}
}

package jdbc_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/jdbc"
)

// alterColumn changes the type of a column of t. SQLite can do that only by replacing the column.
func alterColumn(t *testing.T, db *database, column, to string) {
	t.Helper()
	switch db.Kind {
	case testenv.SQLite:
		db.Exec(t, fmt.Sprintf(`BEGIN IMMEDIATE; ALTER TABLE t RENAME %[1]s TO old; ALTER TABLE t ADD %[1]s %[2]s;
			UPDATE t SET %[1]s=old; ALTER TABLE t DROP old; COMMIT`, column, to))
	case testenv.Postgres:
		db.Exec(t, "ALTER TABLE t ALTER "+column+" TYPE "+to)
	default:
		db.Exec(t, "ALTER TABLE t MODIFY "+column+" "+to)
	}
}

// A feed is a running writer, which gets its changes one by one.
type feed struct {
	t       *testing.T
	writer  *jdbc.Writer[string]
	changes chan string
	sent    int64
	bad     []string
	wait    func() error
}

func startFeed(t *testing.T, table *jdbc.Table, fill func(*jdbc.Row, string) error, options ...jdbc.Option) *feed {
	f := &feed{t: t, changes: make(chan string, 100)}
	f.writer = jdbc.IntoFunc(table, fill, append(options, jdbc.Logger(slog.New(slog.DiscardHandler)))...).
		OnBadRecord(func(_ context.Context, bad *jdbc.BadRecord[string]) error {
			f.bad = append(f.bad, bad.Item)
			return nil
		})
	f.wait = inBackground(func() error { return f.writer.Write(t.Context(), flux.FromChan(f.changes)) })
	return f
}

func (f *feed) send(changes ...string) {
	for _, change := range changes {
		f.changes <- change
		f.sent++
	}
}

// settle sends changes, and waits until all are stored or rejected.
func (f *feed) settle(changes ...string) {
	f.t.Helper()
	f.send(changes...)
	testenv.Eventually(f.t, "the changes to be settled", func() bool {
		s := f.writer.Stats()
		return s.Rows+s.Deleted+s.Unmatched+s.BadRecords == f.sent
	})
}

func (f *feed) end() error {
	close(f.changes)
	return f.wait()
}

func (f *feed) wantBad(changes ...string) {
	f.t.Helper()
	must(f.t, f.end())
	wantEqual(f.t, "bad records", fmt.Sprint(f.bad), fmt.Sprint(changes))
}

// fillKnown is fillChange, but ignores a column that the table lacks.
func fillKnown(row *jdbc.Row, change string) error {
	for word := range strings.FieldsSeq(change) {
		name, value, _ := strings.Cut(word, "=")
		if column, ok := row.Table().Index(name); ok {
			row.At(column).String(value)
		} else {
			row.Ignore(name)
		}
	}
	return nil
}

func TestAddedColumnGetsItsValues(t *testing.T) {
	for name, fill := range map[string]func(*jdbc.Row, string) error{"else ignored": fillKnown, "else fatal": fillChange} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, db *database) {
				f := startFeed(t, create(t, db, fruit), fill)
				f.settle("id=1 name=pear")
				db.Exec(t, "ALTER TABLE t ADD size INT")
				f.settle("id=2 size=5")
				f.wantBad()
				wantRows(t, db, "SELECT * FROM t ORDER BY id", "1|pear|NULL", "2|NULL|5")
				wantEqual(t, "ignored", f.writer.Stats().Ignored, 0)
			})
		})
	}
}

func TestWidenedColumnTakesLongerValues(t *testing.T) {
	for name, writers := range map[string]int{"one writer": 1, "by key": 4} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, db *database) {
				f := startFeed(t, create(t, db, "id INT PRIMARY KEY, name VARCHAR(3)"), fillChange, jdbc.Writers(writers))
				f.settle("id=1 name=fig", "id=2 name=pear")
				alterColumn(t, db, "name", "VARCHAR(50)")
				f.settle(slices.Concat(numbered(20, "id=1%d name=pomegranate"), numbered(10, "id=1%d name=fig"))...)
				f.wantBad("id=2 name=pear")
				wantRows(t, db, "SELECT name, COUNT(*) FROM t GROUP BY name ORDER BY name", "fig|11", "pomegranate|10")
			})
		})
	}
}

func TestNarrowedColumnRoundsNothing(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		f := startFeed(t, create(t, db, "id INT, price DECIMAL(9,4)"), fillChange)
		f.settle("id=1 price=1.25")
		alterColumn(t, db, "price", "DECIMAL(9,2)")
		f.settle("id=2 price=1.2345", "id=3 price=1.75")
		f.wantBad("id=2 price=1.2345")
		wantRows(t, db, "SELECT * FROM t ORDER BY id", "1|1.25", "3|1.75")
	})
}

func TestRowsThatWaitInABatchGoByTheNewDescription(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		m := join(t, exactlyOnce(create(t, db, "id INT, name VARCHAR(3), price DECIMAL(9,4)"))).withDeadLetters()
		_, items := m.claim(0, []string{"id=0 price=1.2345", "", "id=3 price=2.25"})
		held := &source[envelope]{items: slices.Concat(items[:1], ack.Split(items[1], []string{"id=1", "id=2 name=pear"}), items[2:]), stays: true}
		held.Subscribe(m.subscriber.Context(), m.subscriber)
		testenv.Eventually(t, "the rows to be held", func() bool { return held.emitted.Load() == 4 })
		alterColumn(t, db, "name", "VARCHAR(9)")
		alterColumn(t, db, "price", "DECIMAL(9,2)")
		m.subscriber.OnComplete()
		must(t, m.subscriber.Wait())
		wantRows(t, db, "SELECT id, name, price FROM t ORDER BY id", "1|NULL|NULL", "2|pear|NULL", "3|NULL|2.25")
		wantEqual(t, "dead letters", fmt.Sprint(m.dead), "[0]")
		wantRows(t, db, storedOffsets, "3")
	})
}

func TestColumnsKeepTheirIndexes(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		table := create(t, db, "a INT, b INT, c INT")
		f := startFeed(t, table, func(row *jdbc.Row, name string) error {
			column, _ := table.Index(name)
			row.At(column).Int(1)
			return nil
		})
		f.settle("b")
		db.Exec(t, "ALTER TABLE t DROP COLUMN a", "ALTER TABLE t ADD d INT")
		f.settle("c")
		f.send("a")
		wantError(t, f.end(), `no longer has the column "a"`)
		wantRows(t, db, "SELECT COUNT(b), COUNT(c), COUNT(d) FROM t", "1|1|0")
	})
}

func TestStructsFollowTheTable(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		type item struct{ Name string }
		create(t, db, "id INT, name VARCHAR(3)")
		w := jdbc.Into[item](db.DB, "t")
		s, err := w.Subscriber(t.Context())
		must(t, err)
		alterColumn(t, db, "name", "VARCHAR(9)")
		from(item{"pear"}).Subscribe(s.Context(), s)
		must(t, s.Wait())
		wantRows(t, db, "SELECT name FROM t", "pear")
	})
}

func TestNewTriggerSeesRowsInOrder(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		table := create(t, db, "id INT PRIMARY KEY, a INT, b INT")
		trackLatest(t, db)
		apply(t, table, []string{"id=1 a=1", "id=2 a=2 b=2", "id=3 a=3"})
		wantRows(t, db, "SELECT a FROM latest", "3")
	})
}

func TestNewUniqueKeyOverwritesNoRow(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		table := create(t, db, "id INT PRIMARY KEY, seat INT, n INT")
		db.Exec(t, "CREATE UNIQUE INDEX seats ON t (seat)")
		wantEqual(t, "bad", fmt.Sprint(apply(t, table, []string{"id=1 seat=1 n=1", "id=2 seat=1 n=2"})), "[id=2 seat=1 n=2]")
		wantRows(t, db, "SELECT * FROM t", "1|1|1")
	})
}

func TestTableThatTakesTheOldOnesName(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		f := startFeed(t, create(t, db, "id INT, name VARCHAR(3)"), fillChange)
		f.settle("id=1 name=a")
		db.Exec(t, "CREATE TABLE next (name VARCHAR(9), id INT PRIMARY KEY)", "ALTER TABLE t RENAME TO old", "ALTER TABLE next RENAME TO t")
		f.settle("id=2 name=a", "id=2 name=b")
		f.wantBad()
		wantRows(t, db, "SELECT * FROM t", "b|2")
	})
}

func TestIgnoredFieldsAreCountedAndLoggedOnce(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		var log strings.Builder
		w := jdbc.IntoFunc(create(t, db, fruit), fillKnown, jdbc.BatchRows(2), jdbc.Logger(slog.New(slog.NewTextHandler(&log, nil))))
		must(t, w.Write(t.Context(), from("id=1 colour=red", "id=2 colour=red size=1", "id=3", "id=4 colour=red", "id=5 colour=red")))
		wantEqual(t, "counts", fmt.Sprint(w.Stats().Ignored, w.IgnoredFields()), "5 map[colour:4 size:1]")
		wantEqual(t, "lines", fmt.Sprint(strings.Count(log.String(), "field=colour"), strings.Count(log.String(), "\n")), "1 2")
	})
}

package jdbc_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/jdbc"
	"github.com/sluice/sluice/reactive"
)

const fruit = "id BIGINT PRIMARY KEY, name VARCHAR(8)"

func TestWritesInBatches(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		w := jdbc.IntoFunc(create(t, db, fruit), fillChange, whole, jdbc.BatchRows(100))
		must(t, w.Write(t.Context(), from(numbered(1077, "id=%d name=n%[1]d")...)))
		wantRows(t, db, "SELECT COUNT(*), SUM(id), MAX(name) FROM t", "1077|579426|n999")
		stats := w.Stats()
		wantEqual(t, "stats", stats, jdbc.Stats{Rows: 1077, Batches: 11, Statements: stats.Statements, Busy: stats.Busy})
	})
}

func TestBatchIsBoundedInBytes(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		w := jdbc.IntoFunc(create(t, db, "id INT, body TEXT"), fillChange, whole, jdbc.BatchBytes(2500))
		changes := append(numbered(20, "id=%d body="+strings.Repeat("x", 1000)), "id=20 body="+strings.Repeat("x", 20000), "id=21", "id=22", "id=23")
		changes = append(changes, numbered(50, "id=1%02d")...)
		must(t, w.Write(t.Context(), from(changes...)))
		wantEqual(t, "rows", db.Int(t, "SELECT COUNT(*) FROM t"), 74)
		wantEqual(t, "batches", w.Stats().Batches, 12)
	})
}

func TestPartialBatchIsWrittenInTime(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		ctx, cancel := context.WithCancel(t.Context())
		w := jdbc.IntoFunc(create(t, db, fruit), fillChange)
		items := &source[string]{items: []string{"id=1"}, stays: true}
		wait := inBackground(func() error { return w.Write(ctx, items) })
		testenv.Eventually(t, "the row", func() bool { return w.Stats().Rows == 1 })
		cancel()
		wantEqual(t, "result", wait(), context.Canceled)
		wantEqual(t, "cancelled", items.cancelled.Load(), true)
	})
}

func TestRequestsOnlyWhatItCanHold(t *testing.T) {
	for name, option := range map[string]jdbc.Option{"rows": jdbc.BatchRows(10), "bytes": jdbc.BatchBytes(10 * 124)} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, db *database) {
				w := jdbc.IntoFunc(create(t, db, "id INT, body TEXT"), fillChange, option, whole)
				unlock := lock(t, db)
				items := from(numbered(100, "id=%d body="+strings.Repeat("x", 100))...)
				wait := inBackground(func() error { return w.Write(t.Context(), items) })
				testenv.Eventually(t, "the second batch to fill while the first waits", func() bool { return w.Stats().Held == 20 })
				wantEqual(t, "requested", items.requested.Load(), 20)
				unlock()
				must(t, wait())
				wantEqual(t, "rows", db.Int(t, "SELECT COUNT(*) FROM t"), 100)
			})
		})
	}
}

func TestItemsThatWaitToBeRejectedAreBoundedToo(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		var w *jdbc.Writer[int]
		var most int64
		w = jdbc.IntoFunc(create(t, db, fruit), func(*jdbc.Row, int) error { return errors.New("of unknown size") }).
			OnBadRecord(func(context.Context, *jdbc.BadRecord[int]) error {
				most = max(most, w.Stats().Held)
				return nil
			})
		must(t, w.Write(t.Context(), from(make([]int, 2000)...)))
		wantEqual(t, "at most two batches of 64", most <= 128, true)
	})
}

func TestCancelWhileLockedDiscardsWhatIsHeld(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		w := jdbc.IntoFunc(create(t, db, fruit), fillChange, jdbc.BatchRows(10), whole)
		unlock := lock(t, db)
		ctx, discarded := countDiscards[string](t.Context())
		ctx, cancel := context.WithCancel(ctx)
		wait := inBackground(func() error { return w.Write(ctx, from(numbered(100, "id=%d")...)) })
		testenv.Eventually(t, "a full window", func() bool { return w.Stats().Held == 20 })
		cancel()
		wantEqual(t, "result", wait(), context.Canceled)
		wantEqual(t, "discarded", discarded[reactive.Cancelled].Load(), 20)
		unlock()
		wantEqual(t, "rows", db.Int(t, "SELECT COUNT(*) FROM t"), 0)
	})
}

func TestUpstreamErrorComesAfterItsRows(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		failure := errors.New("upstream")
		err := jdbc.IntoFunc(create(t, db, fruit), fillChange, whole).
			Write(t.Context(), &source[string]{items: numbered(5, "id=%d"), err: failure})
		wantEqual(t, "result", err, failure)
		wantEqual(t, "rows", db.Int(t, "SELECT COUNT(*) FROM t"), 5)
	})
}

func TestPanicAndStopEndTheRunDespiteAHandler(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		w := jdbc.IntoFunc(create(t, db, fruit), func(row *jdbc.Row, change string) error {
			if change == "panic" {
				panic(change)
			}
			return fillChange(row, change)
		}, whole).OnBadRecord(func(context.Context, *jdbc.BadRecord[string]) error { return nil })

		err := w.Write(t.Context(), from("id=1", "panic", "id=2"))
		if _, ok := errors.AsType[*reactive.PanicError](err); !ok {
			t.Fatalf("got %v, want a PanicError", err)
		}
		wantError(t, w.Write(t.Context(), from("id=3", "id=4 colour=red", "id=5")), `no column "colour"`)
		wantRows(t, db, "SELECT id FROM t ORDER BY id", "1", "3")
	})
}

func TestOneOverlongValueAmongAThousand(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		changes := numbered(1000, "id=%d name=pear")
		changes[500] = "id=500 name=pomegranate"
		wantEqual(t, "bad", fmt.Sprint(apply(t, create(t, db, fruit), changes)), "[id=500 name=pomegranate]")
		wantEqual(t, "rows", db.Int(t, "SELECT COUNT(*) FROM t"), 999)
	})
}

func TestFailingBatchIsSplitAroundItsBadRecords(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		table := create(t, db, "id INT, CHECK (id NOT IN (0, 333, 334, 999))")
		wantEqual(t, "bad", fmt.Sprint(apply(t, table, numbered(1000, "id=%d"))), "[id=0 id=333 id=334 id=999]")
		wantRows(t, db, "SELECT COUNT(*), COUNT(DISTINCT id) FROM t", "996|996")
	})
}

func TestBadRecordStopsAfterAllBeforeIt(t *testing.T) {
	for name, bad := range map[string]string{"in Go": "id=137 name=pomegranate", "on the server": "id=137 name=bad"} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, db *database) {
				changes := numbered(400, "id=%d name=pear")
				changes[137] = bad
				ctx, discarded := countDiscards[string](t.Context())
				items := from(changes...)
				err := jdbc.IntoFunc(create(t, db, fruit+", CHECK (name<>'bad')"), fillChange, whole, jdbc.BatchRows(100)).Write(ctx, items)
				if record, ok := errors.AsType[*jdbc.BadRecord[string]](err); !ok || record.Item != bad {
					t.Fatalf("got %v, want the bad record", err)
				}
				wantRows(t, db, "SELECT COUNT(*), MAX(id) FROM t", "137|136")
				wantEqual(t, "discarded", discarded[reactive.Failed].Load(), items.emitted.Load()-137)
				wantEqual(t, "cancelled", items.cancelled.Load(), true)
			})
		})
	}
}

func TestUnsetColumnsTakeDefaultsOrStay(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		table := create(t, db, "id INT PRIMARY KEY, name VARCHAR(8) NOT NULL, size INT DEFAULT 7, note VARCHAR(8)")
		bad := apply(t, table, []string{
			"id=1 name=pear", "id=2 name=fig size=1 note=ripe", "id=2 name=plum", "id=2 size=3", "id=2 size=3",
			"id=1 size=NULL", "id=1", "id=3 size=1", "name=lime", "id=4 name=NULL", "id=5 name=a NAME=b", "skip",
		})
		wantEqual(t, "bad", strings.Join(bad, ", "), "id=3 size=1, id=4 name=NULL, id=5 name=a NAME=b, name=lime")
		wantRows(t, db, "SELECT * FROM t ORDER BY id", "1|pear|NULL|NULL", "2|plum|3|ripe")
	})
}

func TestGeneratedKey(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		table := create(t, db, "id "+generatedKey(db)+", name VARCHAR(8), size INT")
		bad := apply(t, table, []string{"name=pear", "id=NULL size=2", "name=fig", "", "id=0 name=zero", "delete name=fig"}, jdbc.Ordered())
		wantEqual(t, "bad", fmt.Sprint(bad), "[delete name=fig]")
		wantRows(t, db, "SELECT name, size FROM t ORDER BY id", "zero|NULL", "pear|NULL", "NULL|2", "fig|NULL", "NULL|NULL")
	})
}

func TestClashOnAnotherUniqueKeyOverwritesNothing(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		columns := "id " + generatedKey(db) + ", name VARCHAR(8), email VARCHAR(8) UNIQUE"
		if db.Kind == testenv.SQLite {
			columns += " ON CONFLICT REPLACE"
		}
		bad := apply(t, create(t, db, columns), []string{
			"id=1 name=ann email=a", "id=2 name=bob email=b", "id=3 name=eve email=a", "id=2 name=eve email=a", "id=1 name=anna email=a",
		})
		wantEqual(t, "bad", strings.Join(bad, ", "), "id=2 name=eve email=a, id=3 name=eve email=a")
		wantRows(t, db, "SELECT * FROM t ORDER BY id", "1|anna|a", "2|bob|b")
	})
}

func TestKeysThatDifferInCaseNeverMergeSilently(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		table := create(t, db, "id VARCHAR(8) PRIMARY KEY, n INT")
		bad := apply(t, table, []string{"id=a n=1", "id=A n=2", "id=á n=3", "id=a n=4", "delete id=A", "delete id=á"})
		wantRows(t, db, "SELECT * FROM t", "a|4")
		if isMySQL(db) {
			wantEqual(t, "bad", fmt.Sprint(bad), "[id=A n=2 id=á n=3]")
			apply(t, table, []string{"id=A n=5"}, jdbc.MergeKeys())
			wantRows(t, db, "SELECT * FROM t", "a|5")
		}
	})
}

func TestInsertOnly(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		bad := apply(t, create(t, db, fruit), []string{"id=1 name=pear", "id=1 name=fig"}, jdbc.InsertOnly())
		wantEqual(t, "bad", fmt.Sprint(bad), "[id=1 name=fig]")
		wantRows(t, db, "SELECT * FROM t", "1|pear")
	})
}

func TestPutThenTombstone(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		bad := apply(t, create(t, db, fruit), []string{
			"id=0 name=zero", "id=1 name=pear", "delete id=1", "delete id=2", "id=2 name=fig", "delete id=abc",
		})
		wantEqual(t, "bad", fmt.Sprint(bad), "[delete id=abc]")
		wantRows(t, db, "SELECT * FROM t ORDER BY id", "0|zero", "2|fig")
	})
}

func TestDeletesThatFindNoRowAreCountedApart(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		w := jdbc.IntoFunc(create(t, db, fruit), fillChange, whole)
		must(t, w.Write(t.Context(), from("id=1", "id=2", "delete id=1", "delete id=1", "delete id=3")))
		s := w.Stats()
		wantEqual(t, "rows, deleted and unmatched", [3]int64{s.Rows, s.Deleted, s.Unmatched}, [3]int64{2, 1, 2})
	})
}

// Puts of any columns and deletes, on few keys, must end as if applied one by one.
func TestRandomChangesMatchAModel(t *testing.T) {
	for seed, option := range []jdbc.Option{jdbc.Writers(1), jdbc.Ordered(), jdbc.Writers(4)} {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, db *database) {
				random := rand.New(rand.NewPCG(uint64(seed), 1))
				model := map[string][3]string{}
				var changes, want []string
				for i := range 1500 {
					id, part := random.IntN(30), string(rune('a'+random.IntN(3)))
					change, key := fmt.Sprintf("id=%d part=%s", id, part), fmt.Sprintf("%d|%s", id, part)
					if random.IntN(4) == 0 {
						delete(model, key)
						changes = append(changes, "delete "+change)
						continue
					}
					row, exists := model[key]
					if !exists {
						row = [3]string{"-1", "-1", "-1"}
					}
					for column := range row {
						if random.IntN(2) == 0 {
							row[column] = fmt.Sprint(i)
							change += fmt.Sprintf(" c%d=%d", column, i)
						}
					}
					model[key], changes = row, append(changes, change)
				}
				table := create(t, db, "id INT, part VARCHAR(4), c0 INT DEFAULT -1, c1 INT DEFAULT -1, c2 INT DEFAULT -1, PRIMARY KEY (part, id)")
				wantEqual(t, "bad", len(apply(t, table, changes, option, jdbc.BatchRows(200))), 0)
				for key, row := range model {
					want = append(want, key+"|"+strings.Join(row[:], "|"))
				}
				got := db.Rows(t, "SELECT * FROM t")
				slices.Sort(got)
				slices.Sort(want)
				wantEqual(t, "table", strings.Join(got, "\n"), strings.Join(want, "\n"))
			})
		})
	}
}

func TestRowsThatDependOnEachOtherKeepTheirOrder(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		create(t, db, "id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES t (id) ON DELETE CASCADE")
		changes := []string{"id=1 parent=NULL", "delete id=1", "id=1 parent=NULL", "id=2 parent=1", "id=3 parent=2", "id=4 parent=3"}
		wantEqual(t, "bad", len(apply(t, describe(t, open(t, db.DSN)), changes, jdbc.Writers(4))), 0)
		wantEqual(t, "rows", db.Int(t, "SELECT COUNT(*) FROM t"), 4)

		db.Exec(t, "DROP TABLE t")
		changes = numbered(50, "id=%d seat=1\nid=%[1]d seat=NULL")
		changes = strings.Split(strings.Join(changes, "\n"), "\n")
		wantEqual(t, "bad", len(apply(t, create(t, db, "id INT PRIMARY KEY, seat INT UNIQUE"), changes, jdbc.Writers(4), jdbc.BatchRows(5))), 0)
	})
}

func TestMoreShapesThanCachedStatements(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		table := create(t, db, strings.Join(numbered(8, "c%d INT"), ",")+", c8 INT DEFAULT 0, "+strings.Join(numbered(9, "d%d INT DEFAULT 0"), ","))
		changes := make([]string, 1024)
		for i := range changes {
			for column := range 9 {
				if i>>column&1 == 1 {
					changes[i] += fmt.Sprintf(" c%d=1 d%[1]d=1", column)
				}
			}
		}
		apply(t, table, changes, jdbc.BatchRows(256))
		wantRows(t, db, "SELECT COUNT(*), COUNT(c0), COUNT(c7), COUNT(c8), SUM(c8), SUM(d0) FROM t", "1024|512|512|1024|512|512")
	})
}

func TestWideRowsStayUnderThePlaceholderLimit(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		w := jdbc.IntoFunc(create(t, db, strings.Join(numbered(200, "c%d INT"), ",")), func(row *jdbc.Row, _ int) error {
			for i := range 200 {
				row.At(i).Int(1)
			}
			return nil
		}, whole)
		must(t, w.Write(t.Context(), from(make([]int, 520)...)))
		wantRows(t, db, "SELECT SUM(c0), SUM(c199) FROM t", "520|520")
	})
}

func TestNamesStayNames(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		const name = "se\"le`ct ?; --é"
		quoted := `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		if isMySQL(db) {
			quoted = "`" + strings.ReplaceAll(name, "`", "``") + "`"
		}
		db.Exec(t, "CREATE TABLE "+quoted+" ("+quoted+" VARCHAR(40) PRIMARY KEY)")
		table, err := jdbc.Describe(t.Context(), db.DB, name)
		must(t, err)
		must(t, jdbc.IntoFunc(table, func(row *jdbc.Row, s string) error {
			row.Col(name).String(s)
			return nil
		}).Write(t.Context(), from(`'); DROP TABLE t; \`)))
		wantRows(t, db, "SELECT * FROM "+quoted, `'); DROP TABLE t; \`)
	})
}

func TestSharesAPoolOfOne(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		db.DB.SetMaxOpenConns(1)
		w := jdbc.IntoFunc(create(t, db, fruit), func(row *jdbc.Row, change string) error {
			return errors.Join(db.DB.PingContext(t.Context()), fillChange(row, change))
		}, jdbc.BatchRows(2))
		must(t, w.Write(t.Context(), from(numbered(20, "id=%d")...)))
		wantEqual(t, "rows", db.Int(t, "SELECT COUNT(*) FROM t"), 20)
	})
}

func TestDroppedTableIsNoBadRecord(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		w := jdbc.IntoFunc(create(t, db, fruit), fillChange)
		db.Exec(t, "DROP TABLE t")
		wantError(t, w.Write(t.Context(), from("id=1")), `write to table "t"`)
		wantEqual(t, "bad records", w.Stats().BadRecords, 0)
	})
}

func TestRetriesWhileSQLiteIsBusy(t *testing.T) {
	t.Parallel()
	db := testenv.Shared().Database(t, testenv.SQLite)
	create(t, db, fruit)
	table := describe(t, open(t, db.DSN+"?_pragma=busy_timeout(0)"))
	unlock := lock(t, db)

	impatient := jdbc.IntoFunc(table, fillChange, quietly, jdbc.RetryFor(time.Millisecond))
	wantError(t, impatient.Write(t.Context(), from("id=1")), "still failing after 1ms", "locked")
	wantEqual(t, "bad records", impatient.Stats().BadRecords, 0)

	w := jdbc.IntoFunc(table, fillChange, quietly)
	wait := inBackground(func() error { return w.Write(t.Context(), from("id=2")) })
	testenv.Eventually(t, "retries", func() bool { return w.Stats().Retries >= 2 })
	wantError(t, w.Stats().LastError, "locked")
	unlock()
	must(t, wait())
	wantEqual(t, "last error", w.Stats().LastError, nil)
	wantRows(t, db, "SELECT id FROM t", "2")
}

func TestBadOptionsPanic(t *testing.T) {
	for name, call := range map[string]func(){
		"BatchRows": func() { jdbc.BatchRows(0) },
		"Writers":   func() { jdbc.Writers(0) },
		"Into":      func() { jdbc.Into[int](nil, "t") },
		"IntoFunc":  func() { jdbc.IntoFunc(&jdbc.Table{}, fillChange) },
	} {
		wantError(t, reactive.Try(func() error { call(); return nil }), "jdbc."+name+":")
	}
}

func TestKeyKeepsItsOrderHoweverItIsSpelled(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		const other, lower = "00000000-0000-4000-8000-000000000001", "6f9619ff-8b86-4011-b42d-00c04fc964ff"
		key := map[string]string{testenv.SQLite: "TEXT COLLATE NOCASE", testenv.MySQL: "CHAR(36)"}[db.Kind]
		table := create(t, db, "id "+cmp.Or(key, "UUID")+" PRIMARY KEY, n INT")
		apply(t, table, []string{"n=1 id=" + other, "delete id=" + strings.ToUpper(lower), "n=2 id=" + lower}, jdbc.MergeKeys())
		wantRows(t, db, "SELECT n FROM t ORDER BY n", "1", "2")
	})
}

func TestOpenExistingCreatesNoFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "typo.db")
	for _, scheme := range []string{"sqlite:", "sqlite:file:"} {
		_, err := jdbc.OpenExisting(t.Context(), scheme+file)
		wantError(t, err, "jdbc: connect")
		if _, err := os.Stat(file); !errors.Is(err, os.ErrNotExist) {
			t.Fatal(scheme, "left a file:", err)
		}
	}
	open(t, "sqlite:"+file)
	db, err := jdbc.OpenExisting(t.Context(), "sqlite:"+file)
	must(t, err)
	must(t, db.Close())
}

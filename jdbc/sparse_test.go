package jdbc_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/jdbc"
)

func optionalColumns(n int) string {
	return "id BIGINT PRIMARY KEY, d INT DEFAULT 7, " + strings.Join(numbered(n, "c%d INT"), ", ")
}

// sparse returns a put of id that sets each of n optional columns at random.
func sparse(random *rand.Rand, id, n int) string {
	change := fmt.Sprint("id=", id)
	for c := range n {
		if random.IntN(2) == 0 {
			change += fmt.Sprintf(" c%d=%d", c, random.IntN(100))
		}
	}
	return change
}

// Batches of new keys, and then of old ones, against one row at a time.
func TestSparseRowsEndAsIfWrittenOneByOne(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		random := rand.New(rand.NewPCG(1, 2))
		var changes []string
		for i := range 240 {
			switch change := sparse(random, i%150, 6); random.IntN(12) {
			case 0:
				changes = append(changes, change, fmt.Sprint("delete id=", i%150))
			case 1:
				changes = append(changes, change, sparse(random, i%150, 6))
			case 2:
				changes = append(changes, change+" d=NULL")
			default:
				changes = append(changes, change)
			}
		}
		table := create(t, db, optionalColumns(6))
		const all = "SELECT * FROM t ORDER BY id"
		wantEqual(t, "bad records", len(apply(t, table, changes, jdbc.BatchRows(10))), 0) // too few for a guess
		want := db.Rows(t, all)
		db.Exec(t, "DELETE FROM t")
		wantEqual(t, "bad records", len(apply(t, table, changes, jdbc.BatchRows(60))), 0)
		wantRows(t, db, all, want...)
	})
}

// sameAsOneByOne writes changes over rows, one at a time and then in one batch,
// and returns the statements that the batch took.
func sameAsOneByOne(t *testing.T, db *database, rows, changes []string) int64 {
	t.Helper()
	table := describe(t, open(t, db.DSN))
	result := func(size jdbc.Option) (string, int64) {
		db.Exec(t, "DELETE FROM t")
		wantEqual(t, "bad rows", len(apply(t, table, rows, jdbc.BatchRows(16))), 0)
		var bad []string
		w := jdbc.IntoFunc(table, fillChange, whole, size).OnBadRecord(func(_ context.Context, b *jdbc.BadRecord[string]) error {
			bad = append(bad, "bad: "+b.Item)
			return nil
		})
		must(t, w.Write(t.Context(), from(changes...)))
		return strings.Join(slices.Sorted(slices.Values(append(bad, db.Rows(t, "SELECT * FROM t")...))), "\n"), w.Stats().Statements
	}
	want, _ := result(jdbc.BatchRows(1))
	got, statements := result(jdbc.BatchRows(len(changes)))
	wantEqual(t, "table", got, want)
	return statements
}

// patches returns a change for each of n keys, which sets each column to one of
// its values, to NULL where that is among them, or not at all.
func patches(seed uint64, n int, key string, columns [][]string) []string {
	random, changes := rand.New(rand.NewPCG(seed, 1)), make([]string, n)
	for i := range changes {
		changes[i] = fmt.Sprintf(key, i, i%3, 1+i%28, i/28)
		for c, column := range columns {
			if random.IntN(2) == 0 {
				changes[i] += fmt.Sprintf(" c%d=%s", c, column[1+random.IntN(len(column)-1)])
			}
		}
	}
	return changes
}

func declare(columns [][]string) (text string) {
	for c, column := range columns {
		text += fmt.Sprintf("c%d %s, ", c, column[0])
	}
	return text
}

// everyKind returns column types, each followed by values.
func everyKind(db *database) [][]string {
	columns := [][]string{
		{"BIGINT", "9007199254740993", "-1", "NULL"}, {"INT NOT NULL DEFAULT 7", "7", "0"}, {"INT DEFAULT 0", "0", "3", "NULL"},
		{"DECIMAL(12,2) DEFAULT 0", "1.25", "NULL"}, {"BOOLEAN NOT NULL DEFAULT TRUE", "true", "false"}, {"REAL", "0.1", "1e30", "NULL"},
		{"VARCHAR(9)", "größe", "007", "", "NULL"}, {"TEXT", `"\`, "🍐"}, {"DATE", "2026-03-01", "NULL"}, {"TIME(3)", "01:02:03.456"},
		{"JSON", `{"a":1}`, "null", `"1"`, "NULL"},
	}
	switch {
	case isMySQL(db):
		return append(columns, [][]string{
			{"BIGINT UNSIGNED", "18446744073709551615"}, {"FLOAT", "0.1", "16777216"}, {"ENUM('2','1')", "1", "2"}, {"SET('a','b')", "a,b", ""},
			{"DATETIME(6)", "2026-03-01T01:02:03.456789Z"}, {"TIMESTAMP(3) NULL", "2026-03-01T01:02:03.456Z"}, {"BLOB", "\xff\x00"}, {"BINARY(2)", "\x00\x00"},
			{"DECIMAL(40,20)", "12345678901234567890.12345678901234567891"}, {"VARCHAR(5) CHARSET latin1", "größe"}, {"BIT(8)", "1", "200"},
		}...)
	case db.Kind == testenv.Postgres:
		return append(columns, [][]string{{"INT[]", "{1,2}", "NULL"}, {"BYTEA", "\xff\x00"}, {"TIMESTAMPTZ", "2026-03-01T01:02:03Z"}, {"CHAR(4)", "ab"}}...)
	}
	return columns
}

func TestSparseUpsertsOverExistingRowsShareStatements(t *testing.T) {
	for name, key := range map[string][2]string{
		"integer":   {"id BIGINT PRIMARY KEY", "id=90071992547409%02[1]d"},
		"text":      {"id VARCHAR(20) PRIMARY KEY", "id=0%[1]d"},
		"composite": {"id INT, shop CHAR(4), PRIMARY KEY (shop, id)", "id=%[1]d shop=é%[2]d"},
		"date":      {"day DATE, n INT, PRIMARY KEY (day, n)", "day=2026-02-%02[3]d n=%[4]d"},
	} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, db *database) {
				columns := everyKind(db)
				create(t, db, declare(columns)+key[0])
				// A quarter of the keys are new, and some come twice.
				changes := append(patches(2, 80, key[1], columns), patches(3, 16, key[1], columns)...)
				if n := sameAsOneByOne(t, db, patches(1, 60, key[1], columns), changes); n > int64(len(changes))/4 {
					t.Errorf("%d rows took %d statements", len(changes), n)
				}
			})
		})
	}
}

func TestSparseUpsertsFindBadRecords(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		columns := slices.Repeat([][]string{{"INT", "1", "2", "NULL"}}, 8)
		create(t, db, declare(columns)+"id INT PRIMARY KEY, seat INT UNIQUE, CHECK (c0<>3)")
		changes := append(patches(2, 60, "id=%[1]d", columns), "id=5 c0=3", "id=6 seat=1", "id=7 seat=1")
		sameAsOneByOne(t, db, patches(1, 60, "id=%[1]d", columns), changes)
		wantRows(t, db, "SELECT id FROM t WHERE seat=1 OR c0=3", "6")
	})
}

func TestSparseUpsertsMeanTheSameToTriggers(t *testing.T) {
	const function = "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN %s; RETURN NEW; END'; CREATE TRIGGER g BEFORE %s ON t FOR EACH ROW EXECUTE FUNCTION f()"
	for name, triggers := range map[string]map[string]string{
		"fills a column": {
			testenv.MySQL:    "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.c0=COALESCE(NEW.c0,9)",
			testenv.Postgres: fmt.Sprintf(function, "NEW.c0=COALESCE(NEW.c0,9)", "INSERT"),
		},
		"changes the key": {
			testenv.MySQL:    "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.id=NEW.id+1000",
			testenv.Postgres: fmt.Sprintf(function, "NEW.id=NEW.id+1000", "INSERT"),
		},
		"watches a column": {
			testenv.Postgres: fmt.Sprintf(function, "NEW.seen=1", "UPDATE OF c0"),
			testenv.SQLite:   "CREATE TRIGGER g AFTER UPDATE OF c0 ON t BEGIN UPDATE t SET seen=1 WHERE id=NEW.id; END",
		},
		"counts updates": {testenv.Postgres: fmt.Sprintf(function, "NEW.seen=1", "UPDATE")},
	} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, db *database) {
				trigger := triggers[strings.Replace(db.Kind, testenv.MariaDB, testenv.MySQL, 1)]
				if trigger == "" {
					t.Skip("the database has no such trigger")
				}
				columns := slices.Repeat([][]string{{"INT", "1", "2", "NULL"}}, 8)
				create(t, db, declare(columns)+"id INT PRIMARY KEY, seen INT")
				db.Exec(t, trigger)
				sameAsOneByOne(t, db, patches(1, 61, "id=%[1]d", columns), append(patches(2, 60, "id=%[1]d", columns), "id=60"))
			})
		})
	}
}

// The writer is told of the trigger, or else it is created later.
func TestSparseUpsertsWhoseKeysATriggerJoins(t *testing.T) {
	for name, c := range map[string]struct{ tidy, spelling string }{
		"seen": {"IF(NEW.id='robert','bob',NEW.id)", "robert"}, "later": {"LOWER(NEW.id)", "Bob"},
	} {
		t.Run(name, func(t *testing.T) {
			eachMySQL(t, func(t *testing.T, db *database) {
				columns := slices.Repeat([][]string{{"INT", "1", "2"}}, 8)
				table := create(t, db, declare(columns)+"id VARCHAR(20) PRIMARY KEY")
				db.Exec(t, "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.id="+c.tidy)
				if name == "seen" {
					table = describe(t, db.DB)
				}
				apply(t, table, []string{"id=a0"}) // so that the rows are not all new
				apply(t, table, append(patches(1, 60, "id=a%[1]d", columns), "id=bob c0=5", "id="+c.spelling+" c1=6"))
				wantRows(t, db, "SELECT c0, c1 FROM t WHERE id='bob'", "5|6")
			})
		})
	}
}

func TestSparseUpsertsFindKeysThatALaterTriggerMoves(t *testing.T) {
	eachMySQL(t, func(t *testing.T, db *database) {
		columns := slices.Repeat([][]string{{"INT", "1", "2"}}, 8)
		table := create(t, db, declare(columns)+"id INT PRIMARY KEY, n INT")
		db.Exec(t, "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.id=NEW.id+1000")
		apply(t, table, numbered(60, "id=%d"))
		apply(t, table, patches(1, 60, "id=%[1]d n=1", columns))
		wantRows(t, db, "SELECT COUNT(n) FROM t", "60")
	})
}

func TestSparseUpsertsCompareKeysAcrossCharacterSets(t *testing.T) {
	eachMySQL(t, func(t *testing.T, db *database) {
		columns := slices.Repeat([][]string{{"INT", "1", "2"}}, 8)
		create(t, db, declare(columns)+"id VARCHAR(20) CHARSET latin1, n INT, PRIMARY KEY (id, n)")
		// In Latin-1, the second key has the bytes that the first has in UTF-8.
		changes := append(patches(1, 60, "id=a n=%[1]d", columns), "id=ä n=1 c0=5", "id=Ã¤ n=1 c1=6")
		if n := sameAsOneByOne(t, db, []string{"id=Ã¤ n=1 c0=4"}, changes); n > 8 {
			t.Errorf("%d rows took %d statements", len(changes), n)
		}
	})
}

func TestSparseRowsGetDefaultsThatTheCatalogueBlurs(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		columns := slices.Repeat([][]string{{"INT", "1", "2"}}, 8)
		table := create(t, db, declare(columns)+"id INT PRIMARY KEY, word VARCHAR(9) DEFAULT 'NULL', f FLOAT DEFAULT 1234567")
		apply(t, table, append(patches(1, 60, "id=%[1]d", columns), "id=99 word=x f=1"))
		wantRows(t, db, "SELECT COUNT(word), COUNT(CASE WHEN f=1234567 THEN 1 END) FROM t", "61|60")
	})
}

func BenchmarkSparseUpserts(b *testing.B) {
	random, changes := rand.New(rand.NewPCG(1, 2)), make([]string, 5000)
	for i := range changes {
		changes[i] = sparse(random, i, 16)
	}
	for _, kind := range testenv.Kinds() {
		for _, keys := range []string{"new", "old"} {
			b.Run(kind+"/"+keys, func(b *testing.B) {
				db := testenv.Shared().Database(b, kind)
				table := create(b, db, optionalColumns(16))
				apply(b, table, changes)
				for b.Loop() {
					if keys == "new" {
						db.Exec(b, "DELETE FROM t")
					}
					apply(b, table, changes)
				}
				b.ReportMetric(float64(len(changes)*b.N)/b.Elapsed().Seconds(), "rows/s")
			})
		}
	}
}

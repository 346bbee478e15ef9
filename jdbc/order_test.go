package jdbc_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/jdbc"
)

// A later row sets the same columns as the first, so that grouping would take it
// past the row between them. The next three tests do the same.
func TestTriggersSeeRowsInOrder(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		create(t, db, "id INT PRIMARY KEY, a INT, b INT")
		trackLatest(t, db)
		apply(t, describe(t, db.DB), []string{"id=1 a=1", "id=2 a=2 b=2", "id=3 a=3"})
		wantRows(t, db, "SELECT a FROM latest", "3")
	})
}

func TestGivenKeyDoesNotOverwriteALaterGeneratedOne(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		bad := apply(t, create(t, db, "id "+generatedKey(db)+", n INT"), []string{"n=1", "id=2 n=2", "n=3"})
		if db.Kind == testenv.Postgres { // whose sequence does not skip a given key
			wantEqual(t, "stored or refused", db.Int(t, "SELECT COUNT(*) FROM t")+int64(len(bad)), 3)
		} else {
			wantRows(t, db, "SELECT n FROM t ORDER BY id", "1", "2", "3")
		}
	})
}

func TestRowsOfOneRecordHandOverAUniqueValue(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		table := create(t, db, "id INT PRIMARY KEY, seat INT UNIQUE")
		apply(t, table, []string{"id=1 seat=1"})
		m := join(t, exactlyOnce(table))
		_, items := m.claim(0, []string{""})
		must(t, m.write(ack.Split(items[0], []string{"id=3 seat=3", "delete id=1", "id=2 seat=1"})...))
		wantRows(t, db, "SELECT * FROM t ORDER BY id", "2|1", "3|3")
	})
}

func TestSpellingsOfOneKeyKeepTheirOrder(t *testing.T) {
	const all = "mariadb mysql postgres sqlite"
	for _, c := range []struct{ kinds, key, other, first, second string }{
		{all, "DECIMAL(9,2)", "7", "1.50", "1.5"},
		{all, "DOUBLE PRECISION", "7", "-0.0", "0"},
		{all, "TIME(3)", "07:00", "1:02", "01:02:00.000"},
		{"mariadb mysql", "DATETIME(3)", "2020-01-01", "2026-03-01T01:00:00.50Z", "2026-03-01T02:00:00.5+01:00"},
		{"mariadb mysql", "SET('a','b')", "a", "a,b", "b,a"},
		{"mariadb", "INET6", "::7", "::1", "0:0:0:0:0:0:0:1"},
		{"postgres", "NUMERIC", "7", "1.50", "1.5"},
		{"postgres", "INET", "::7", "10.0.0.1", "10.0.0.1/32"},
		{"postgres", "JSONB", "7", `{"a":1,"b":2}`, `{"b":2,"a":1}`},
		{"postgres", "TEXT COLLATE plain", "x", "a", "á"},
	} {
		t.Run(fmt.Sprint(c.key, " ", c.first), func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, db *database) {
				if !strings.Contains(c.kinds, db.Kind) {
					return
				}
				if strings.HasSuffix(c.key, "plain") {
					db.Exec(t, "CREATE COLLATION plain (provider=icu, locale='und-u-ks-level1', deterministic=false)")
				}
				create(t, db, "id "+c.key+" PRIMARY KEY, a INT, b INT")
				sameAsOneByOne(t, db, nil, []string{"id=" + c.other + " a=1", "id=" + c.first + " a=2 b=2", "id=" + c.second + " a=3"})
			})
		})
	}
}

// Bursts from six partitions build up backlogs and let them go, so partitions change lanes.
func TestPartitionsKeepTheirOrderAcrossLanes(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		random, table := rand.New(rand.NewPCG(1, 2)), create(t, db, optionalColumns(6))
		m := join(t, exactlyOnce(table, jdbc.Writers(3), jdbc.BatchRows(8), jdbc.BatchWait(0)))
		var all []string
		var partitions [6][]envelope
		for p := range partitions {
			changes := make([]string, 100)
			for i := range changes {
				if changes[i] = sparse(random, 100*p+random.IntN(20), 6); random.IntN(8) == 0 {
					changes[i] = "delete " + changes[i]
				}
			}
			_, partitions[p] = m.claim(p, changes)
			all = append(all, changes...)
		}
		var items []envelope
		for len(items) < len(all) {
			rest := &partitions[random.IntN(len(partitions))]
			n := min(random.IntN(20), len(*rest))
			items, *rest = append(items, (*rest)[:n]...), (*rest)[n:]
		}
		must(t, m.write(items...))
		const query = "SELECT * FROM t ORDER BY id"
		got := db.Rows(t, query)
		db.Exec(t, "DELETE FROM t")
		apply(t, table, all, jdbc.Ordered(), jdbc.BatchRows(16))
		wantRows(t, db, query, got...)
	})
}

// trackLatest has a trigger keep the column a of the latest row of t in the table latest.
func trackLatest(t *testing.T, db *database) {
	db.Exec(t, "CREATE TABLE latest (a INT)", "INSERT INTO latest VALUES (0)")
	const trigger, body = "CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW ", "BEGIN UPDATE latest SET a=NEW.a; "
	if db.Kind == testenv.Postgres {
		db.Exec(t, "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS '"+body+"RETURN NEW; END'", trigger+"EXECUTE FUNCTION f()")
	} else {
		db.Exec(t, trigger+body+"END")
	}
}

//go:build servers

package jdbc_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/jdbc"
)

func fillJSON(row *jdbc.Row, value string) error {
	row.Col("v").FromJSON([]byte(value))
	return nil
}

func TestPostgresStructuresTakeJSON(t *testing.T) {
	t.Parallel()
	db := testenv.Shared().Pooled(t) // a database of its own, for the extension
	db.Exec(t, "CREATE EXTENSION hstore", "CREATE EXTENSION ltree", "CREATE DOMAIN cents AS NUMERIC(6,2)", "CREATE TYPE mood AS ENUM ('sad','ok')",
		"CREATE TYPE line AS (item_name TEXT, price cents, moods mood[])")
	for _, c := range []struct{ column, value, want string }{
		{"public.line", `{"itemName":"a \"b\"","price":1.5,"moods":["ok"]}`, `("a ""b""",1.50,{ok})`},
		{"public.line", `{"price":null}`, `(,,)`},
		{"public.line", `"(a,1,)"`, `(a,1.00,)`},
		{"public.line", `{"price":1.239}`, refused},
		{"public.line", `{"colour":1}`, refused},
		{"public.line[]", `[{"item_name":"a,b"},null]`, `{"(\"a,b\",,)",NULL}`},
		{"cents[]", `[1.239]`, refused},
		{"mood[]", `["sad","glad"]`, refused},
		{"hstore", `{"a":"b\"","n":1,"z":null}`, `"a"=>"b\"", "n"=>"1", "z"=>NULL`},
		{"hstore", `"a=>1"`, `"a"=>"1"`},
		{"public.line", `"(\"a\"\"\",1.5,\"{ok}\")"`, `("a""",1.50,{ok})`},
		{"public.line", `"(a,1.239,)"`, refused},
		{"hstore", `"oops"`, refused},
		{"ltree", `"a b"`, refused},
		{"int4range", `"[1,5)"`, `[1,5)`},
	} {
		db.Exec(t, "DROP TABLE IF EXISTS t")
		err := jdbc.IntoFunc(create(t, db, "v "+c.column), fillJSON).Write(t.Context(), from(c.value))
		got := strings.Join(db.Rows(t, "SELECT v::text FROM t"), "")
		if _, bad := errors.AsType[*jdbc.BadRecord[string]](err); bad {
			got, err = refused, nil
		}
		if got != c.want || err != nil {
			t.Errorf("%s into %s: got %s (%v), want %s", c.value, c.column, got, err, c.want)
		}
	}
}

func TestStructIntoACompositeType(t *testing.T) {
	t.Parallel()
	db := testenv.Shared().Database(t, testenv.Postgres)
	db.Exec(t, "CREATE TYPE clip AS (length INTERVAL, data BYTEA)", "CREATE TABLE t (v clip)")
	type clip struct {
		Length time.Duration
		Bytes  []byte `db:"data"`
	}
	must(t, jdbc.Into[struct{ V clip }](db.DB, "t").Write(t.Context(), from(struct{ V clip }{clip{time.Second, []byte("hi")}})))
	wantRows(t, db, "SELECT (v).length::text, (v).data FROM t", "00:00:01|hi")
}

func TestMySQLVectorTakesAList(t *testing.T) {
	t.Parallel()
	db := testenv.Shared().Database(t, testenv.MySQL)
	w := jdbc.IntoFunc(create(t, db, "v VECTOR(2)"), fillJSON)
	wantError(t, w.Write(t.Context(), from(`[1,0.5]`, `"[10,200]"`, `"pear"`)), "not a list of numbers")
	wantRows(t, db, "SELECT VECTOR_TO_STRING(v) FROM t", "[1.00000e+00,5.00000e-01]", "[1.00000e+01,2.00000e+02]")
}

func TestGeometryAsTextIsNoBadRecord(t *testing.T) {
	eachMySQL(t, func(t *testing.T, db *database) {
		w := jdbc.IntoFunc(create(t, db, "v POINT"), fillJSON)
		wantError(t, w.Write(t.Context(), from(`null`, `"POINT(1 2)"`)), "the server's own format")
		wantEqual(t, "rows and bad records", fmt.Sprint(w.Stats().Rows, w.Stats().BadRecords), "1 0")
	})
}

func TestTablesThatAreDescribedInOtherWaysAreFollowedToo(t *testing.T) {
	for name, c := range map[string]struct {
		kinds         string
		before, alter []string
	}{
		"view":             {"mariadb mysql", []string{"CREATE TABLE u (v DECIMAL(9,4))", "CREATE VIEW t AS SELECT * FROM u"}, []string{"ALTER TABLE u MODIFY v DECIMAL(9,2)"}},
		"cannot roll back": {"mariadb mysql", []string{"CREATE TABLE t (v DECIMAL(9,4)) ENGINE=MyISAM"}, []string{"ALTER TABLE t MODIFY v DECIMAL(9,2)"}},
		"partitioned": {"postgres", []string{"CREATE TABLE t (v DECIMAL(9,4), k INT) PARTITION BY LIST (k)", "CREATE TABLE u PARTITION OF t DEFAULT"},
			[]string{"ALTER TABLE t ALTER v TYPE DECIMAL(9,2)"}},
	} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, db *database) {
				if strings.Contains(c.kinds, db.Kind) {
					db.Exec(t, c.before...)
					table := describe(t, db.DB)
					db.Exec(t, c.alter...)
					wantEqual(t, "bad", fmt.Sprint(apply(t, table, []string{"v=1.2345", "v=1.25"})), "[v=1.2345]")
					wantRows(t, db, "SELECT v FROM t", "1.25")
				}
			})
		})
	}
}

func TestPartitionThatIsUnloggedLaterStopsExactlyOnce(t *testing.T) {
	t.Parallel()
	db := testenv.Shared().Database(t, testenv.Postgres)
	db.Exec(t, "CREATE TABLE t (id INT) PARTITION BY LIST (id)")
	m := join(t, exactlyOnce(describe(t, db.DB)))
	db.Exec(t, "CREATE UNLOGGED TABLE part PARTITION OF t DEFAULT")
	_, items := m.claim(0, []string{"id=1"})
	wantError(t, m.write(items...), "a crash would empty")
	wantRows(t, db, storedOffsets, "0")
}

func TestGeneratedKeyThatFailsIsNoBadRecord(t *testing.T) {
	const fill = "INSERT INTO t SELECT n, -n FROM generate_series(1,500) n"
	for name, c := range map[string]struct {
		kinds string
		ddl   []string
	}{
		"sequence behind given keys": {"postgres", []string{"CREATE TABLE t (id SERIAL PRIMARY KEY, n INT UNIQUE)", fill}},
		"the same in partitions": {"postgres", []string{
			"CREATE TABLE t (id SERIAL PRIMARY KEY, n INT) PARTITION BY RANGE (id)", "CREATE TABLE part PARTITION OF t DEFAULT", fill,
		}},
		"behind a view": {"postgres", []string{"CREATE TABLE u (id SERIAL PRIMARY KEY, n INT)", "CREATE VIEW t AS SELECT * FROM u", fill}},
		"behind a trigger": {"postgres", append([]string{"CREATE TABLE audit (id SERIAL PRIMARY KEY)",
			"INSERT INTO audit SELECT generate_series(1,500)"}, postgresTrigger("INSERT INTO audit DEFAULT VALUES")...)},
		"counter behind a view": {"mariadb mysql", []string{
			"CREATE TABLE u (id TINYINT AUTO_INCREMENT PRIMARY KEY, n INT)", "CREATE VIEW t AS SELECT * FROM u", "INSERT INTO u VALUES (127, 1)",
		}},
		"counter beside the key":         {"mariadb mysql", []string{"CREATE TABLE t (n INT PRIMARY KEY, id TINYINT AUTO_INCREMENT UNIQUE)", "INSERT INTO t VALUES (1, 127)"}},
		"sequence wider than its column": {"postgres", []string{"CREATE SEQUENCE s START 40000", "CREATE TABLE t (id SMALLINT DEFAULT nextval('s'), n INT)"}},
		"counter at its end":             {"mariadb mysql", []string{"CREATE TABLE t (id TINYINT AUTO_INCREMENT PRIMARY KEY, n INT)", "INSERT INTO t VALUES (127, 1)"}},
		"sequence as a default": {"mariadb", []string{"CREATE SEQUENCE s", "CREATE TABLE t (id INT PRIMARY KEY DEFAULT nextval(s), n INT)",
			"INSERT INTO t SELECT seq, seq FROM seq_1_to_500"}},
	} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, db *database) {
				if strings.Contains(c.kinds, db.Kind) {
					db.Exec(t, c.ddl...)
					m := join(t, jdbc.IntoFunc(describe(t, db.DB), fillChange)).withDeadLetters()
					_, items := m.claim(0, []string{"n=3", "n=1002"})
					wantError(t, m.write(items...), "offset 0", "widen")
					wantEqual(t, "dead letters", len(m.dead), 0)
				}
			})
		})
	}
}

func TestClashBesideAGeneratedKeyIsABadRecord(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		table := create(t, db, "id "+generatedKey(db)+", n INT UNIQUE")
		wantEqual(t, "bad", fmt.Sprint(apply(t, table, []string{"n=1", "n=1", "n=2"})), "[n=1]")
		db.Exec(t, "ALTER TABLE t RENAME TO u", "CREATE VIEW t AS SELECT * FROM u", "INSERT INTO u VALUES (99, 99)")
		wantEqual(t, "bad behind a view", fmt.Sprint(apply(t, describe(t, db.DB), []string{"id=99 n=7", "n=1", "n=3"})), "[id=99 n=7 n=1]")
	})
}

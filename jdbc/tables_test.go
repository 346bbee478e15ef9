package jdbc_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"io"
	"strings"
	"testing"

	"github.com/sluice/sluice/jdbc"
)

// Each kind of table takes the changes, and then has the rows.
func TestOrdinaryTables(t *testing.T) {
	upserts := []string{"id=1 n=1", "id=2 n=2", "id=1 n=3", "id=1", "id=4", "delete id=2"}
	for name, c := range map[string]struct {
		kinds, ddl    string
		changes, want []string // by default, upserts and what they leave
		bad           string
	}{
		"identity key":   {kinds: "postgres", ddl: "CREATE TABLE t (id INT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n INT)"},
		"deferrable key": {kinds: "postgres", ddl: "CREATE TABLE t (id INT PRIMARY KEY DEFERRABLE INITIALLY DEFERRED, n INT)"},
		"rule":           {kinds: "postgres", ddl: "CREATE TABLE t (id INT PRIMARY KEY, n INT); CREATE RULE r AS ON UPDATE TO t DO ALSO NOTIFY t"},
		"partitions": {kinds: "postgres", ddl: `CREATE TABLE t (id INT PRIMARY KEY, n INT) PARTITION BY RANGE (id);
			CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (2); CREATE TABLE high PARTITION OF t DEFAULT`},
		"child tables": {kinds: "postgres", ddl: `CREATE TABLE t (id INT PRIMARY KEY, n INT); CREATE TABLE old () INHERITS (t);
			INSERT INTO old VALUES (1, 0)`},
		"identity key, and a required column": {
			kinds: "postgres", ddl: "CREATE TABLE t (id INT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n INT, must INT NOT NULL)",
			changes: []string{"id=1 must=0", "id=1 n=3"}, want: []string{"1|3"},
		},
		"identity beside the key": {
			kinds: "postgres", ddl: "CREATE TABLE t (id INT PRIMARY KEY, n INT, seq INT GENERATED ALWAYS AS IDENTITY)",
			changes: []string{"id=1 n=1 seq=7", "id=1 n=3 seq=7", "id=1 n=4 seq=8"}, want: []string{"1|3"}, bad: "id=1 n=4 seq=8",
		},
		"computed key": {
			kinds: "postgres mysql", ddl: "CREATE TABLE t (id INT, n INT, twice INT GENERATED ALWAYS AS (2*id) STORED PRIMARY KEY)",
			changes: upserts[:5], want: []string{"1|3", "2|2", "4|NULL"},
		},
		"system versioning": {kinds: "mariadb", ddl: "CREATE TABLE t (id INT PRIMARY KEY, n INT) WITH SYSTEM VERSIONING"},
		"system versioning with period columns": {kinds: "mariadb", ddl: `CREATE TABLE t (id INT PRIMARY KEY, n INT UNIQUE,
			since TIMESTAMP(6) AS ROW START, until TIMESTAMP(6) AS ROW END, PERIOD FOR SYSTEM_TIME (since, until)) WITH SYSTEM VERSIONING`},
		"periods that must not overlap": {
			kinds: "mariadb", ddl: "CREATE TABLE t (id INT, n INT, a DATE, b DATE, PERIOD FOR p (a, b), PRIMARY KEY (id, p WITHOUT OVERLAPS))",
			changes: []string{"id=1 n=1 a=2026-01-01 b=2026-03-01", "id=1 n=3 a=2026-01-01 b=2026-03-01", "id=1 n=4 a=2026-02-01 b=2026-04-01"},
			want:    []string{"1|3"}, bad: "id=1 n=4 a=2026-02-01 b=2026-04-01",
		},
		"invisible column": {kinds: "mariadb mysql", ddl: "CREATE TABLE t (id INT PRIMARY KEY, n INT INVISIBLE)"},
		"hash partitions":  {kinds: "mariadb mysql", ddl: "CREATE TABLE t (id INT PRIMARY KEY, n INT) PARTITION BY HASH (id) PARTITIONS 3"},
		"without row ids":  {kinds: "sqlite", ddl: "CREATE TABLE t (id INT PRIMARY KEY, n INT) STRICT, WITHOUT ROWID"},
	} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, db *database) {
				if !strings.Contains(c.kinds, db.Kind) {
					return
				}
				changes, want := c.changes, c.want
				if changes == nil {
					changes, want = upserts, []string{"1|3", "4|NULL"}
				}
				db.Exec(t, c.ddl)
				wantEqual(t, "bad", strings.Join(apply(t, describe(t, db.DB), changes), ", "), c.bad)
				wantRows(t, db, "SELECT id, n FROM t ORDER BY id", want...)
			})
		})
	}
}

func TestWhatCannotWorkIsRefusedAtTheStart(t *testing.T) {
	const unlogged = "a crash would empty"
	for name, c := range map[string]struct {
		kinds string
		ddl   []string
		want  string
	}{
		"unlogged partition": {"postgres", []string{
			"CREATE TABLE t (id INT) PARTITION BY LIST (id)", "CREATE UNLOGGED TABLE part PARTITION OF t DEFAULT",
		}, unlogged},
		"view of an unlogged table": {"postgres", []string{"CREATE UNLOGGED TABLE u (id INT)", "CREATE VIEW t AS SELECT * FROM u"}, unlogged},
		"materialized view":         {"postgres", []string{"CREATE MATERIALIZED VIEW t AS SELECT 1 AS id"}, "materialized view"},
		"view of a sum": {"mariadb mysql postgres sqlite", []string{
			"CREATE TABLE u (id INT)", "CREATE VIEW t AS SELECT SUM(id) AS id FROM u",
		}, "takes no inserts"},
		"black hole": {"mysql", []string{"CREATE TABLE t (id INT) ENGINE=BLACKHOLE"}, "keeps no rows"},
	} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, db *database) {
				if strings.Contains(c.kinds, db.Kind) {
					db.Exec(t, c.ddl...)
					_, err := jdbc.Into[struct{ ID int }](db.DB, "t", jdbc.ExactlyOnce()).AckedSubscriber(t.Context())
					wantError(t, err, c.want)
				}
			})
		})
	}
}

// oddServer answers every query with its version.
type oddServer struct {
	driver.Conn
	version string
}

func (s oddServer) Connect(context.Context) (driver.Conn, error) { return s, nil }
func (oddServer) Driver() driver.Driver                          { return nil }
func (oddServer) Close() error                                   { return nil }

func (s oddServer) QueryContext(context.Context, string, []driver.NamedValue) (driver.Rows, error) {
	return &oneValue{s.version}, nil
}

type oneValue struct{ text string }

func (*oneValue) Columns() []string { return []string{"value"} }
func (*oneValue) Close() error      { return nil }

func (v *oneValue) Next(row []driver.Value) error {
	if v.text == "" {
		return io.EOF
	}
	row[0], v.text = v.text, ""
	return nil
}

func TestUnknownServerIsNotTakenForMySQL(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"CockroachDB CCL v24.1.0", "24.3.1.2672", "v1.1.3"} {
		db := sql.OpenDB(oddServer{version: version})
		_, err := jdbc.Describe(t.Context(), db, "t")
		wantError(t, err, version, "is not MySQL, MariaDB, PostgreSQL or SQLite")
		must(t, db.Close())
	}
}

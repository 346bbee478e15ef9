//go:build servers

package jdbc_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	osexec "os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/jdbc"
	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/dialects"
)

// A refusal is a table t, with the columns n and v, that refuses the third of four rows.
type refusal struct {
	name       string
	kinds      []string
	setUp      []string
	good, odd  string // the v of the other rows, and of the third; empty for none
	errorWords []string
}

var (
	onPostgres = []string{testenv.Postgres}
	onMariaDB  = []string{testenv.MariaDB}
	onMySQL    = []string{testenv.MySQL}
	onMySQLs   = []string{testenv.MariaDB, testenv.MySQL}
	onServers  = []string{testenv.MariaDB, testenv.MySQL, testenv.Postgres}
)

// eachRefusal writes the four rows, and gives check the bad records and the run's error.
func eachRefusal(t *testing.T, refusals []refusal, check func(t *testing.T, db *database, r refusal, bad []error, err error)) {
	t.Parallel()
	for _, r := range refusals {
		for _, kind := range r.kinds {
			t.Run(r.name+"/"+kind, func(t *testing.T) {
				t.Parallel()
				db := testenv.Shared().Database(t, kind)
				db.Exec(t, r.setUp...)
				var changes []string
				for i, v := range []string{r.good, r.good, r.odd, r.good} {
					changes = append(changes, strings.TrimSuffix(fmt.Sprintf("n=%d v=%s", i+1, v), " v="))
				}
				var bad []error
				err := jdbc.IntoFunc(describe(t, db.DB), fillChange, whole, jdbc.OnRetry(func(err error, _ time.Duration) {
					t.Errorf("retried: %v", err)
				}), jdbc.RetryFor(time.Millisecond)).OnBadRecord(func(_ context.Context, b *jdbc.BadRecord[string]) error {
					bad = append(bad, b)
					return nil
				}).Write(t.Context(), from(changes...))
				check(t, db, r, bad, err)
			})
		}
	}
}

func postgresTrigger(body string) []string {
	return []string{
		"CREATE TABLE t (n INT, v TEXT)",
		"CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF NEW.n=3 THEN " + body + "; END IF; RETURN NEW; END $$",
		"CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()",
	}
}

func mysqlTrigger(body string) []string {
	return []string{"CREATE TABLE t (n INT, v TEXT)", "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW IF NEW.n=3 THEN " + body + "; END IF"}
}

// incompressible returns at least n bytes of text.
func incompressible(n int) string {
	var b strings.Builder
	for b.Len() < n {
		b.WriteString(rand.Text())
	}
	return b.String()
}

func TestRecordAtFaultIsTheOnlyBadOne(t *testing.T) {
	type all = []string
	multiValued := all{"CREATE TABLE t (n INT, v JSON, KEY ((CAST(v AS UNSIGNED ARRAY))))"}
	indexed := all{"CREATE TABLE t (n INT, v TEXT)", "CREATE INDEX ON t (v)"}
	eachRefusal(t, []refusal{
		{"check", onServers, all{"CREATE TABLE t (n INT CHECK (n<>3))"}, "", "", nil},
		{"view's check", onServers, all{"CREATE TABLE u (n INT)", "CREATE VIEW t AS SELECT n FROM u WHERE n<>3 WITH CHECK OPTION"}, "", "", nil},
		{"division by zero", onServers, all{"CREATE TABLE t (n INT, w INT GENERATED ALWAYS AS (6/(n-3)) STORED)"}, "", "", nil},

		{"signal", onMySQLs, mysqlTrigger("SIGNAL SQLSTATE '45000'"), "", "", all{"1644"}},
		{"signal with its own number", onMySQLs, mysqlTrigger("SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO=30001"), "", "", all{"30001"}},
		{"signal with a deadlock's number", onMySQLs, mysqlTrigger("SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO=1213"), "", "", all{"1213"}},
		{"JSON in an expression", onMySQLs, all{"CREATE TABLE t (n INT, v TEXT, w INT AS (JSON_EXTRACT(v,'$.a')) STORED)"}, `{"a":1}`, "{", all{"JSON"}},
		{"multi-valued index, nested", onMySQL, multiValued, "[1]", `[[1],{"a":1}]`, all{"3908"}},
		{"multi-valued index, text", onMySQL, multiValued, "[1]", `["x"]`, all{"3903"}},
		{"multi-valued index, range", onMySQL, multiValued, "[1]", "[-1]", all{"3752"}},
		{"multi-valued index, object", onMySQL, multiValued, "[1]", `{"a":1}`, all{"1235"}},

		{"raise", onPostgres, postgresTrigger("RAISE 'no'"), "", "", all{"P0001"}},
		{"raise 45000", onPostgres, postgresTrigger("RAISE SQLSTATE '45000'"), "", "", all{"45000"}},
		{"raise a check", onPostgres, postgresTrigger("RAISE check_violation"), "", "", all{"23514"}},
		{"domain", onPostgres, all{"CREATE DOMAIN d AS INT CHECK (VALUE<>3)", "CREATE TABLE t (n d)"}, "", "", all{"23514"}},
		{"index entry", onPostgres, indexed, "a", incompressible(4000), all{"54000", "index row size"}},
		{"index entry over a page", onPostgres, indexed, "a", incompressible(40000), all{"54000", "index row requires"}},
		{"row", onPostgres, all{"CREATE TABLE t (n INT, v TEXT)", "ALTER TABLE t ALTER v SET STORAGE PLAIN"}, "a", incompressible(9000), all{"54000"}},
		{"long word", onPostgres, all{"CREATE TABLE t (n INT, v TSVECTOR)"}, "a", incompressible(4000), all{"54000"}},
		{"syntax of a value", onPostgres, all{"CREATE TABLE t (n INT, v TSVECTOR)"}, "a", "'a", all{"42601"}},
	}, func(t *testing.T, db *database, r refusal, bad []error, err error) {
		must(t, err)
		wantEqual(t, "bad records", len(bad), 1)
		wantError(t, bad[0], r.errorWords...)
		wantRows(t, db, "SELECT n FROM t ORDER BY n", "1", "2", "4")
	})
}

func TestKeyOutsideItsCharacterSetDoesNotStopTheRun(t *testing.T) {
	eachMySQL(t, func(t *testing.T, db *database) {
		for _, charset := range []string{"latin1", "utf8mb3"} {
			table := create(t, db, "id VARCHAR(9) CHARACTER SET "+charset+" PRIMARY KEY, a INT NOT NULL, b INT")
			for _, options := range [][]jdbc.Option{nil, {jdbc.MergeKeys()}} {
				apply(t, table, []string{"id=x a=1", "id=😀 a=1", "id=😀 b=1", "delete id=😀", "delete id=y", "delete id=z", "id=x b=2"}, options...)
				wantRows(t, db, "SELECT * FROM t", "x|1|2")
			}
			db.Exec(t, "DROP TABLE t")
		}
	})
}

func TestRunStopsAtTheRowThatItsTableIsNotReadyFor(t *testing.T) {
	type all = []string
	eachRefusal(t, []refusal{
		{"partition", onMySQLs, all{"CREATE TABLE t (n INT) PARTITION BY LIST (n) (PARTITION p VALUES IN (1,2,4))"}, "", "", all{"1526", "add a partition"}},
		{"partition", onPostgres, all{"CREATE TABLE t (n INT) PARTITION BY LIST (n)", "CREATE TABLE p PARTITION OF t FOR VALUES IN (1,2,4)"},
			"", "", all{"23514", "add a partition"}},
		{"other partition", onPostgres, all{"CREATE TABLE u (n INT) PARTITION BY LIST (n)", "CREATE TABLE t PARTITION OF u FOR VALUES IN (1,2,4)"},
			"", "", all{"23514", "partitioned table"}},

		// Only the third row asks for a generated value, since a try that is rolled back uses them up too.
		{"sequence", onPostgres, all{"CREATE SEQUENCE s MAXVALUE 2", "SELECT setval('s', 2)", "CREATE TABLE t (n INT, v INT DEFAULT nextval('s'))"},
			"1", "", all{"2200H", "run out"}},
		{"sequence", onMariaDB, all{"CREATE SEQUENCE s MAXVALUE 2", "SELECT SETVAL(s, 2)", "CREATE TABLE t (n INT, v INT DEFAULT NEXTVAL(s))"},
			"1", "", all{"4084", "restart its sequence"}},
		{"auto-increment", onMariaDB, all{"CREATE TABLE t (n INT, v TINYINT AUTO_INCREMENT, KEY (v))"}, "127", "", all{"167", "widen"}},
		{"largest auto-increment", onMySQLs, all{"CREATE TABLE t (n INT, v BIGINT UNSIGNED AUTO_INCREMENT, KEY (v))"},
			"18446744073709551614", "", all{"1467", "widen"}},

		{"trigger's subquery", onPostgres, postgresTrigger("NEW.v := (SELECT generate_series(1,2))"), "", "", all{"21000", "triggers"}},
		{"endless trigger", onPostgres, postgresTrigger("INSERT INTO t VALUES (3)"), "", "", all{"54001", "triggers"}},
		{"trigger's collations", onMySQLs,
			mysqlTrigger("SET NEW.v=CONVERT(NEW.v USING latin1)=CONVERT(NEW.v USING greek)"), "a", "a", all{"1267", "triggers"}},
	}, func(t *testing.T, db *database, r refusal, bad []error, err error) {
		wantError(t, err, r.errorWords...)
		wantEqual(t, "bad records", len(bad), 0)
		wantRows(t, db, "SELECT n FROM t ORDER BY n", "1", "2")
	})
}

func TestUnknownErrorIsNoBadRecord(t *testing.T) {
	eachRefusal(t, []refusal{
		{"data exception", onMySQLs, mysqlTrigger("SIGNAL SQLSTATE '22999' SET MYSQL_ERRNO=30001"), "", "", []string{"30001"}},
		{"data exception", onPostgres, postgresTrigger("RAISE SQLSTATE '22999'"), "", "", []string{"22999"}},
		{"limit", onPostgres, postgresTrigger("RAISE program_limit_exceeded"), "", "", []string{"54000"}},
	}, func(t *testing.T, _ *database, r refusal, bad []error, err error) {
		wantError(t, err, r.errorWords...)
		wantEqual(t, "bad records", len(bad), 0)
	})
}

// writeOnceMended writes a row to the table t, which works only after mend.
// It calls that when the first try has failed, and returns the error of that try.
func writeOnceMended(t *testing.T, table *jdbc.Table, mend func()) (first error) {
	t.Helper()
	failed, once := make(chan error, 1), new(sync.Once)
	var bad []error
	w := jdbc.IntoFunc(table, fillChange, whole, jdbc.OnRetry(func(err error, _ time.Duration) {
		once.Do(func() { failed <- err })
	})).OnBadRecord(func(_ context.Context, b *jdbc.BadRecord[string]) error {
		bad = append(bad, b)
		return nil
	})
	done := make(chan error, 1)
	go func() { done <- w.Write(t.Context(), from("n=1")) }()
	select {
	case first = <-failed:
	case err := <-done:
		t.Fatalf("ended without a retry: error %v, bad records %v", err, bad)
	}
	mend()
	must(t, <-done)
	wantEqual(t, "bad records", len(bad), 0)
	return first
}

func TestWriterWaitsThroughAStatementTimeout(t *testing.T) {
	t.Parallel()
	// MySQL's timeout is for SELECT only.
	for kind, set := range map[string]string{testenv.MariaDB: "SET max_statement_time=0.2", testenv.Postgres: "SET statement_timeout=200"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			db := testenv.Shared().Database(t, kind)
			create(t, db, "n INT")
			pool := &database{DB: open(t, db.DSN)}
			pool.DB.SetMaxOpenConns(1)
			table := describe(t, pool.DB)
			pool.Exec(t, set)
			wantEqual(t, "class", dialects.ClassOf(writeOnceMended(t, table, lock(t, db))), dialect.TimedOut)
			wantRows(t, db, "SELECT n FROM t", "1")
		})
	}
}

func TestWriterWaitsForPreparedStatements(t *testing.T) {
	t.Parallel()
	db := testenv.StartPrivate(t, testenv.MariaDB).Database(t, testenv.MariaDB)
	table := create(t, db, "n INT")
	db.Exec(t, "SET GLOBAL max_prepared_stmt_count=0")
	err := writeOnceMended(t, table, func() { db.Exec(t, "SET GLOBAL max_prepared_stmt_count=DEFAULT") })
	wantError(t, err, "1461", "raise max_prepared_stmt_count")
	wantRows(t, db, "SELECT n FROM t", "1")
}

func TestWriterWaitsWhileEveryHostIsReadOnly(t *testing.T) {
	t.Parallel()
	for name, withDeadHost := range map[string]bool{"one host": false, "and a dead one": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := testenv.Shared().Database(t, testenv.Postgres)
			create(t, db, "n INT")
			dsn, _ := restrictedUser(t, db)
			address, err := url.Parse(dsn)
			must(t, err)
			if withDeadHost {
				dsn = strings.Replace(dsn, db.Addr, testenv.ClosedPort(t)+","+db.Addr, 1)
			}
			pool := open(t, dsn+"&target_session_attrs=read-write")
			table := describe(t, pool)
			readOnly := "ALTER ROLE " + address.User.Username() + " SET default_transaction_read_only="
			db.Exec(t, readOnly+"on")
			pool.SetMaxIdleConns(0)
			wantError(t, writeOnceMended(t, table, func() { db.Exec(t, readOnly+"off") }), "read only connection")
			wantRows(t, db, "SELECT n FROM t", "1")
		})
	}
}

func TestWriterWaitsForAVacuumNearWraparound(t *testing.T) {
	t.Parallel()
	server := testenv.StartPrivate(t, testenv.Postgres)
	db := server.Database(t, testenv.Postgres)
	db.Exec(t, "CREATE TABLE t (n INT)")
	// The server is told that its oldest transaction is nearly half of all ids behind.
	oldest := uint32(db.Int(t, "SELECT txid_current()")) + 1<<31 + 1_000_000
	reset := []string{
		filepath.Join(db.Rows(t, "SELECT setting FROM pg_config WHERE name='BINDIR'")[0], "pg_resetwal"),
		"-u", fmt.Sprint(oldest), db.Rows(t, "SHOW data_directory")[0],
	}
	if os.Geteuid() == 0 { // as scripts/servers does
		reset = slices.Concat([]string{"setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"}, reset)
	}
	// Autovacuum would mend that at once, even when it is off. This holds it back, and every client that does not opt out.
	db.Exec(t, "ALTER SYSTEM SET post_auth_delay=2000")
	server.Do(t, "stop", testenv.Postgres)
	if out, err := osexec.Command(reset[0], reset[1:]...).CombinedOutput(); err != nil {
		t.Fatalf("pg_resetwal: %v\n%s", err, out)
	}
	server.Do(t, "start", testenv.Postgres)
	pool := &database{DB: open(t, db.DSN+"&post_auth_delay=0")}
	t.Cleanup(func() {
		for _, statement := range []string{"ALTER SYSTEM RESET post_auth_delay", "SELECT pg_reload_conf()"} {
			_, err := pool.DB.Exec(statement)
			must(t, err)
		}
	})

	err := writeOnceMended(t, describe(t, pool.DB), func() { pool.Exec(t, "VACUUM") })
	wantError(t, err, "54000", "to avoid wraparound", "VACUUM the database")
	wantRows(t, pool, "SELECT n FROM t", "1")
}

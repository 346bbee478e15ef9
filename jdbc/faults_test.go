//go:build servers

package jdbc_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/jdbc"
)

// throughProxy creates the table t, and describes it on a pool whose connections a test can cut.
func throughProxy(t *testing.T, db *database, columns string) (*jdbc.Table, *testenv.Proxy) {
	t.Helper()
	create(t, db, columns)
	proxy := testenv.NewProxy(t, db.Addr)
	return describe(t, open(t, db.Via(proxy))), proxy
}

func TestLostCommitWritesNoDuplicate(t *testing.T) {
	for name, where := range map[string]testenv.Cut{"request": testenv.BeforeRequest, "reply": testenv.BeforeReply} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, db *database) {
				table, proxy := throughProxy(t, db, "id INT")
				w := exactlyOnce(table, jdbc.BatchRows(40))
				m := join(t, w)
				claim, items := m.claim(0, numbered(30, "id=%d"))
				_, others := m.claim(1, numbered(70, "id=10%d"))
				cut := proxy.CutNextCommit(where)
				must(t, m.write(append(items, others...)...))
				<-cut
				wantRows(t, db, "SELECT COUNT(*), COUNT(DISTINCT id) FROM t", "100|100")
				wantEqual(t, "position", claim.Collect().Position, 30)
				wantEqual(t, "rows and retries", fmt.Sprint(w.Stats().Rows, w.Stats().Retries), "100 1")
			})
		})
	}
}

func TestLostCommitWithoutOffsets(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		table, proxy := throughProxy(t, db, fruit)
		proxy.CutNextCommit(testenv.BeforeReply)
		wantEqual(t, "bad upserts", len(apply(t, table, numbered(10, "id=%d"))), 0)

		proxy.CutNextCommit(testenv.BeforeReply)
		w := jdbc.IntoFunc(table, fillChange, whole, quietly, jdbc.InsertOnly())
		err := w.Write(t.Context(), from(numbered(10, "id=1%d")...))
		wantEqual(t, "plain inserts are not repeated", errors.Is(err, jdbc.ErrCommitUnknown), true)

		proxy.CutNextCommit(testenv.BeforeReply)
		m := join(t, w).withDeadLetters()
		_, items := m.claim(0, numbered(10, "id=2%d"))
		wantError(t, m.write(items...), "clashed with its own rows")
		wantEqual(t, "dead letters", len(m.dead), 0)
		wantEqual(t, "rows", db.Int(t, "SELECT COUNT(*) FROM t"), 30)
	})
}

func TestDatabaseRestartLosesNothing(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{testenv.MariaDB, testenv.Postgres} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			server := testenv.StartPrivate(t, kind)
			db := server.Database(t, kind)
			db.DB.SetMaxIdleConns(0)
			create(t, db, "id INT")
			killed := make(chan struct{})
			w := jdbc.IntoFunc(describe(t, open(t, db.DSN)), func(row *jdbc.Row, change string) error {
				if change == "id=500" {
					<-killed
				}
				return fillChange(row, change)
			}, jdbc.ExactlyOnce(), jdbc.BatchRows(100), quietly)
			m := join(t, w).withDeadLetters()
			_, items := m.claim(0, numbered(1000, "id=%d"))
			wait := inBackground(func() error { return m.write(items...) })

			testenv.Eventually(t, "the first rows", func() bool { return w.Stats().Rows > 0 })
			server.Do(t, "kill", kind)
			close(killed)
			testenv.Eventually(t, "retries", func() bool { return w.Stats().Retries > 1 })
			server.Do(t, "start", kind)
			must(t, wait())
			wantRows(t, db, "SELECT COUNT(*), COUNT(DISTINCT id) FROM t", "1000|1000")
			wantEqual(t, "dead letters", len(m.dead), 0)
		})
	}
}

// deadlock makes victim, which updates the rows 1 and then 2 of t, lose a deadlock.
// It must wait for over before it tries again, or it might cause a second one.
func deadlock(t *testing.T, db *database, victim func(over <-chan struct{}) error) error {
	t.Helper()
	db.Exec(t, "INSERT INTO t (id) VALUES (1), (2)")
	begin := func(queries ...string) *sql.Tx {
		tx, err := db.DB.BeginTx(t.Context(), nil)
		must(t, err)
		for _, query := range queries {
			_, err := tx.ExecContext(t.Context(), query)
			must(t, err)
		}
		return tx
	}
	var winner *sql.Tx
	settle := func() {}
	if db.Kind == testenv.Postgres {
		// Whoever finds the cycle is the victim, and each looks only once in a wait.
		// So the victim first waits for a bystander, who stays until the winner waits too.
		const shareRow2 = "SELECT id FROM t WHERE id=2 FOR SHARE"
		bystander := begin(shareRow2)
		winner = begin("SET LOCAL deadlock_timeout='1min'", shareRow2)
		var pid int
		must(t, winner.QueryRowContext(t.Context(), "SELECT pg_backend_pid()").Scan(&pid))
		settle = func() {
			blockers := fmt.Sprintf("SELECT cardinality(pg_blocking_pids(%d))", pid)
			testenv.Eventually(t, "the winner to wait", func() bool { return db.Int(t, blockers) > 0 })
			must(t, bystander.Rollback())
		}
	} else { // InnoDB spares the larger one
		winner = begin("INSERT INTO t (id) VALUES "+strings.Join(numbered(50, "(10%d)"), ","), "UPDATE t SET name='other' WHERE id=2")
	}
	running, end := context.WithCancel(t.Context())
	defer end()
	lost := inBackground(func() error { return victim(running.Done()) })
	testenv.Eventually(t, "the victim to lock row 1", func() bool {
		return db.DB.QueryRowContext(t.Context(), "SELECT id FROM t WHERE id=1 FOR UPDATE NOWAIT").Scan(new(int)) != nil
	})
	won := inBackground(func() error {
		_, err := winner.ExecContext(t.Context(), "UPDATE t SET name='other' WHERE id=1")
		return errors.Join(err, winner.Commit())
	})
	settle()
	must(t, won())
	end()
	return lost()
}

func TestDeadlockIsRetriedAndTheLatestValueWins(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		table := create(t, db, fruit)
		var w *jdbc.Writer[string]
		must(t, deadlock(t, db, func(over <-chan struct{}) error {
			w = jdbc.IntoFunc(table, fillChange, whole, jdbc.OnRetry(func(error, time.Duration) { <-over }))
			return w.Write(t.Context(), from("id=1 name=old", "id=2 name=old", "id=1 name=latest", "id=2 name=latest"))
		}))
		wantRows(t, db, "SELECT name FROM t WHERE id<3", "latest", "latest")
		wantEqual(t, "retries", w.Stats().Retries, 1)
	})
}

func TestProcessesTakeTurnsAfterAPostgresDeadlock(t *testing.T) {
	t.Parallel()
	db := testenv.Shared().Database(t, testenv.Postgres)
	table := create(t, db, fruit)
	db.Exec(t, `CREATE FUNCTION count_locks() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
		NEW.name := (SELECT COUNT(*) FROM pg_locks WHERE locktype='advisory' AND pid=pg_backend_pid()); RETURN NEW; END $$`)
	db.Exec(t, "CREATE TRIGGER counting BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION count_locks()")
	must(t, deadlock(t, db, func(over <-chan struct{}) error {
		w := jdbc.IntoFunc(table, fillChange, whole, jdbc.ByPartition(), jdbc.OnRetry(func(error, time.Duration) { <-over }))
		return w.Write(t.Context(), from("id=1 name=a", "id=2 name=a"))
	}))
	wantRows(t, db, "SELECT name FROM t", "1", "1")
}

func TestBorrowedConnectionGoesBackAsItWas(t *testing.T) {
	eachMySQL(t, func(t *testing.T, db *database) {
		create(t, db, fruit)
		pool := &database{DB: carelessPool(t, db)}
		pool.DB.SetMaxOpenConns(1)
		const settings = "SELECT CONNECTION_ID(), @@sql_mode, @@time_zone, @@character_set_client, @@character_set_results, " +
			"@@collation_connection, @@autocommit, @@wait_timeout"
		before := pool.Rows(t, settings)
		apply(t, describe(t, pool.DB), []string{"id=1"})
		wantRows(t, pool, settings, before...)
	})
}

func TestTableThatCannotRollBackGetsNoRowTwice(t *testing.T) {
	eachMySQL(t, func(t *testing.T, db *database) {
		db.Exec(t, "CREATE TABLE t (id INT, name VARCHAR(4) CHARACTER SET latin1) ENGINE=MyISAM")
		bad := apply(t, describe(t, db.DB), []string{"id=1 name=a", "id=2 name=b", "id=3 name=😀", "id=4 name=d"})
		wantEqual(t, "bad", fmt.Sprint(bad), "[id=3 name=😀]")
		wantRows(t, db, "SELECT id FROM t", "1", "2", "4")
	})
}

func TestRowBeyondThePacketLimitIsABadRecord(t *testing.T) {
	eachMySQL(t, func(t *testing.T, db *database) {
		huge := strings.Repeat("x", int(db.Int(t, "SELECT @@max_allowed_packet")))
		bad := apply(t, create(t, db, "id INT, body LONGTEXT"), []string{"id=1", "id=2 body=" + huge, "id=3 body=" + huge[:5<<20]})
		wantEqual(t, "bad", len(bad), 1)
		wantRows(t, db, "SELECT id, LENGTH(body) FROM t", "1|NULL", "3|5242880")
	})
}

func TestDecimalKeysAreComparedExactly(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		apply(t, create(t, db, "id DECIMAL(30,0), part INT, PRIMARY KEY (part, id)"), []string{
			"part=1 id=100000000000000000000000001", "part=1 id=100000000000000000000000002", "delete part=1 id=100000000000000000000000001",
		})
		wantRows(t, db, "SELECT id FROM t", "100000000000000000000000002")
	})
}

// restrictedUser returns the DSN of a user who may only read and write the table t, and a function that grants more.
func restrictedUser(t testing.TB, db *database) (dsn string, grant func(string)) {
	t.Helper()
	user := strings.ToLower(testenv.Name("u"))
	grant = func(what string) { db.Exec(t, "GRANT "+what+" TO "+user) }
	cleanUp := []string{"DROP USER " + user}
	if isMySQL(db) {
		db.Exec(t, "CREATE USER "+user+" IDENTIFIED BY 'hunter2'")
		config, err := mysql.ParseDSN(db.DSN)
		must(t, err)
		config.User, config.Passwd = user, "hunter2"
		dsn = config.FormatDSN()
	} else {
		db.Exec(t, "CREATE USER "+user+" PASSWORD 'hunter2'")
		grant("USAGE ON SCHEMA " + db.Rows(t, "SELECT current_schema")[0])
		u, err := url.Parse(db.DSN)
		must(t, err)
		u.User = url.UserPassword(user, "hunter2")
		dsn, cleanUp = u.String(), append([]string{"DROP OWNED BY " + user}, cleanUp...)
	}
	t.Cleanup(func() {
		for _, statement := range cleanUp {
			_, err := db.DB.Exec(statement)
			must(t, err)
		}
	})
	grant("SELECT, INSERT, UPDATE ON t")
	return dsn, grant
}

func TestMissingPrivilegeIsRefusedWithTheWayForward(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		create(t, db, "id INT")
		dsn, grant := restrictedUser(t, db)
		w := exactlyOnce(describe(t, open(t, dsn)))
		err := w.Write(t.Context(), from[string]())
		wantError(t, err, "cannot create the offset table", "CREATE TABLE IF NOT EXISTS")
		wantEqual(t, "is ErrExactlyOnce", errors.Is(err, jdbc.ErrExactlyOnce), true)

		_, statement, _ := strings.Cut(err.Error(), "on it: ")
		db.Exec(t, statement)
		grant("SELECT, INSERT ON sluice_offsets")
		wantError(t, w.Write(t.Context(), from[string]()), "GRANT SELECT, INSERT, UPDATE")

		grant("UPDATE ON sluice_offsets")
		m := join(t, w)
		_, items := m.claim(0, []string{"id=1"})
		must(t, m.write(items...))
		wantRows(t, db, storedOffsets, "1")

		_, err = jdbc.Open(t.Context(), strings.Replace(dsn, "hunter2", "hunter3", 1))
		if err == nil || strings.Contains(err.Error(), "hunter") {
			t.Fatalf("with a wrong password: got %v", err)
		}
	})
}

func TestOpenSetsSafeSessions(t *testing.T) {
	eachMySQL(t, func(t *testing.T, db *database) {
		config, err := mysql.ParseDSN(db.DSN)
		must(t, err)
		address := url.URL{Scheme: "mysql", User: url.UserPassword(config.User, config.Passwd), Host: config.Addr, Path: config.DBName, RawQuery: "sql_mode=''"}
		wantRows(t, &database{DB: open(t, address.String())}, "SELECT @@time_zone, @@sql_mode, @@character_set_client", "+00:00|STRICT_ALL_TABLES|utf8mb4")

		address.Path = ""
		_, err = jdbc.Describe(t.Context(), open(t, address.String()), "t")
		wantError(t, err, "names no database")
	})
}

func TestTransactRetriesADeadlockFromTheStart(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		create(t, db, fruit)
		tries := 0
		must(t, deadlock(t, db, func(over <-chan struct{}) error {
			return transact(t.Context(), db.DB, func(ctx context.Context, tx *jdbc.Tx) error {
				if tries++; tries > 1 {
					<-over
				}
				// Even a body that ignores errors must leave nothing of a lost try behind.
				_ = exec(ctx, tx, "UPDATE t SET name='mine' WHERE id=1")
				_ = exec(ctx, tx, "UPDATE t SET name='mine' WHERE id=2")
				_ = exec(ctx, tx, fmt.Sprintf("INSERT INTO t (id) VALUES (-%d)", tries))
				return nil
			})
		}))
		wantRows(t, db, "SELECT * FROM t WHERE id<3 ORDER BY id", "-2|NULL", "1|mine", "2|mine")
	})
}

func TestIsolation(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		create(t, db, "id INT")
		for level, want := range map[sql.IsolationLevel]int{sql.LevelReadCommitted: 1, sql.LevelRepeatableRead: 0} {
			must(t, transact(t.Context(), db.DB, func(ctx context.Context, tx *jdbc.Tx) error {
				count := jdbc.QueryRow[int](tx, "SELECT COUNT(*) FROM t")
				before, err1 := count.Await(ctx)
				err2 := exec(ctx, db.DB, "INSERT INTO t VALUES (1)")
				after, err3 := count.Await(ctx)
				if after-before != want {
					t.Errorf("%v sees %d new rows, want %d", level, after-before, want)
				}
				return errors.Join(err1, err2, err3)
			}, jdbc.Isolation(level), jdbc.ReadOnly()))
		}
	})
}

func TestTransactSaysWhenItsCommitIsInDoubt(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		create(t, db, "id INT")
		proxy := testenv.NewProxy(t, db.Addr)
		pool := open(t, db.Via(proxy))
		proxy.CutNextCommit(testenv.BeforeReply)
		err := transact(t.Context(), pool, func(ctx context.Context, tx *jdbc.Tx) error { return exec(ctx, tx, "INSERT INTO t VALUES (1)") })
		wantEqual(t, "in doubt", errors.Is(err, jdbc.ErrCommitUnknown), true)
		wantEqual(t, "rows", db.Int(t, "SELECT COUNT(*) FROM t"), 1)
	})
}

func TestStalledQueryIsNeverAShortSuccess(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		createNumbers(t, db)
		proxy := testenv.NewProxy(t, db.Addr)
		pool, stall := open(t, db.Via(proxy)), proxy.CutAll
		if isMySQL(db) { // which hangs up by itself
			pool = open(t, db.DSN)
			pool.SetMaxOpenConns(1)
			reader := &database{DB: pool}
			reader.Exec(t, "SET net_write_timeout=1")
			// A named lock ends with its session.
			lock := testenv.Name("reader")
			wantEqual(t, "lock", reader.Int(t, "SELECT GET_LOCK('"+lock+"', 0)"), 1)
			stall = func() {
				testenv.Eventually(t, "the server to hang up", func() bool { return db.Int(t, "SELECT IS_FREE_LOCK('"+lock+"')") == 1 })
			}
		}
		rows := 0
		for _, err := range jdbc.Query[int](pool, hugeQuery(db)).All(t.Context()) {
			if err != nil {
				wantIdle(t, pool)
				return
			}
			if rows++; rows == 1 {
				stall()
			}
		}
		t.Fatalf("completed after %d rows", rows)
	})
}

//go:build servers

package jdbc_test

import (
	"testing"
	"time"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/jdbc"
)

// briefSilence still leaves a busy machine the time to connect.
const briefSilence = 2 * time.Second

func TestSilentConnectionIsReplaced(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		table, proxy := throughProxy(t, db, "id INT")
		noticed := make(chan error, 100)
		f := startFeed(t, table, fillChange, jdbc.SilenceTimeout(briefSilence), jdbc.OnRetry(func(err error, _ time.Duration) { noticed <- err }))
		f.settle("id=1")
		proxy.SilenceAll()
		f.settle("id=2")
		f.wantBad()
		wantError(t, <-noticed, "has been silent")
		wantRows(t, db, "SELECT id FROM t ORDER BY id", "1", "2")
	})
}

func TestRetryForEndsASilenceThatLasts(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		table, proxy := throughProxy(t, db, "id INT")
		f := startFeed(t, table, fillChange, jdbc.SilenceTimeout(briefSilence), jdbc.RetryFor(time.Millisecond))
		f.settle("id=1")
		proxy.SilenceForGood()
		f.send("id=2")
		wantError(t, f.end(), "still failing after")
		proxy.CutAll()
	})
}

// slowRows makes each new row of t take so many seconds.
func slowRows(t *testing.T, db *database, seconds string) {
	if isMySQL(db) {
		db.Exec(t, "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW DO SLEEP("+seconds+")")
		return
	}
	db.Exec(t, "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep("+seconds+"); RETURN NEW; END'",
		"CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()")
}

func TestSlowStatementIsNotTakenForSilence(t *testing.T) {
	test := func(t *testing.T, db *database) {
		create(t, db, "id INT")
		slowRows(t, db, "10")
		if isMySQL(db) { // which hides the session from such a user while another's trigger runs
			db, _ = asService(t, db)
		}
		w := jdbc.IntoFunc(describe(t, open(t, db.DSN)), fillChange, jdbc.SilenceTimeout(3*briefSilence))
		must(t, w.Write(t.Context(), from("id=1")))
		wantEqual(t, "retries", w.Stats().Retries, 0)
	}
	eachDatabase(t, test)
	t.Run(testenv.PgBouncer, func(t *testing.T) {
		t.Parallel()
		test(t, testenv.Shared().Pooled(t))
	})
}

func TestWaitForALockIsNotTakenForSilence(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		create(t, db, "id INT PRIMARY KEY, n INT")
		service, _ := asService(t, db)
		proxy := testenv.NewProxy(t, db.Addr)
		f := startFeed(t, describe(t, open(t, service.Via(proxy))), fillChange, jdbc.SilenceTimeout(3*briefSilence))
		f.settle("id=0")
		unlock := lockRow(t, db, 1)
		before := proxy.Requests()
		f.send("id=1 n=1")
		testenv.Eventually(t, "the server to be asked about the statement often", func() bool {
			return proxy.Requests() > before+map[bool]int64{true: 20, false: 10}[isMySQL(db)]
		})
		unlock()
		f.wantBad()
		wantEqual(t, "retries", f.writer.Stats().Retries, 0)
	})
}

func TestSlowStatementFinishesWhereTheServerCannotBeAsked(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		create(t, db, "id INT")
		slowRows(t, db, "3")
		pool := open(t, db.DSN)
		pool.SetMaxOpenConns(1)
		apply(t, describe(t, pool), []string{"id=1"}, jdbc.SilenceTimeout(briefSilence))
		wantRows(t, db, "SELECT id FROM t", "1")
	})
}

func TestStatementTimeoutMakesBatchesSmaller(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		setting := map[string]string{testenv.MariaDB: "max_statement_time=2", testenv.Postgres: "statement_timeout=2000", testenv.MySQL: "readTimeout=2s"}
		create(t, db, "id INT")
		slowRows(t, db, "0.05")
		m := join(t, exactlyOnce(describe(t, open(t, withSettings(db, setting[db.Kind]).DSN))))
		_, items := m.claim(0, numbered(50, "id=%d"))
		must(t, m.write(items...))
		wantRows(t, db, "SELECT COUNT(*), COUNT(DISTINCT id) FROM t", "50|50")
	})
}

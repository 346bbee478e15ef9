//go:build servers

package jdbc_test

import (
	"database/sql"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/testenv"

	"github.com/sluice/sluice/jdbc"
)

func TestPoolerInTransactionMode(t *testing.T) {
	t.Parallel()
	db := testenv.Shared().Pooled(t)
	create(t, db, fruit)
	ownPool := func() *sql.DB {
		pool, err := sql.Open("pgx", db.DSN)
		must(t, err)
		t.Cleanup(func() { must(t, pool.Close()) })
		return pool
	}
	log := append(numbered(39, "id=%d name=pear"), "delete id=0")
	for start, pool := range []*sql.DB{open(t, db.DSN), open(t, db.DSN), ownPool(), ownPool()} {
		m := join(t, exactlyOnce(describe(t, pool), jdbc.BatchRows(3)))
		_, items := m.claim(0, log[:10*start+10])
		must(t, m.write(items...))
	}
	for range 3 {
		count, err := jdbc.QueryRow[int](open(t, db.DSN), "SELECT COUNT(*) FROM t WHERE id>=$1", 0).Await(t.Context())
		must(t, err)
		wantEqual(t, "rows", count, 38)
	}
}

func TestDatabaseRestartBehindAPooler(t *testing.T) {
	t.Parallel()
	servers := testenv.StartPrivate(t, testenv.Postgres, testenv.PgBouncer)
	db := servers.Pooled(t)
	db.DB.SetMaxIdleConns(0)
	create(t, db, fruit)
	var ofPooler atomic.Bool
	f := startFeed(t, describe(t, open(t, db.DSN)), fillChange, jdbc.OnRetry(func(err error, _ time.Duration) {
		if strings.Contains(err.Error(), "08P01") {
			ofPooler.Store(true)
		}
	}))
	f.settle("id=1")
	servers.Do(t, "stop", testenv.Postgres)
	f.send("id=2")
	testenv.Eventually(t, "an error of the pooler's own", ofPooler.Load)
	servers.Do(t, "start", testenv.Postgres)
	f.wantBad()
	wantRows(t, db, "SELECT id FROM t ORDER BY id", "1", "2")
}

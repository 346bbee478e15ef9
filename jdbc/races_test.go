//go:build servers

package jdbc_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/jdbc"
)

// A hook sees each statement without arguments before it is sent, and may fail it.
type hook func(statement string) error

type hookedConnector struct {
	driver.Connector
	hook
}

type mysqlConn interface {
	driver.Conn
	driver.ExecerContext
	driver.QueryerContext
	driver.ConnPrepareContext
}

type hookedConn struct {
	mysqlConn
	hook
}

func (c hookedConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return hookedConn{conn.(mysqlConn), c.hook}, nil
}

func (c hookedConn) ExecContext(ctx context.Context, statement string, args []driver.NamedValue) (driver.Result, error) {
	if err := c.hook(statement); err != nil {
		return nil, err
	}
	return c.mysqlConn.ExecContext(ctx, statement, args)
}

func (c hookedConn) QueryContext(ctx context.Context, statement string, args []driver.NamedValue) (driver.Rows, error) {
	if err := c.hook(statement); err != nil {
		return nil, err
	}
	return c.mysqlConn.QueryContext(ctx, statement, args)
}

func describeHooked(t *testing.T, db *database, h hook) *jdbc.Table {
	config, err := mysql.ParseDSN(db.DSN)
	must(t, err)
	connector, err := mysql.NewConnector(config)
	must(t, err)
	pool := sql.OpenDB(hookedConnector{connector, h})
	t.Cleanup(func() { must(t, pool.Close()) })
	return describe(t, pool)
}

func TestRollbackThatIsNeverSentCommitsNoOffset(t *testing.T) {
	eachMySQL(t, func(t *testing.T, db *database) {
		table := create(t, db, "id INT")
		var failed atomic.Bool
		zombie := join(t, exactlyOnce(describeHooked(t, db, func(statement string) error {
			if statement == "ROLLBACK" && !failed.Swap(true) {
				return context.DeadlineExceeded
			}
			return nil
		})))
		_, lost := zombie.claim(0, []string{"id=0"})
		_, kept := zombie.claim(1, []string{"id=1"})
		heir := join(t, exactlyOnce(table))
		_, items := heir.claim(0, []string{"id=0"})
		must(t, heir.write(items...))
		must(t, zombie.write(append(lost, kept...)...))
		wantRows(t, db, "SELECT id FROM t ORDER BY id", "0", "1")
	})
}

func TestSecondAlterationWhileTheFirstIsDescribed(t *testing.T) {
	eachMySQL(t, func(t *testing.T, db *database) {
		create(t, db, "a VARCHAR(3), b VARCHAR(3)")
		var countdown atomic.Int64
		f := startFeed(t, describeHooked(t, db, func(statement string) (err error) {
			if strings.Contains(statement, "SHOW CREATE TABLE") && countdown.Add(-1) == 0 {
				_, err = db.DB.Exec("ALTER TABLE t MODIFY b VARCHAR(9)")
			}
			return err
		}), fillChange)
		db.Exec(t, "ALTER TABLE t MODIFY a VARCHAR(9)")
		countdown.Store(2) // the check, and then the description
		f.settle("a=longer")
		f.settle("b=longer")
		f.wantBad()
	})
}

func TestTableThatLosesItsRollbackGetsNoRowTwice(t *testing.T) {
	eachMySQL(t, func(t *testing.T, db *database) {
		table := create(t, db, "id INT")
		db.Exec(t, "ALTER TABLE t ENGINE=MyISAM")
		apply(t, table, []string{"id=1"})
		wantRows(t, db, "SELECT id FROM t", "1")
	})
}

func TestRejectionWaitsForAnAlterationThatIsUnderWay(t *testing.T) {
	t.Parallel()
	db := testenv.Shared().Database(t, testenv.Postgres)
	f := startFeed(t, create(t, db, "name VARCHAR(3)"), fillChange)
	migration, err := db.DB.BeginTx(t.Context(), nil)
	must(t, err)
	_, err = migration.Exec("ALTER TABLE t ALTER name TYPE VARCHAR(9)")
	must(t, err)
	f.send("name=longer")
	testenv.Eventually(t, "the writer to wait", func() bool {
		return f.writer.Stats().BadRecords+db.Int(t, "SELECT COUNT(*) FROM pg_locks WHERE relation='t'::regclass AND NOT granted") > 0
	})
	must(t, migration.Commit())
	f.wantBad()
}

func TestTypeThatIsAlteredDeepInsideAColumn(t *testing.T) {
	t.Parallel()
	db := testenv.Shared().Database(t, testenv.Postgres)
	db.Exec(t, "CREATE TYPE spot AS (x INT)", "CREATE DOMAIN spots AS spot[]", "CREATE TYPE route AS (stops spots)")
	f := startFeed(t, create(t, db, "v route"), fillJSON)
	db.Exec(t, "ALTER TYPE spot ADD ATTRIBUTE y INT")
	f.settle(`{"stops":[{"x":1,"y":2}]}`)
	f.wantBad()
	wantRows(t, db, "SELECT (v).stops[1].y FROM t", "2")
}

package testenv

import (
	"context"
	"database/sql"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib" // registers "pgx"
	_ "modernc.org/sqlite"             // registers "sqlite"
)

// The kinds of database. The real ones are named as in scripts/servers.
const (
	SQLite   = "sqlite"
	MariaDB  = "mariadb"
	MySQL    = "mysql"
	Postgres = "postgres"
)

// PgBouncer names the pooler in scripts/servers.
const PgBouncer = "pgbouncer"

// Database is an empty schema for one test.
type Database struct {
	// DB is the test's own connection pool, opened without the code under test.
	DB *sql.DB
	// Kind is SQLite, MariaDB, MySQL or Postgres.
	Kind string
	// DSN is the address as sluice takes it.
	DSN string
	// Addr is the server's host and port, and empty for SQLite.
	Addr string
}

// Kinds returns the databases to test on: the three real ones, or SQLite.
func Kinds() []string {
	if Real() {
		return []string{MariaDB, MySQL, Postgres}
	}
	return []string{SQLite}
}

// EachDatabase runs test as a parallel subtest on each of [Kinds].
func EachDatabase(t *testing.T, test func(t *testing.T, db *Database)) {
	t.Helper()
	for _, kind := range Kinds() {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, Shared().Database(t, kind))
		})
	}
}

// Database creates an empty schema, and drops it with the test. On MariaDB and
// MySQL its character set is utf8mb4.
func (s Servers) Database(t testing.TB, kind string) *Database {
	t.Helper()
	if kind == SQLite {
		file := filepath.Join(t.TempDir(), "test.db")
		return &Database{Kind: kind, DSN: "sqlite:" + file, DB: open(t, "sqlite", file+"?_pragma=busy_timeout(60000)")}
	}
	dsn, schema := s.setting(t, kind), Name("test")
	if kind == Postgres {
		address, err := url.Parse(dsn)
		must(t, err)
		createSchema(t, open(t, "pgx", dsn), "CREATE SCHEMA "+schema, "DROP SCHEMA "+schema+" CASCADE")
		dsn += "&search_path=" + schema
		return &Database{Kind: kind, DSN: dsn, Addr: address.Host, DB: open(t, "pgx", dsn)}
	}
	config, err := mysql.ParseDSN(dsn)
	must(t, err)
	createSchema(t, open(t, "mysql", dsn), "CREATE DATABASE "+schema+" CHARACTER SET utf8mb4", "DROP DATABASE "+schema)
	config.DBName = schema
	dsn = config.FormatDSN()
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	must(t, err)
	return &Database{Kind: kind, DSN: dsn, Addr: config.Addr, DB: closeWithTest(t, sql.OpenDB(connector))}
}

// Pooled creates an empty PostgreSQL database, whose DSN leads through PgBouncer in
// transaction mode. Its DB does not.
func (s Servers) Pooled(t testing.TB) *Database {
	t.Helper()
	dsn, name := s.setting(t, Postgres), Name("test")
	createSchema(t, open(t, "pgx", dsn), "CREATE DATABASE "+name, "DROP DATABASE "+name+" WITH (FORCE)")
	address, err := url.Parse(dsn)
	must(t, err)
	address.Path = name
	direct := open(t, "pgx", address.String())
	address.Host = s.setting(t, PgBouncer)
	return &Database{Kind: Postgres, DSN: address.String(), Addr: address.Host, DB: direct}
}

func open(t testing.TB, driver, dsn string) *sql.DB {
	t.Helper()
	db, err := sql.Open(driver, dsn)
	must(t, err)
	return closeWithTest(t, db)
}

func closeWithTest(t testing.TB, db *sql.DB) *sql.DB {
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func createSchema(t testing.TB, admin *sql.DB, create, drop string) {
	t.Helper()
	// An idle connection would be stale after a test has restarted the server.
	admin.SetMaxIdleConns(0)
	_, err := admin.ExecContext(t.Context(), create)
	must(t, err)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), Patience)
		defer cancel()
		_, err := admin.ExecContext(ctx, drop)
		must(t, err)
	})
}

// Exec runs statements in order.
func (d *Database) Exec(t testing.TB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := d.DB.ExecContext(t.Context(), statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
}

// Int runs a query that gives one integer.
func (d *Database) Int(t testing.TB, query string) int64 {
	t.Helper()
	var n int64
	if err := d.DB.QueryRowContext(t.Context(), query).Scan(&n); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return n
}

// Rows runs a query and returns each row as text, such as "1|pear|NULL".
func (d *Database) Rows(t testing.TB, query string) []string {
	t.Helper()
	rows, err := d.DB.QueryContext(t.Context(), query)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	defer rows.Close()
	columns, err := rows.Columns()
	must(t, err)
	var lines []string
	for rows.Next() {
		targets := make([]any, len(columns))
		cells := make([]sql.NullString, len(columns))
		for i := range cells {
			targets[i] = &cells[i]
		}
		must(t, rows.Scan(targets...))
		texts := make([]string, len(cells))
		for i, cell := range cells {
			if texts[i] = cell.String; !cell.Valid {
				texts[i] = "NULL"
			}
		}
		lines = append(lines, strings.Join(texts, "|"))
	}
	must(t, rows.Err())
	return lines
}

// Via returns the DSN that reaches this database through a proxy.
func (d *Database) Via(proxy *Proxy) string {
	return strings.Replace(d.DSN, d.Addr, proxy.Addr, 1)
}

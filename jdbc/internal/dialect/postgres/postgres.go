// Package postgres is the dialect of PostgreSQL.
package postgres

import (
	"cmp"
	"database/sql/driver"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/sluice/sluice/jdbc/internal/dialect"
)

// Dialect is PostgreSQL.
type Dialect struct{ dialect.Standard }

// Name implements [dialect.Dialect].
func (Dialect) Name() string { return "PostgreSQL" }

// Features implements [dialect.Dialect].
func (Dialect) Features() dialect.Features {
	return dialect.Features{MaxParams: 65535, Arrays: true, NameType: "TEXT"}
}

// Settings implements [dialect.Dialect].
func (Dialect) Settings() dialect.Settings {
	return dialect.Settings{
		// The timeout frees the locks of a writer that froze inside a transaction.
		Begin: "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL client_encoding='UTF8'; " +
			"SET LOCAL TIME ZONE 'UTC'; SET LOCAL idle_in_transaction_session_timeout='30s'",
		// The first number spells "slui", to stay clear of an application's own locks.
		TakeTurn: "SELECT pg_advisory_xact_lock(1936487785, $1::text::regclass::oid::int4)",
		AtWork: "SELECT COUNT(*) FROM pg_stat_activity WHERE starts_with(query,'{tag}') AND state='active' " +
			"AND wait_event_type IS DISTINCT FROM 'Client'",
		// No timeout covers a statement that has arrived in part. Behind a pooler, an idle process is somebody else's.
		Abandon: "SELECT COUNT(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE starts_with(query,'{tag}') AND state<>'idle'",
	}
}

// LeadingArgs keeps pgx from preparing statements under a name. A pooler gives
// each transaction another server connection, which lacks the name or already has it.
func (Dialect) LeadingArgs(conn driver.Conn) []any {
	if _, ok := conn.(interface{ Conn() *pgx.Conn }); ok {
		return []any{pgx.QueryExecModeExec}
	}
	return nil
}

// Recognises implements [dialect.Dialect].
func (Dialect) Recognises(version string, _ func(string) (string, error)) (bool, error) {
	return strings.Contains(version, "PostgreSQL"), nil
}

// Open implements [dialect.Dialect].
func (Dialect) Open(dsn string, _ bool) (dialect.Opened, error) {
	if !dialect.IsURL(dsn, "postgres", "postgresql") {
		return dialect.Opened{}, nil
	}
	u, password, err := dialect.ParseURL(dsn)
	if err != nil {
		return dialect.Opened{}, err
	}
	query := u.Query()
	query.Set("timezone", "UTC")
	query.Set("client_encoding", "UTF8")
	// Unlike pgx's default, this mode works behind a pooler. It reads arguments in the same way.
	query.Set("default_query_exec_mode", cmp.Or(query.Get("default_query_exec_mode"), "cache_describe"))
	if !query.Has("connect_timeout") {
		query.Set("connect_timeout", fmt.Sprint(dialect.ConnectTimeout.Seconds()))
	}
	u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	db, err := dialect.OpenRegistered("pgx", "github.com/jackc/pgx/v5/stdlib", u.String())
	return dialect.Opened{DB: db, Address: cmp.Or(query.Get("host"), u.Host), Password: password}, err
}

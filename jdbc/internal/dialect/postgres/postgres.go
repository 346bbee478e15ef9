// Package postgres is the dialect of PostgreSQL.
package postgres

import (
	"database/sql"
	"fmt"
	"strings"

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
	}
}

// Recognises implements [dialect.Dialect].
func (Dialect) Recognises(version string, _ func(string) (string, error)) (bool, error) {
	return strings.Contains(version, "PostgreSQL"), nil
}

// Open implements [dialect.Dialect].
func (Dialect) Open(dsn string, _ bool) (*sql.DB, string, error) {
	if !dialect.IsURL(dsn, "postgres", "postgresql") {
		return nil, "", nil
	}
	u, password, err := dialect.ParseURL(dsn)
	if err != nil {
		return nil, "", err
	}
	query := u.Query()
	query.Set("timezone", "UTC")
	query.Set("client_encoding", "UTF8")
	if !query.Has("connect_timeout") {
		query.Set("connect_timeout", fmt.Sprint(dialect.ConnectTimeout.Seconds()))
	}
	u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	db, err := dialect.OpenRegistered("pgx", "github.com/jackc/pgx/v5/stdlib", u.String())
	return db, password, err
}

// Package sqlite is the dialect of SQLite.
package sqlite

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/sluice/sluice/jdbc/internal/dialect"
)

// Dialect is SQLite.
type Dialect struct{ dialect.Standard }

// Name implements [dialect.Dialect].
func (Dialect) Name() string { return "SQLite" }

// Features implements [dialect.Dialect].
func (Dialect) Features() dialect.Features {
	return dialect.Features{MaxParams: 32766, Prepares: true, RepeatsKeys: true, Embedded: true, NameType: "TEXT"}
}

// Settings implements [dialect.Dialect].
func (Dialect) Settings() dialect.Settings { return dialect.Settings{Begin: "BEGIN IMMEDIATE"} }

// Recognises implements [dialect.Dialect].
func (Dialect) Recognises(version string, ask func(string) (string, error)) (bool, error) {
	if version != "" {
		return false, nil
	}
	_, err := ask("SELECT sqlite_version()")
	return err == nil, err
}

// Open implements [dialect.Dialect].
func (Dialect) Open(dsn string, create bool) (dialect.Opened, error) {
	scheme, file, _ := strings.Cut(dsn, ":")
	if !strings.EqualFold(scheme, "sqlite") || strings.Contains(file, "@tcp(") { // that is MySQL's, for the user sqlite
		return dialect.Opened{}, nil
	}
	db, err := open(strings.TrimPrefix(file, "//"), create)
	return dialect.Opened{DB: db}, err
}

func open(file string, create bool) (*sql.DB, error) {
	file, options, _ := strings.Cut(file, "?")
	if file == "" || file == ":memory:" {
		return nil, errors.New("jdbc: sqlite: needs a file's name, as each connection would have a memory of its own")
	}
	query, err := url.ParseQuery(options)
	if err != nil {
		return nil, dialect.ErrDSN
	}
	switch {
	case create:
	case strings.HasPrefix(file, "file:"):
		query.Set("mode", cmp.Or(query.Get("mode"), "rw"))
	default:
		if _, err := os.Stat(file); err != nil {
			return nil, fmt.Errorf("jdbc: connect: no SQLite database: %w", err)
		}
	}
	for _, pragma := range [][2]string{{"busy_timeout", "5000"}, {"foreign_keys", "1"}} {
		if !strings.Contains(options, pragma[0]) {
			query.Add("_pragma", pragma[0]+"("+pragma[1]+")")
		}
	}
	query.Set("_txlock", cmp.Or(query.Get("_txlock"), "immediate"))
	query.Set("_time_format", cmp.Or(query.Get("_time_format"), "sqlite"))
	query.Set("_timezone", "UTC")
	return dialect.OpenRegistered("sqlite", "modernc.org/sqlite", file+"?"+query.Encode())
}

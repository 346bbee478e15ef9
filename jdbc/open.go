package jdbc

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/sluice/sluice/jdbc/internal/dialects"
)

// Open connects to a database, and checks that it answers. The DSN is one of
//
//	user:password@tcp(host:3306)/database     MySQL or MariaDB, also as mysql://...
//	postgres://user:password@host/database    import _ "github.com/jackc/pgx/v5/stdlib"
//	sqlite:FILE                               import _ "modernc.org/sqlite"
//
// Its sessions work in UTC and UTF-8, and refuse values that do not fit. No error
// shows the password. The rest of this package also takes a *sql.DB of your own.
func Open(ctx context.Context, dsn string) (*sql.DB, error) { return open(ctx, dsn, true) }

// OpenExisting is [Open], but refuses a SQLite file that is missing, where Open creates it.
func OpenExisting(ctx context.Context, dsn string) (*sql.DB, error) { return open(ctx, dsn, false) }

func open(ctx context.Context, dsn string, create bool) (*sql.DB, error) {
	opened, err := dialects.Open(strings.TrimSpace(dsn), create)
	if err != nil {
		return nil, hide(err, opened.Password)
	}
	if err := opened.DB.PingContext(ctx); err != nil {
		_ = opened.DB.Close()
		return nil, fmt.Errorf("jdbc: connect: %w", hide(err, opened.Password))
	}
	return opened.DB, nil
}

// hide takes the password out of an error, and with it the causes that hold it.
func hide(err error, password string) error {
	if password == "" || errors.Is(err, ErrDSN) || !strings.Contains(err.Error(), password) {
		return err
	}
	return errors.New(strings.ReplaceAll(err.Error(), password, "***"))
}

// Package dialects lists the supported databases, and finds the one for a DSN, a server or an error.
package dialects

import (
	"cmp"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/dialect/mysql"
	"github.com/sluice/sluice/jdbc/internal/dialect/postgres"
	"github.com/sluice/sluice/jdbc/internal/dialect/sqlite"
)

// MySQL comes last, as its DSNs have no scheme to know them by.
var all = []dialect.Dialect{postgres.Dialect{}, sqlite.Dialect{}, mysql.Dialect{}}

// LeadingArgs returns those of the dialect whose driver made conn.
func LeadingArgs(conn driver.Conn) (args []any) {
	for _, d := range all {
		args = append(args, d.LeadingArgs(conn)...)
	}
	return args
}

// Detect asks the server what it is, which also works through a wrapped driver.
// The function ask runs a query for one value.
func Detect(ask func(query string) (string, error)) (dialect.Dialect, error) {
	version, err := ask("SELECT version()")
	for _, d := range all {
		if ClassOf(err).Transient() {
			break
		}
		found, askErr := d.Recognises(version, ask)
		if found {
			return d, nil
		}
		err = cmp.Or(err, askErr)
	}
	if version == "" && err != nil || ClassOf(err).Transient() {
		return nil, err
	}
	return nil, fmt.Errorf("the server calls itself %.80q, and is not MySQL, MariaDB, PostgreSQL or SQLite", version)
}

// Classify says what an error of any database means.
func Classify(err error) dialect.Verdict {
	if err == nil || dialect.IsStop(err) {
		return dialect.Verdict{}
	}
	for _, d := range all {
		if verdict, known := d.Classify(err); known {
			return verdict
		}
	}
	_, lost := errors.AsType[net.Error](err)
	for _, sign := range []error{dialect.ErrSilent, driver.ErrBadConn, sql.ErrConnDone, io.EOF, io.ErrUnexpectedEOF} {
		lost = lost || errors.Is(err, sign)
	}
	if lost {
		return dialect.Verdict{Class: dialect.Outage}
	}
	return dialect.Verdict{}
}

// ClassOf returns the class of [Classify]'s verdict.
func ClassOf(err error) dialect.Class { return Classify(err).Class }

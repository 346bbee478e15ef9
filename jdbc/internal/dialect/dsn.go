package dialect

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
)

// ConnectTimeout is how long a server has to take a connection, unless its DSN says otherwise.
const ConnectTimeout = 5 * time.Second

// ErrDSN reports a DSN that cannot be read.
var ErrDSN = errors.New("jdbc: cannot read the DSN: write user:password@tcp(host:3306)/database, " +
	"postgres://user:password@host:5432/database (with the password percent-encoded) or sqlite:FILE")

// IsURL reports whether dsn is a URL with one of the schemes.
func IsURL(dsn string, schemes ...string) bool {
	scheme, _, found := strings.Cut(dsn, "://")
	return found && slices.Contains(schemes, strings.ToLower(scheme))
}

// ParseURL reads a DSN that is a URL, and finds its password.
func ParseURL(dsn string) (u *url.URL, password string, err error) {
	u, err = url.Parse(dsn)
	// An @ beyond the host is the sign of a password with a bare /, ? or # in it.
	if err != nil || u.User == nil && strings.Contains(dsn, "@") && !u.Query().Has("user") ||
		strings.Contains(u.EscapedPath(), "@") || u.Fragment != "" {
		return nil, "", ErrDSN
	}
	password, _ = u.User.Password()
	return u, cmp.Or(password, u.Query().Get("password")), nil
}

// OpenRegistered opens a pool on a driver that the program must have imported.
func OpenRegistered(driver, importPath, dsn string) (*sql.DB, error) {
	if !slices.Contains(sql.Drivers(), driver) {
		return nil, fmt.Errorf("jdbc: this DSN needs a driver: add import _ %q to your program", importPath)
	}
	return sql.Open(driver, dsn)
}

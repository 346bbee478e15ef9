package jdbc

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

const connectTimeout = 5 * time.Second

// ErrDSN reports a DSN that cannot be read. It never quotes the DSN, since any
// part of a malformed one may be the password.
var ErrDSN = errors.New("jdbc: cannot read the DSN: write user:password@tcp(host:3306)/database, " +
	"postgres://user:password@host:5432/database (with the password percent-encoded) or sqlite:FILE")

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
	db, password, err := openPool(strings.TrimSpace(dsn), create)
	if err != nil {
		return nil, hide(err, password)
	}
	if err := db.PingContext(ctx); err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("jdbc: connect: %w", hide(err, password))
	}
	return db, nil
}

func openPool(dsn string, create bool) (db *sql.DB, password string, err error) {
	scheme, rest, _ := strings.Cut(dsn, ":")
	isURL := strings.HasPrefix(rest, "//")
	switch scheme = strings.ToLower(scheme); {
	case isURL && (scheme == "postgres" || scheme == "postgresql"):
		return openPostgres(dsn)
	case isURL && (scheme == "mysql" || scheme == "mariadb"):
		return openMySQLURL(dsn)
	case scheme == "sqlite" && !strings.Contains(rest, "@tcp("):
		db, err = openSQLite(strings.TrimPrefix(rest, "//"), create)
		return db, "", err
	}
	return openMySQL(dsn, nil)
}

func parseURL(dsn string) (u *url.URL, password string, err error) {
	u, err = url.Parse(dsn)
	// An @ beyond the host is the sign of a password with a bare /, ? or # in it.
	if err != nil || u.User == nil && strings.Contains(dsn, "@") && !u.Query().Has("user") ||
		strings.Contains(u.EscapedPath(), "@") || u.Fragment != "" {
		return nil, "", ErrDSN
	}
	password, _ = u.User.Password()
	return u, cmp.Or(password, u.Query().Get("password")), nil
}

func openMySQLURL(dsn string) (*sql.DB, string, error) {
	u, _, err := parseURL(dsn)
	if err != nil {
		return nil, "", err
	}
	return openMySQL("tcp("+u.Host+")/"+strings.TrimPrefix(u.EscapedPath(), "/")+"?"+u.RawQuery, u.User)
}

func openMySQL(dsn string, user *url.Userinfo) (*sql.DB, string, error) {
	config, err := mysql.ParseDSN(dsn)
	if err != nil || dsn == "" || strings.ContainsAny(config.Net, ":/") || strings.Contains(config.DBName, "@") {
		return nil, "", ErrDSN
	}
	if user != nil {
		config.User = user.Username()
		config.Passwd, _ = user.Password()
	}
	config.ParseTime, config.Loc = true, time.UTC
	config.Timeout = cmp.Or(config.Timeout, connectTimeout)
	config.Logger = &mysql.NopLogger{} // what it would print also comes back as an error
	mode := cmp.Or(config.Params["sql_mode"], "@@sql_mode")
	err = config.Apply(mysql.Charset("utf8mb4", ""), mysql.AddParam("time_zone", "'+00:00'"),
		mysql.AddParam("sql_mode", "CONCAT_WS(',',NULLIF("+mode+",''),'STRICT_ALL_TABLES')"))
	if err != nil {
		return nil, config.Passwd, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, config.Passwd, err
	}
	return sql.OpenDB(boundedConnector{connector, config.Timeout}), config.Passwd, nil
}

func openPostgres(dsn string) (*sql.DB, string, error) {
	u, password, err := parseURL(dsn)
	if err != nil {
		return nil, "", err
	}
	query := u.Query()
	query.Set("timezone", "UTC")
	query.Set("client_encoding", "UTF8")
	if !query.Has("connect_timeout") {
		query.Set("connect_timeout", fmt.Sprint(connectTimeout.Seconds()))
	}
	u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	db, err := openRegistered("pgx", "github.com/jackc/pgx/v5/stdlib", u.String())
	return db, password, err
}

func openSQLite(file string, create bool) (*sql.DB, error) {
	file, options, _ := strings.Cut(file, "?")
	if file == "" || file == ":memory:" {
		return nil, errors.New("jdbc: sqlite: needs a file's name, as each connection would have a memory of its own")
	}
	query, err := url.ParseQuery(options)
	if err != nil {
		return nil, ErrDSN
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
	return openRegistered("sqlite", "modernc.org/sqlite", file+"?"+query.Encode())
}

func openRegistered(driver, importPath, dsn string) (*sql.DB, error) {
	if !slices.Contains(sql.Drivers(), driver) {
		return nil, fmt.Errorf("jdbc: this DSN needs a driver: add import _ %q to your program", importPath)
	}
	return sql.Open(driver, dsn)
}

// boundedConnector limits the handshake too. The driver's timeout covers only
// the dial, so a port where something else listens would hang for ever.
type boundedConnector struct {
	driver.Connector
	timeout time.Duration
}

func (c boundedConnector) Connect(ctx context.Context) (driver.Conn, error) {
	bounded, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	conn, err := c.Connector.Connect(bounded)
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("no MySQL server answered within %v: %w", c.timeout, os.ErrDeadlineExceeded)
	}
	return conn, err
}

// hide takes the password out of an error, and with it the causes that hold it.
func hide(err error, password string) error {
	if password == "" || errors.Is(err, ErrDSN) || !strings.Contains(err.Error(), password) {
		return err
	}
	return errors.New(strings.ReplaceAll(err.Error(), password, "***"))
}

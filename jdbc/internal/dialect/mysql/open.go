package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/sluice/sluice/jdbc/internal/dialect"
)

// Open implements [dialect.Dialect].
func (Dialect) Open(dsn string, _ bool) (dialect.Opened, error) {
	if !dialect.IsURL(dsn, "mysql", "mariadb") {
		return open(dsn, nil)
	}
	u, _, err := dialect.ParseURL(dsn)
	if err != nil {
		return dialect.Opened{}, err
	}
	return open("tcp("+u.Host+")/"+strings.TrimPrefix(u.EscapedPath(), "/")+"?"+u.RawQuery, u.User)
}

func open(dsn string, user *url.Userinfo) (dialect.Opened, error) {
	config, err := mysql.ParseDSN(dsn)
	if err != nil || dsn == "" || strings.ContainsAny(config.Net, ":/") || strings.Contains(config.DBName, "@") {
		return dialect.Opened{}, dialect.ErrDSN
	}
	if user != nil {
		config.User = user.Username()
		config.Passwd, _ = user.Password()
	}
	config.ParseTime, config.Loc = true, time.UTC
	config.Timeout = cmp.Or(config.Timeout, dialect.ConnectTimeout)
	config.Logger = &mysql.NopLogger{} // what it would print also comes back as an error
	own := cmp.Or(config.Params["sql_mode"], "@@sql_mode")
	err = config.Apply(mysql.Charset("utf8mb4", ""), mysql.AddParam("time_zone", "'+00:00'"),
		mysql.AddParam("sql_mode", "CONCAT_WS(',',NULLIF("+own+",''),'STRICT_ALL_TABLES')"))
	if err != nil {
		return dialect.Opened{Password: config.Passwd}, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return dialect.Opened{Password: config.Passwd}, err
	}
	return dialect.Opened{DB: sql.OpenDB(boundedConnector{connector, config.Timeout}), Address: config.Addr, Password: config.Passwd}, nil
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

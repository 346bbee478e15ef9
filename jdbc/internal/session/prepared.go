package session

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
)

// A server keeps some hundred bytes for each placeholder, and MySQL allows
// 16,382 statements over all its connections.
const (
	maxCachedStatements = 256
	maxCachedParams     = 1 << 17
)

// A Key names a statement that is run often.
type Key struct {
	Name string
	Rows int
}

// Exec runs the statement of key, whose text is asked for only when it is not
// cached, and returns the rows affected. It goes straight to the driver, since
// database/sql would copy and convert the arguments once more.
func (s *Session) Exec(key Key, text func() string, args []driver.NamedValue) (affected int64, err error) {
	if !s.features.Prepares {
		return s.Run(text(), Values(args)...)
	}
	exec := func(conn driver.Conn) (driver.Result, error) {
		stmt, err := s.prepared.get(s.ctx, conn, key, func() string { return s.watchdog.tag + text() }, len(args))
		if err != nil {
			return nil, err
		}
		withContext, ok := stmt.(driver.StmtExecContext)
		if !ok {
			return nil, errors.New("jdbc: the driver's statements take no context")
		}
		return withContext.ExecContext(s.ctx, args)
	}
	err = s.call(func() (err error) {
		// The error stays out of Raw, which would close the connection before its statements.
		rawErr := s.conn.Raw(func(conn any) error {
			affected, err = rowsAffected(exec(conn.(driver.Conn)))
			return nil
		})
		return cmp.Or(rawErr, err)
	})
	return affected, err
}

// Values returns a driver's arguments as database/sql takes them.
func Values(args []driver.NamedValue) []any {
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg.Value
	}
	return values
}

// A cache holds the statements that are prepared on one connection.
type cache struct {
	statements map[Key]*statement
	params     int
	uses       uint64
}

type statement struct {
	driver.Stmt
	params  int
	lastUse uint64
}

func (c *cache) get(ctx context.Context, conn driver.Conn, key Key, text func() string, params int) (driver.Stmt, error) {
	stmt := c.statements[key]
	if stmt == nil {
		for len(c.statements) >= maxCachedStatements || c.params+params > maxCachedParams {
			if err := c.evict(); err != nil {
				return nil, err
			}
		}
		withContext, ok := conn.(driver.ConnPrepareContext)
		if !ok {
			return nil, errors.New("jdbc: the driver's connections take no context")
		}
		prepared, err := withContext.PrepareContext(ctx, text())
		if err != nil {
			return nil, err
		}
		stmt = &statement{Stmt: prepared, params: params}
		c.statements[key] = stmt
		c.params += params
	}
	c.uses++
	stmt.lastUse = c.uses
	return stmt.Stmt, nil
}

// evict closes the statement that was used longest ago.
func (c *cache) evict() error {
	var oldest *statement
	var oldestKey Key
	for key, stmt := range c.statements {
		if oldest == nil || stmt.lastUse < oldest.lastUse {
			oldest, oldestKey = stmt, key
		}
	}
	delete(c.statements, oldestKey)
	c.params -= oldest.params
	return oldest.Close()
}

func (c *cache) close() (err error) {
	for _, stmt := range c.statements {
		err = errors.Join(err, stmt.Close())
	}
	return err
}

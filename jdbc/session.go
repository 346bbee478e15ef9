package jdbc

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"
)

const (
	// cleanUpTimeout bounds a rollback or a reset, which must also run after a cancel.
	cleanUpTimeout = 2 * time.Second
	// A server keeps some hundred bytes for each placeholder, and MySQL allows
	// 16,382 statements over all its connections.
	maxCachedStatements = 256
	maxCachedParams     = 1 << 17
)

// A session is a connection borrowed from the pool, with settings under which
// the server changes no value, and with the statements prepared on it.
type session struct {
	conn    *sql.Conn
	dialect *dialect
	broken  bool // it must not go back to the pool
	begun   bool // its next statement starts a transaction

	statements   map[statementKey]*statement
	cachedParams int
	uses         uint64
}

type statementKey struct {
	name string
	rows int
}

type statement struct {
	driver.Stmt
	params  int
	lastUse uint64
}

func openSession(ctx context.Context, db *sql.DB, d *dialect) (*session, error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	s := &session{conn: conn, dialect: d, statements: map[statementKey]*statement{}}
	if d.enter != "" {
		if _, err := conn.ExecContext(ctx, d.enter); err != nil {
			s.broken = true
			s.close(ctx)
			return nil, err
		}
	}
	return s, nil
}

// close gives the connection back as it was, or else closes it.
func (s *session) close(ctx context.Context) {
	if s.dialect.leave != "" {
		s.cleanUp(ctx, s.dialect.leave)
	}
	_ = s.conn.Raw(func(any) error {
		for _, stmt := range s.statements {
			if (!s.broken || s.dialect.name == SQLite) && stmt.Close() != nil {
				s.broken = true
			}
		}
		if s.broken {
			return driver.ErrBadConn
		}
		return nil
	})
	_ = s.conn.Close()
}

func (s *session) cleanUp(ctx context.Context, query string) {
	if s.broken {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer cancel()
	_, err := s.conn.ExecContext(ctx, query)
	// SQLite may have rolled back by itself, and to close would lose a database in memory.
	s.broken = err != nil && s.dialect.name != SQLite
}

// ErrCommitUnknown reports that the connection broke during COMMIT, so that the
// transaction may or may not have been stored.
var ErrCommitUnknown = errors.New("jdbc: the connection broke during COMMIT, which may or may not have taken effect")

// commitError marks an error of COMMIT that leaves its outcome open. Even
// driver.ErrBadConn does, as a wrapped driver may return it after sending.
func commitError(err error) error {
	if err != nil && classify(err) == outage {
		return fmt.Errorf("%w: %w", ErrCommitUnknown, err)
	}
	return err
}

// transact runs fn in a transaction. It sends BEGIN and COMMIT as statements,
// because sql.Tx.Commit watches no context and prepares statements anew.
func (s *session) transact(ctx context.Context, fn func() error) (err error) {
	if !s.begun {
		_, err = s.conn.ExecContext(ctx, s.dialect.begin)
		s.begun = err == nil && s.dialect.beginLasts
	}
	if err == nil {
		err = fn()
	}
	if err == nil {
		_, err = s.conn.ExecContext(ctx, "COMMIT")
		err = commitError(err)
	}
	if err != nil {
		s.cleanUp(ctx, "ROLLBACK")
	}
	return s.check(err)
}

// check gives the connection up after an outage, even if it still answers:
// after a failover it may lead to a server that only reads.
func (s *session) check(err error) error {
	if err != nil && classify(err) == outage && s.dialect.name != SQLite {
		s.broken = true
	}
	return err
}

// exec runs a cached statement straight on the driver, whose arguments
// database/sql would copy and convert once more. It returns the rows affected.
func (s *session) exec(ctx context.Context, key statementKey, text func() string, args []driver.NamedValue) (affected int64, err error) {
	// The error stays out of Raw, which would close the connection before its statements.
	rawErr := s.conn.Raw(func(conn any) error {
		var stmt *statement
		if stmt, err = s.prepare(ctx, conn.(driver.Conn), key, text, len(args)); err != nil {
			return nil
		}
		withContext, ok := stmt.Stmt.(driver.StmtExecContext)
		if !ok {
			err = errors.New("jdbc: the driver's statements take no context")
			return nil
		}
		var result driver.Result
		if result, err = withContext.ExecContext(ctx, args); err == nil {
			affected, err = result.RowsAffected()
		}
		return nil
	})
	if rawErr != nil {
		return 0, rawErr
	}
	return affected, err
}

func (s *session) prepare(ctx context.Context, conn driver.Conn, key statementKey, text func() string, params int) (*statement, error) {
	stmt := s.statements[key]
	if stmt == nil {
		for len(s.statements) >= maxCachedStatements || s.cachedParams+params > maxCachedParams {
			if err := s.evict(); err != nil {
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
		s.statements[key] = stmt
		s.cachedParams += params
	}
	s.uses++
	stmt.lastUse = s.uses
	return stmt, nil
}

// evict closes the statement that was used longest ago.
func (s *session) evict() error {
	var oldest *statement
	var oldestKey statementKey
	for key, stmt := range s.statements {
		if oldest == nil || stmt.lastUse < oldest.lastUse {
			oldest, oldestKey = stmt, key
		}
	}
	delete(s.statements, oldestKey)
	s.cachedParams -= oldest.params
	return oldest.Close()
}

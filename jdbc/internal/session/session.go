// Package session runs statements on a borrowed connection, and retries through outages.
package session

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"time"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/dialects"
)

// cleanUpTimeout bounds a rollback or a reset, which must also run after a cancel.
const cleanUpTimeout = 2 * time.Second

// A Pool is a database, and how to speak to it.
type Pool struct {
	DB      *sql.DB
	Dialect dialect.Dialect
}

// A Session is a connection borrowed from the pool, with settings under which
// the server changes no value. It is not safe for concurrent use.
type Session struct {
	ctx      context.Context
	conn     *sql.Conn
	features dialect.Features
	settings dialect.Settings
	prepared cache
	broken   bool // it must not go back to the pool
	begun    bool // its next statement starts a transaction
}

// Open borrows a connection, whose statements end with ctx.
func (p Pool) Open(ctx context.Context) (*Session, error) {
	conn, err := p.DB.Conn(ctx)
	if err != nil {
		return nil, err
	}
	s := &Session{ctx: ctx, conn: conn, features: p.Dialect.Features(), settings: p.Dialect.Settings()}
	s.prepared.statements = map[Key]*statement{}
	if s.settings.Enter != "" {
		if _, err := s.Run(s.settings.Enter); err != nil {
			s.Break()
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

// Use calls fn with a session of its own.
func (p Pool) Use(ctx context.Context, fn func(*Session) error) error {
	s, err := p.Open(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	return fn(s)
}

// Break keeps the connection from going back to the pool.
func (s *Session) Break() { s.broken = true }

// Broken reports whether the session is of no more use.
func (s *Session) Broken() bool { return s.broken }

// Close gives the connection back as it was, or else closes it.
func (s *Session) Close() {
	if s.settings.Leave != "" {
		s.cleanUp(s.settings.Leave)
	}
	_ = s.conn.Raw(func(any) error {
		// A server frees the statements of a lost connection, and an embedded database does not.
		if (!s.broken || s.features.Embedded) && s.prepared.close() != nil || s.broken {
			return driver.ErrBadConn
		}
		return nil
	})
	_ = s.conn.Close()
}

func (s *Session) cleanUp(query string) {
	if s.broken {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), cleanUpTimeout)
	defer cancel()
	_, err := s.conn.ExecContext(ctx, query)
	// An embedded database may have rolled back by itself, and to close would lose one in memory.
	s.broken = err != nil && !s.features.Embedded
}

// call makes one exchange with the server. After an outage it gives the connection up,
// even if that still answers: after a failover it may lead to a server that only reads.
func (s *Session) call(exchange func() error) error {
	err := exchange()
	if err != nil && dialects.ClassOf(err) == dialect.Outage && !s.features.Embedded {
		s.broken = true
	}
	return err
}

// Run executes a statement once, and returns the rows affected.
func (s *Session) Run(query string, args ...any) (affected int64, err error) {
	err = s.call(func() (err error) {
		affected, err = rowsAffected(s.conn.ExecContext(s.ctx, query, args...))
		return err
	})
	return affected, err
}

func rowsAffected(result driver.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Each implements [dialect.Querier].
func (s *Session) Each(query string, args, dest []any, row func()) error {
	return s.call(func() error {
		rows, err := s.conn.QueryContext(s.ctx, query, args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			if err := rows.Scan(dest...); err != nil {
				return err
			}
			if row != nil {
				row()
			}
		}
		return rows.Err()
	})
}

// Package session runs statements on a borrowed connection, and retries through outages.
package session

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/dialects"
)

// cleanUpTimeout bounds a rollback or a reset, which must also run after a cancel.
const cleanUpTimeout = 2 * time.Second

// A Pool is a database, and how to speak to it.
type Pool struct {
	DB      *sql.DB
	Dialect dialect.Dialect // nil until it is detected
	Silence time.Duration   // how long a connection may be silent; 0 for [DefaultSilence]
}

// A Session is a connection borrowed from the pool, with settings under which
// the server changes no value. It is not safe for concurrent use.
type Session struct {
	ctx      context.Context
	conn     *sql.Conn
	dialect  dialect.Dialect
	features dialect.Features
	settings dialect.Settings
	leading  []any // arguments for the driver itself
	prepared cache
	watchdog watchdog
	broken   bool // it must not go back to the pool
	marked   bool // it holds the dialect's Mark
	begun    bool // its next statement starts a transaction
}

// Open borrows a connection, whose statements end with ctx, or when it goes silent.
func (p Pool) Open(ctx context.Context) (*Session, error) {
	p.Silence = cmp.Or(p.Silence, DefaultSilence)
	for {
		bounded, cancel := context.WithTimeout(ctx, p.Silence)
		s, err := p.borrow(bounded)
		if err == nil {
			s.mark()
		}
		timedOut := bounded.Err() != nil && ctx.Err() == nil
		cancel()
		switch {
		case err == nil:
			s.ctx = ctx
			if !s.features.Embedded {
				s.ctx = s.watchdog.start(ctx, p, s.settings)
			}
			return s, nil
		case !timedOut:
			return nil, err
		case !p.isFull():
			return nil, fmt.Errorf("the database gave no connection within %v: %w", p.Silence, os.ErrDeadlineExceeded)
		}
	}
}

func (p Pool) isFull() bool {
	stats := p.DB.Stats()
	return stats.MaxOpenConnections > 0 && stats.InUse >= stats.MaxOpenConnections
}

// borrow returns a session that no watchdog looks after.
func (p Pool) borrow(ctx context.Context) (*Session, error) {
	conn, err := p.DB.Conn(ctx)
	if err != nil {
		return nil, err
	}
	s := &Session{ctx: ctx, conn: conn, dialect: p.Dialect, prepared: cache{statements: map[Key]*statement{}}}
	if p.Dialect != nil {
		s.features, s.settings = p.Dialect.Features(), p.Dialect.Settings()
	}
	err = conn.Raw(func(conn any) error {
		s.leading = dialects.LeadingArgs(conn.(driver.Conn))
		return nil
	})
	if err == nil && s.settings.Enter != "" {
		_, err = s.Run(s.settings.Enter)
	}
	if err != nil {
		s.Break()
		s.Close()
		return nil, err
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
	defer s.watchdog.stop()
	s.broken = s.broken || errors.Is(context.Cause(s.ctx), dialect.ErrSilent)
	if s.marked {
		s.cleanUp(s.watchdog.expand(s.settings.Unmark))
	}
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
	if s.broken { // a transaction may be open, which the next COMMIT would store
		return driver.ErrBadConn
	}
	s.watchdog.exchanges.Add(1)
	err := exchange()
	s.watchdog.exchanges.Add(1)
	if err != nil && errors.Is(context.Cause(s.ctx), dialect.ErrSilent) {
		err = context.Cause(s.ctx)
	}
	if err != nil && dialects.ClassOf(err) == dialect.Outage && !s.features.Embedded {
		s.broken = true
	}
	return err
}

// Run executes a statement once, and returns the rows affected.
func (s *Session) Run(query string, args ...any) (affected int64, err error) {
	return s.run(s.watchdog.tag+query, args...)
}

func (s *Session) run(query string, args ...any) (affected int64, err error) {
	err = s.call(func() (err error) {
		affected, err = rowsAffected(s.conn.ExecContext(s.ctx, query, slices.Concat(s.leading, args)...))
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
		rows, err := s.conn.QueryContext(s.ctx, s.watchdog.tag+query, slices.Concat(s.leading, args)...)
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

package jdbc

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/internal/wait"
	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/dialects"
	"github.com/sluice/sluice/jdbc/internal/session"
	"github.com/sluice/sluice/reactive"
)

// A Tx is the transaction of one try of [Transact] or [TransactFlux]. Pass it to
// [Exec], [QueryRow], [Query] or [QueryPaged]. Calls at the same time take turns.
//
// Once a statement has met a deadlock or lost the connection, every later one
// fails, and nothing is committed. MySQL itself would commit each on its own.
type Tx struct {
	tx        *sql.Tx
	cancelled <-chan struct{}
	turn      chan struct{}
	streaming atomic.Bool

	mu     sync.Mutex
	doomed error
}

// ErrTxBusy reports a statement that would wait for ever: a [Query] is reading
// on the transaction's one connection.
var ErrTxBusy = errors.New("jdbc: a Query is still reading on this transaction: use QueryPaged, or collect its rows first")

// use runs one statement, when it is its turn.
func (t *Tx) use(ctx context.Context, streams bool, statement func() error) error {
	if t.streaming.Load() {
		return ErrTxBusy
	}
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := t.doom(nil); err != nil {
		return err
	}
	t.streaming.Store(streams)
	defer t.streaming.Store(false)
	err := statement()
	if err != nil && (dialects.ClassOf(err).Transient() || errors.Is(err, context.Canceled)) {
		_ = t.doom(err)
	}
	return err
}

// doom keeps the first error that rules out a commit, and returns it.
func (t *Tx) doom(err error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.doomed == nil {
		t.doomed = err
	}
	return t.doomed
}

// ExecContext runs a statement in the transaction.
func (t *Tx) ExecContext(ctx context.Context, query string, args ...any) (result sql.Result, err error) {
	err = t.use(ctx, false, func() (err error) {
		result, err = t.tx.ExecContext(ctx, query, args...)
		return err
	})
	return result, err
}

// QueryContext is for code written against database/sql. The transaction cannot
// see these rows: close them before the next statement, and pass on their error.
func (t *Tx) QueryContext(ctx context.Context, query string, args ...any) (rows *sql.Rows, err error) {
	err = t.use(ctx, false, func() (err error) {
		rows, err = t.tx.QueryContext(ctx, query, args...) //nolint:rowserrcheck // they are the caller's
		return err
	})
	return rows, err
}

// A TxOption configures a transaction.
type TxOption func(*txConfig)

type txConfig struct {
	sql.TxOptions
	tries int
}

// Isolation sets the isolation level. The default is the database's own.
func Isolation(level sql.IsolationLevel) TxOption {
	return func(c *txConfig) { c.Isolation = level }
}

// ReadOnly tells the database that the transaction writes nothing.
func ReadOnly() TxOption { return func(c *txConfig) { c.ReadOnly = true } }

// Tries limits how often a transaction runs while it loses deadlocks or
// serialization conflicts. The default is 10, and 1 turns retries off.
func Tries(n int) TxOption {
	require(n > 0, "Tries", "n must be positive")
	return func(c *txConfig) { c.tries = n }
}

func newTxConfig(options []TxOption) txConfig {
	c := txConfig{tries: 10}
	for _, option := range options {
		option(&c)
	}
	return c
}

// run tries body in a new transaction until it commits, or may not be repeated.
func (c txConfig) run(ctx context.Context, db *sql.DB, body func(*Tx) error, emitted func() bool) error {
	waits := session.NewBackOff()
	for try := 1; ; try++ {
		err := c.try(ctx, db, body)
		switch {
		case errors.Is(err, ErrCommitUnknown):
			return err
		case err == nil || dialects.ClassOf(err) != dialect.Conflict:
			return orCancelled(ctx, err)
		case emitted():
			return fmt.Errorf("jdbc: not retried, as the transaction has already emitted items: %w", err)
		case try == c.tries:
			return fmt.Errorf("jdbc: the transaction failed on try %d of %[1]d: %w", try, err)
		}
		if err := wait.For(ctx, waits.NextBackOff()); err != nil {
			return err
		}
	}
}

func (c txConfig) try(ctx context.Context, db *sql.DB, body func(*Tx) error) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	// On a cancel, database/sql would roll back in the background. So the
	// transaction's context follows ours only while it begins.
	txCtx, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	unwatch := context.AfterFunc(ctx, end)
	begun, err := conn.BeginTx(txCtx, &c.TxOptions)
	if unwatch(); err != nil {
		return err
	}
	t := &Tx{tx: begun, cancelled: ctx.Done(), turn: make(chan struct{}, 1)}
	err = reactive.Try(func() error { return body(t) })
	if _, panicked := errors.AsType[*reactive.PanicError](err); !panicked {
		if doomed := t.doom(nil); ctx.Err() != nil {
			err = ctx.Err()
		} else if doomed != nil && (err == nil || dialects.ClassOf(doomed) == dialect.Conflict) {
			err = doomed
		}
	}
	if err != nil {
		_ = begun.Rollback() // it fails only on a lost connection, where the server rolls back
		return err
	}
	return session.CommitError(begun.Commit())
}

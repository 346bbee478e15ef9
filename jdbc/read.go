package jdbc

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/sluice/sluice/jdbc/internal/structs"
	"github.com/sluice/sluice/reactive"
)

// A Querier runs statements: a *sql.DB, *sql.Conn or *sql.Tx, or this package's [*Tx].
type Querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// orCancelled replaces whatever a driver makes of a cancel by the context's error.
func orCancelled(ctx context.Context, err error) error {
	if _, panicked := errors.AsType[*reactive.PanicError](err); err != nil && !panicked && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// drainTimeout is how long an abandoned query may go on, to save a connection
// that is not the pool's to replace. Drivers can stop a query only by hanging up.
const drainTimeout = time.Second

// A reading is one query, and how to scan it.
type reading[T any] struct {
	db         Querier
	query      string
	args       []any
	streams    bool  // it waits for its subscriber between rows
	extra      []any // targets of the last columns, which are not T's
	checkExtra func([]*sql.ColumnType) error
}

// each yields the rows until yield returns false.
func (r reading[T]) each(ctx context.Context, yield func(T) bool) error {
	if tx, ok := r.db.(*Tx); ok {
		return tx.use(ctx, r.streams, func() error { return r.eachOn(ctx, tx.tx, yield) })
	}
	return r.eachOn(ctx, r.db, yield)
}

func (r reading[T]) eachOn(ctx context.Context, db Querier, yield func(T) bool) (err error) {
	queryCtx, abandon, release := interruptible(ctx, r.db)
	defer release()
	rows, err := db.QueryContext(queryCtx, r.query, r.args...)
	if err != nil {
		return err
	}
	exhausted := false
	defer func() {
		if !exhausted {
			// Close would read all the rows that are left, and in MySQL's driver
			// no context stops that. One does stop Next.
			for abandon(); queryCtx.Err() == nil && rows.Next(); {
			}
			if err == nil {
				err = cmp.Or(queryCtx.Err(), rows.Err())
			}
		}
		_ = rows.Close()
	}()
	s, err := r.scanner(rows)
	if err != nil {
		return err
	}
	for rows.Next() {
		item, err := s.Scan(rows)
		if err != nil || !yield(item) {
			return err
		}
	}
	exhausted = true
	return rows.Err()
}

func (r reading[T]) scanner(rows *sql.Rows) (*structs.Scanner[T], error) {
	columns, err := rows.ColumnTypes()
	own := len(columns) - len(r.extra)
	if err == nil && r.checkExtra != nil {
		err = r.checkExtra(columns[own:])
	}
	if err != nil {
		return nil, err
	}
	return structs.NewScanner[T](columns[:own], r.extra)
}

// interruptible returns the context for a query. It ends when ctx does or
// abandon is called: at once on a pool, and else after drainTimeout.
func interruptible(ctx context.Context, db Querier) (_ context.Context, abandon, release func()) {
	var txEnded <-chan struct{}
	switch db := db.(type) {
	case *Tx:
		txEnded = db.cancelled
	case *sql.Tx, *sql.Conn:
	default:
		ctx, cancel := context.WithCancel(ctx)
		return ctx, cancel, cancel
	}
	if ctx.Err() != nil {
		return ctx, func() {}, func() {}
	}
	abandoned, abandon := context.WithCancel(ctx)
	queryCtx, interrupt := context.WithCancel(context.WithoutCancel(ctx))
	watched := make(chan struct{})
	unwatch := context.AfterFunc(abandoned, func() {
		defer close(watched)
		select {
		case <-time.After(drainTimeout):
		case <-txEnded:
		case <-queryCtx.Done():
		}
		interrupt()
	})
	return queryCtx, abandon, func() {
		interrupt()
		if !unwatch() {
			<-watched
		}
		abandon()
	}
}

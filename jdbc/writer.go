package jdbc

import (
	"context"
	"database/sql"
	"time"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/jdbc/internal/schema"
	"github.com/sluice/sluice/jdbc/internal/session"
	"github.com/sluice/sluice/jdbc/internal/structs"
	"github.com/sluice/sluice/jdbc/internal/value"
	"github.com/sluice/sluice/jdbc/internal/writer"
	"github.com/sluice/sluice/reactive"
)

// A Writer stores streams of T in one table. A table with a primary key is
// upserted by that key alone. Each call of Write is a run of its own.
//
// A run holds two batches for each connection: one is filled while the other is
// written, and it requests only the items that fit.
type Writer[T any] struct {
	config   writer.Config
	describe func(context.Context) (*session.Target, error)
	bind     func(*schema.Table) (fill func(*value.Row, T) error, err error)
	onBad    func(context.Context, *BadRecord[T]) error
	counters *writer.Counters
}

// Into returns a writer that stores each struct, or pointer to one, as a row.
//
// An exported field goes to the column of its name, ignoring letter case and
// underscores, or to the one in its tag: `db:"name"`. With `db:"name,omitzero"`
// a zero value leaves the column unset, and `db:"-"` leaves the field out. A nil
// pointer is NULL. A field with no column is an error.
func Into[T any](db *sql.DB, table string, options ...Option) *Writer[T] {
	require(db != nil, "Into", "db is nil")
	return newWriter(options, structs.Filler[T], func(ctx context.Context) (*session.Target, error) {
		t, err := Describe(ctx, db, table)
		if err != nil {
			return nil, err
		}
		return t.target, nil
	})
}

// IntoFunc returns a writer that calls fill to make each item's row. The calls
// of one run never overlap. An error makes the item a bad record, unless it is
// marked with [Stop]. When the table is altered, fill is called again for the items
// that are not yet stored.
func IntoFunc[T any](table *Table, fill func(*Row, T) error, options ...Option) *Writer[T] {
	require(table != nil && table.schema != nil, "IntoFunc", "table must come from Describe")
	require(fill != nil, "IntoFunc", "fill is nil")
	bind := func(described *schema.Table) (func(*value.Row, T) error, error) {
		row := &Row{table: table}
		if described != table.schema {
			row.table = newTable(table.target, described)
		}
		return func(values *value.Row, item T) error {
			row.values = values
			return fill(row, item)
		}, nil
	}
	return newWriter(options, bind, func(context.Context) (*session.Target, error) { return table.target, nil })
}

func newWriter[T any](options []Option, bind func(*schema.Table) (func(*value.Row, T) error, error), describe func(context.Context) (*session.Target, error)) *Writer[T] {
	return &Writer[T]{config: newConfig(options), describe: describe, bind: bind, counters: new(writer.Counters)}
}

// OnBadRecord returns a writer that gives each bad record to handler, and goes
// on if that returns nil. The calls of one run never overlap. An outage is never
// a bad record. Without a handler, a record goes to its source's dead letters
// if there are any, and else ends the run, with everything before it stored.
func (w *Writer[T]) OnBadRecord(handler func(context.Context, *BadRecord[T]) error) *Writer[T] {
	require(handler != nil, "OnBadRecord", "handler is nil")
	next := *w
	next.onBad = handler
	return &next
}

// A BadRecord is an item that cannot be stored, however often it is tried.
type BadRecord[T any] struct {
	Item   T
	Origin *ack.Record // nil unless it came in an envelope
	Cause  error
}

func (b *BadRecord[T]) Error() string { return b.Cause.Error() }

func (b *BadRecord[T]) Unwrap() error { return b.Cause }

// Write stores all of items, and returns when everything that the run started
// has ended. If items fails, what came before the error is stored first. If ctx
// ends, the transaction in progress is abandoned.
func (w *Writer[T]) Write(ctx context.Context, items reactive.Publisher[T]) error {
	return consume(ctx, items, w.Subscriber)
}

// WriteAcked is [Writer.Write] for envelopes. It acks each after the COMMIT of its row.
func (w *Writer[T]) WriteAcked(ctx context.Context, items reactive.Publisher[ack.Envelope[T]]) error {
	return consume(ctx, items, w.AckedSubscriber)
}

func consume[E any](ctx context.Context, items reactive.Publisher[E], start func(context.Context) (*Subscriber[E], error)) error {
	s, err := start(ctx)
	if err != nil {
		return err
	}
	if err := reactive.Try(func() error { items.Subscribe(s.Context(), s); return nil }); err != nil {
		s.OnError(err)
	}
	return s.Wait()
}

// Stats is a snapshot of a writer's work, summed over its runs.
type Stats struct {
	Rows       int64         // inserted or updated, and committed
	Deleted    int64         // deletes committed that found their row
	Unmatched  int64         // deletes committed that found none
	Ignored    int64         // fields left out of committed rows; see [Row.Ignore]
	Batches    int64         // transactions committed
	Statements int64         // sent with rows, also in transactions that failed
	Retries    int64         // transient errors
	BadRecords int64         // handled or not
	Held       int64         // rows accepted and not yet committed
	Demand     int64         // items requested and not yet received
	Busy       time.Duration // in finished transactions, summed over the connections
	LastError  error         // the transient error being retried, or nil
}

// Stats is safe to call from any goroutine.
func (w *Writer[T]) Stats() Stats {
	c := w.counters
	held, demand := c.Load()
	return Stats{
		Rows: c.Rows.Load(), Deleted: c.Deleted.Load(), Batches: c.Batches.Load(), Retries: c.Retries.Load(),
		Statements: c.Statements.Load(), BadRecords: c.BadRecords.Load(), Busy: time.Duration(c.Busy.Load()),
		Unmatched: c.Unmatched.Load(), Ignored: c.Ignored.Load(), Held: held, Demand: demand, LastError: c.LastError(),
	}
}

// IgnoredFields returns how often each field was left out, for the first 1,000 names.
func (w *Writer[T]) IgnoredFields() map[string]int64 { return w.counters.IgnoredFields() }

// newRun prepares a run, whose items may have tickets if acks is set.
func (w *Writer[T]) newRun(ctx context.Context, acks bool) (*writer.Run[T], error) {
	target, err := w.describe(ctx)
	if err != nil {
		return nil, orCancelled(ctx, err)
	}
	run, err := writer.New(ctx, writer.Job[T]{
		Config: w.config, Target: target, Bind: w.bind, Counters: w.counters, Acks: acks, BadRecord: w.badRecord,
	})
	return run, orCancelled(ctx, err)
}

func (w *Writer[T]) badRecord(e ack.Envelope[T], cause error) (handle func(context.Context) error, _ error) {
	bad := &BadRecord[T]{Item: e.Value, Origin: e.Origin(), Cause: cause}
	if w.onBad != nil {
		handle = func(ctx context.Context) error { return w.onBad(ctx, bad) }
	}
	return handle, bad
}

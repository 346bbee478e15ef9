package jdbc

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/sink"
)

// Query returns the rows of a query, read as they are requested. It completes
// only after the last row: a result that was cut short is an error.
//
// T is a struct, or a pointer to one, whose fields match columns as for [Into].
// Every column needs a field. For a query of one column, T may be its type.
//
// The query holds a connection until it ends, and servers hang up on a reader
// that stalls for long (MySQL after 60 s). For those, use [QueryPaged].
func Query[T any](db Querier, query string, args ...any) flux.Flux[T] {
	require(db != nil, "Query", "db is nil")
	read := reading[T]{db: db, query: query, args: slices.Clone(args), streams: true}
	return flux.Create(sink.Buffer(0), func(ctx context.Context, s *sink.Sink[T]) error {
		if _, ok := s.AwaitDemand(); !ok {
			return nil
		}
		return orCancelled(ctx, read.each(ctx, s.Next))
	})
}

// ErrManyRows fails a [QueryRow] that finds a second row.
var ErrManyRows = errors.New("jdbc: the query returned more than one row")

// QueryRow returns the one row of a query, scanned as by [Query]. It is empty if
// there is no row, and fails with [ErrManyRows] if there are more.
func QueryRow[T any](db Querier, query string, args ...any) flux.Mono[T] {
	require(db != nil, "QueryRow", "db is nil")
	read := reading[T]{db: db, query: query, args: slices.Clone(args)}
	return flux.CallOptional(func(ctx context.Context) (row T, found bool, err error) {
		many := false
		err = read.each(ctx, func(item T) bool {
			row, found, many = item, true, found
			return !many
		})
		if many {
			err = ErrManyRows
		}
		return row, found, orCancelled(ctx, err)
	})
}

// Exec returns a call that runs a statement, each time that it is awaited.
func Exec(db Querier, query string, args ...any) flux.Mono[sql.Result] {
	require(db != nil, "Exec", "db is nil")
	args = slices.Clone(args)
	return flux.Call(func(ctx context.Context) (sql.Result, error) {
		result, err := db.ExecContext(ctx, query, args...)
		return result, orCancelled(ctx, err)
	})
}

package jdbc

import (
	"context"
	"database/sql"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/jdbc/internal/writer"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/sink"
)

// Transact returns a call that runs the Mono of body in a transaction. It commits
// when that completes, and only then gives its value. It rolls back on an error,
// a panic or a cancel.
//
// After a deadlock or a serialization failure it calls body again, with a new
// transaction, so body should have no effect outside it. An outage is not
// retried. If the connection breaks during COMMIT, the error is [ErrCommitUnknown].
func Transact[T any](db *sql.DB, body func(*Tx) flux.Mono[T], options ...TxOption) flux.Mono[T] {
	require(db != nil, "Transact", "db is nil")
	require(body != nil, "Transact", "body is nil")
	config := newTxConfig(options)
	return flux.CallOptional(func(ctx context.Context) (value T, found bool, err error) {
		discard := reactive.DiscardOf[T](ctx)
		drop := func(reason reactive.Reason) {
			if found {
				found = false
				discard.Item(value, reason)
			}
		}
		err = config.run(ctx, db, func(tx *Tx) error {
			drop(reactive.Failed) // that of the try before
			return body(tx).Flux().ForEach(ctx, func(v T) error { value, found = v, true; return nil })
		}, func() bool { return false })
		if err != nil {
			drop(writer.ReasonOf(ctx))
		}
		return value, found, err
	})
}

// TransactFlux is [Transact] for a Flux. Its items pass as they come, before the
// commit, and it completes after the commit. To cancel it, also with Take, rolls back.
//
// An item that has passed cannot be taken back, so a deadlock is retried only
// before the first. To have every one retried, collect the items inside Transact.
func TransactFlux[T any](db *sql.DB, body func(*Tx) flux.Flux[T], options ...TxOption) flux.Flux[T] {
	require(db != nil, "TransactFlux", "db is nil")
	require(body != nil, "TransactFlux", "body is nil")
	config := newTxConfig(options)
	return flux.Create(sink.Buffer(0), func(ctx context.Context, s *sink.Sink[T]) error {
		if _, ok := s.AwaitDemand(); !ok {
			return nil
		}
		emitted := false
		return config.run(ctx, db, func(tx *Tx) error {
			for item, err := range body(tx).All(ctx) {
				if err != nil {
					return err
				}
				if emitted = true; !s.Next(item) {
					return context.Canceled
				}
			}
			return nil
		}, func() bool { return emitted })
	})
}

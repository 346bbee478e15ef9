package ack

import (
	"context"
	"errors"
)

type promiseKey struct{}

// Promise returns a context for a subscriber that acks or discards every
// envelope that reaches it, for as long as ctx lasts. When a stage such as Take
// cancels the source, the source then waits for the records that are still on
// their way, as it does at a graceful end.
func Promise(ctx context.Context) context.Context { return context.WithValue(ctx, promiseKey{}, ctx) }

// Promised reports whether the run that ctx belongs to has a [Promise] that still holds.
func Promised(ctx context.Context) bool {
	promise, ok := ctx.Value(promiseKey{}).(context.Context)
	return ok && promise.Err() == nil
}

// ErrGivenUp ends a stream whose source was cancelled, with no [Promise], and did
// not wait for a record that was still on its way.
var ErrGivenUp = errors.New("ack: the source was cancelled, as by Take, and stopped waiting for the record, which will come again; " +
	"cancel after the slow stage, or see ack.Promise")

// GiveUp says that the source, being cancelled, waits for its records no longer.
// Call it before fencing their claims.
func (l *Ledger) GiveUp() { l.gaveUp.Store(true) }

// GivenUp returns [ErrGivenUp] for a fenced record that no next owner is about to
// read, so that to drop it must not pass for success. Otherwise it returns nil.
func (t Ticket) GivenUp() error {
	if t.Fenced() && t.Claim().ledger.gaveUp.Load() {
		return t.Blame(ErrGivenUp)
	}
	return nil
}

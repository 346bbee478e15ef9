package ack

import "context"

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

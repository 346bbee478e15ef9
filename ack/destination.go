package ack

import "context"

// A Destination is where a subscriber stores its records. A source that keeps progress
// notes it there, and refuses another, which would get only the records that are left.
type Destination struct {
	Name  string // such as a table's, with its database
	Place string // where that is, for messages

	// IDs tell it from another of the same name: two that share any are the same. Each
	// may change in a failover or a move. Former ids are recognised, and not recorded.
	IDs, FormerIDs []string
}

type destinationKey struct{}

// WithDestination returns a context whose sources can ask where their records go.
// The function retries through an outage until its context ends.
func WithDestination(ctx context.Context, identify func(context.Context) (Destination, error)) context.Context {
	return context.WithValue(ctx, destinationKey{}, identify)
}

// DestinationOf returns the function that [WithDestination] gave the run of ctx, or nil.
func DestinationOf(ctx context.Context) func(context.Context) (Destination, error) {
	identify, _ := ctx.Value(destinationKey{}).(func(context.Context) (Destination, error))
	return identify
}

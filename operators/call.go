package operators

import (
	"context"
	"time"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
)

// Call emits the result of fn, which may block.
func Call[T any](fn func(context.Context) (T, error)) Source[T] {
	check.NotNil("Call", "fn", fn != nil)
	return stream.Call(func(ctx context.Context) (T, bool, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		value, err := fn(ctx)
		return value, true, err
	})
}

// CallOptional is [Call] for a function that may find nothing.
func CallOptional[T any](fn func(context.Context) (T, bool, error)) Source[T] {
	check.NotNil("CallOptional", "fn", fn != nil)
	return stream.Call(func(ctx context.Context) (T, bool, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		return fn(ctx)
	})
}

// CallWithin is [CallOptional] whose context also ends after limit. It costs one
// context less than a call that sets the limit itself.
func CallWithin[T any](limit time.Duration, fn func(context.Context) (T, bool, error)) Source[T] {
	check.NotNil("CallWithin", "fn", fn != nil)
	return stream.Call(func(ctx context.Context) (T, bool, error) {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		return fn(ctx)
	})
}

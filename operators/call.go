package operators

import (
	"context"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
)

// Call emits the result of fn, which may block.
func Call[T any](fn func(context.Context) (T, error)) Source[T] {
	check.NotNil("Call", "fn", fn != nil)
	return stream.Call(func(ctx context.Context) (T, bool, error) {
		value, err := fn(ctx)
		return value, true, err
	})
}

// CallOptional is [Call] for a function that may find nothing.
func CallOptional[T any](fn func(context.Context) (T, bool, error)) Source[T] {
	check.NotNil("CallOptional", "fn", fn != nil)
	return stream.Call(fn)
}

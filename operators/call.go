package operators

import (
	"context"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
)

// Call emits the result of fn, which runs on a goroutine of its own.
func Call[T any](fn func(context.Context) (T, error)) Source[T] {
	check.NotNil("Call", "fn", fn != nil)
	return stream.Blocking("Call", func(p *stream.Producer[T]) error {
		result, err := fn(p.Ctx)
		if err == nil {
			p.Emit(result)
		}
		return err
	})
}

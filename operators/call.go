package operators

import (
	"context"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
)

// Call emits the result of fn, which may block.
func Call[T any](fn func(context.Context) (T, error)) Source[T] {
	check.NotNil("Call", "fn", fn != nil)
	return lone(stream.Blocking("Call", func(p *stream.Producer[T]) error {
		result, err := fn(p.Ctx)
		if err == nil {
			p.Emit(result)
		}
		return err
	}))
}

// CallOptional is [Call] for a function that may find nothing.
func CallOptional[T any](fn func(context.Context) (T, bool, error)) Source[T] {
	check.NotNil("CallOptional", "fn", fn != nil)
	return lone(stream.Blocking("Call", func(p *stream.Producer[T]) error {
		result, found, err := fn(p.Ctx)
		if found && err == nil {
			p.Emit(result)
		}
		return err
	}))
}

func lone[T any](src Source[T]) Source[T] {
	src.Traits.Lone = true
	return src
}

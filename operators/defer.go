package operators

import (
	"context"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
)

// Defer calls fn for each subscription, and subscribes to its result.
func Defer[T any](name string, fn func(context.Context) Source[T]) Source[T] {
	check.NotNil(name, "fn", fn != nil)
	return stream.New(name, stream.Traits{}, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		made(func() Source[T] { return fn(run.Values()) }).Attach(run, out, down)
	})
}

// made returns fn's source, or one that fails with its panic.
func made[T any](fn func() Source[T]) (src Source[T]) {
	if err := try(func() { src = fn() }); err != nil {
		return Error[T](err)
	}
	return src
}

// try calls fn, and returns its panic as an error.
func try(fn func()) (err error) {
	defer catch(&err)
	fn()
	return nil
}

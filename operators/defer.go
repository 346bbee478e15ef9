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
		attachMade(func() Source[T] { return fn(run.Values()) }, run, out, down)
	})
}

// attachMade attaches what fn makes. Down gets its end even if fn ends the goroutine.
func attachMade[T any](fn func() Source[T], run *stream.Run, out stream.Out[T], down stream.Down) {
	returned := false
	defer func() {
		if !returned {
			Error[T](stream.ErrGoexit).Attach(run, out, down)
		}
	}()
	src := made(fn)
	returned = true
	src.Attach(run, out, down)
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

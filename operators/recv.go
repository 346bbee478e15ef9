package operators

import (
	"context"
	"io"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// FromRecv opens a stream, and calls its Recv while there is demand, until io.EOF.
func FromRecv[T any, S interface{ Recv() (T, error) }](open func(context.Context) (S, error)) Source[T] {
	check.NotNil("FromRecv", "open", open != nil)
	return stream.Blocking("FromRecv", func(p *stream.Producer[T]) error {
		opened, err := open(p.Ctx)
		if err != nil {
			return err
		}
		if closer, ok := any(opened).(io.Closer); ok {
			defer func() { reactive.ScopeOf(p.Ctx).Report(closer.Close()) }()
		}
		for p.Await() {
			item, err := opened.Recv()
			if err == io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection, not the end
				return nil
			}
			if err != nil || !p.Emit(item) {
				return err
			}
		}
		return nil
	})
}

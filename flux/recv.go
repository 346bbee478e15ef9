package flux

import (
	"context"

	"github.com/sluice/sluice/operators"
)

// FromRecv makes a Flux of anything with a Recv method, such as a gRPC stream.
// For each subscriber it calls open on a new goroutine, and then Recv once for
// each item requested. It holds nothing, so the transport's own flow control
// slows the sender. Exactly [io.EOF] completes the stream; any other error fails it.
//
// The context ends when the subscriber leaves, and must end a waiting Recv. A
// stream that is an [io.Closer] is closed after its last Recv.
func FromRecv[T any, S interface{ Recv() (T, error) }](open func(context.Context) (S, error)) Flux[T] {
	return Flux[T]{operators.FromRecv(open)}
}

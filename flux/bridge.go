package flux

import (
	"context"
	"iter"

	"github.com/sluice/sluice/operators"
)

// FromSeq2 is [FromSeq] for a sequence of items and errors, such as All returns.
// The first error ends the stream.
func FromSeq2[T any](seq iter.Seq2[T, error]) Flux[T] { return Flux[T]{operators.FromSeq2(seq)} }

// SendTo sends each item to ch, which it does not close, and returns when nothing
// of the run is left running. It requests as All does, and discards the item that
// it is sending when ctx ends.
func (f Flux[T]) SendTo[_ Lazy](ctx context.Context, ch chan<- T) error {
	return operators.SendTo(ctx, f.src, ch)
}

// ToChan starts a run, and returns a channel of its items, in which an error is
// the last element. The channel is closed when nothing of the run is left running.
// To leave early, cancel ctx. It requests as All does, holds two items, and
// discards them on cancellation.
func (f Flux[T]) ToChan[_ Lazy](ctx context.Context) <-chan Result[T] {
	return operators.ToChan(ctx, f.src,
		func(item T, err error) Result[T] { return Result[T]{Value: item, Err: err} },
		func(result Result[T]) T { return result.Value })
}

// FromRxGo makes a Flux of an RxGo v2 Observable:
//
//	flux.FromRxGo[Order](func(ctx context.Context) <-chan rxgo.Item {
//		return observable.Observe(rxgo.WithContext(ctx))
//	})
//
// It receives only while there is demand, and holds nothing. The first error, or a
// value that is no T, ends the stream. The context ends when the stream does.
func FromRxGo[T any, I operators.RxItem](observe func(context.Context) <-chan I) Flux[T] {
	return Flux[T]{operators.FromRxGo[T](observe)}
}

// ToRxGo is ToChan for RxGo v2: rxgo.FromChannel(f.ToRxGo[rxgo.Item](ctx)).
func (f Flux[T]) ToRxGo[I operators.RxItem](ctx context.Context) <-chan I {
	return operators.ToRxGo[I](ctx, f.src)
}

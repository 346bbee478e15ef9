package operators

import (
	"context"
	"fmt"
	"iter"
	"reflect"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// FromSeq2 is [FromSeq] for a sequence whose first error ends it.
func FromSeq2[T any](seq iter.Seq2[T, error]) Source[T] {
	check.NotNil("FromSeq2", "seq", seq != nil)
	return stream.Blocking("FromSeq2", func(p *stream.Producer[T]) error {
		for item, err := range seq {
			if err != nil || !p.Emit(item) {
				return err
			}
		}
		return nil
	})
}

// SendTo sends each item to ch from the caller's goroutine, and waits for the end.
func SendTo[T any](ctx context.Context, src Source[T], ch chan<- T) error {
	check.NotNil("SendTo", "ch", ch != nil)
	return sendEach(ctx, src, ch, func(item T, _ error) T { return item })
}

func sendEach[T, E any](ctx context.Context, src Source[T], ch chan<- E, wrap func(T, error) E) error {
	for item, err := range All(ctx, src) {
		if err != nil {
			return err
		}
		element := wrap(item, nil)
		select {
		case ch <- element: // far cheaper than the select below
			continue
		default:
		}
		select {
		case ch <- element:
		case <-ctx.Done():
			reactive.DiscardOf[T](ctx).Item(item, reactive.Cancelled)
			return ctx.Err()
		}
	}
	return nil
}

// ToChan starts a run, and returns a channel of what wrap makes of each item and
// of an error. The channel is closed when nothing of the run is left running.
func ToChan[T, E any](ctx context.Context, src Source[T], wrap func(T, error) E, unwrap func(E) T) <-chan E {
	ch := make(chan E, 1) // room for the error, even if the receiver has left
	reactive.ScopeOf(ctx).Go(func() {
		defer close(ch)
		err := sendEach(ctx, src, ch, wrap)
		if err == nil {
			return
		}
		var zero T
		select {
		case ch <- wrap(zero, err):
			return
		case <-ctx.Done():
		}
		select {
		case unread := <-ch:
			reactive.DiscardOf[T](ctx).Item(unwrap(unread), reactive.Cancelled)
		default:
		}
		ch <- wrap(zero, err)
	})
	return ch
}

type rxItem = struct {
	V any
	E error
}

// An RxItem is RxGo v2's Item, which Sluice need not import to accept.
type RxItem interface{ ~rxItem }

// FromRxGo emits the values of the channel that observe returns, up to its first error.
func FromRxGo[T any, I RxItem](observe func(context.Context) <-chan I) Source[T] {
	check.NotNil("FromRxGo", "observe", observe != nil)
	return stream.Blocking("FromRxGo", func(p *stream.Producer[T]) error {
		for items := observe(p.Ctx); p.Await(); {
			item, open := receive(p.Ctx, items)
			if !open || rxItem(item).E != nil {
				return rxItem(item).E
			}
			value, ok := rxItem(item).V.(T)
			if !ok && (rxItem(item).V != nil || any(value) != nil) { // nil is a value of an interface type
				return fmt.Errorf("sluice: FromRxGo: got a %T, want a %v", rxItem(item).V, reflect.TypeFor[T]())
			}
			p.Emit(value)
		}
		return nil
	})
}

// receive reports false if ch is closed, or ctx has ended.
func receive[T any](ctx context.Context, ch <-chan T) (item T, open bool) {
	select {
	case item, open = <-ch: // far cheaper than the select below
	default:
		select {
		case item, open = <-ch:
		case <-ctx.Done():
		}
	}
	return item, open
}

// ToRxGo is [ToChan] for RxGo's items.
func ToRxGo[I RxItem, T any](ctx context.Context, src Source[T]) <-chan I {
	return ToChan(ctx, src, func(item T, err error) I {
		if err != nil {
			return I{E: err}
		}
		return I{V: item}
	}, func(item I) T {
		value, _ := rxItem(item).V.(T)
		return value
	})
}

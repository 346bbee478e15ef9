package flux

import (
	"context"
	"errors"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/operators"
	"github.com/sluice/sluice/reactive"
)

// A SkipOption is what [SkipIf] returns. It fits TryMap, MapAsync and MapByKey.
type SkipOption func(error) bool

// SkipIf drops each item whose error test accepts, and lets the stream go on.
// The item is discarded as filtered, which acks an ack.Envelope. A panic, and an
// error that comes after the call's context has ended, are never skipped.
func SkipIf(test func(error) bool) SkipOption {
	check.NotNil("SkipIf", "test", test != nil)
	return test
}

func (SkipOption) calling(c operators.Calling) operators.Calling { return c }

// RetryItem calls the function of MapAsync or MapByKey again for an item that
// fails, up to n times, while the other calls go on. The item keeps its place,
// in the order and among the concurrent calls, so waits also slow the load on
// what is failing. [SkipIf] sees only the last error. A panic is not retried.
func RetryItem(n int, options ...RetryOption) AsyncOption {
	return retryItem(retrying("RetryItem", n, options))
}

type retryItem operators.Retrying

func (retryItem) calling(c operators.Calling) operators.Calling { return c }

func skipping[T, R any](fn func(T) (R, error), skip SkipOption) func(T) (R, error) {
	if fn == nil {
		return nil
	}
	return func(item T) (R, error) {
		result, err := fn(item)
		return result, skip.apply(err)
	}
}

func (skip SkipOption) apply(err error) error {
	if err != nil && !errors.Is(err, reactive.ErrSkip) && skip(err) {
		return reactive.ErrSkip
	}
	return err
}

// perItem returns fn with the options that concern a single call.
func perItem[T, R any](fn func(context.Context, T) (R, error), options []AsyncOption) func(context.Context, T) (R, error) {
	if fn == nil {
		return nil
	}
	for _, option := range options {
		if retry, ok := option.(retryItem); ok {
			fn = operators.RetryCall(fn, operators.Retrying(retry))
		}
	}
	for _, option := range options {
		if skip, ok := option.(SkipOption); ok {
			call := fn
			fn = func(ctx context.Context, item T) (R, error) {
				result, err := call(ctx, item)
				if err != nil && ctx.Err() == nil {
					err = skip.apply(err)
				}
				return result, err
			}
		}
	}
	return fn
}

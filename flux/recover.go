package flux

import (
	"fmt"
	"time"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/operators"
)

// OnErrorResume goes on with the stream that fn makes of an error. To pass some
// errors on, return [Error]. It carries unused demand over and holds nothing.
//
// Like every stage that acts on errors, it sees those of the stages before it,
// their panics included, but never a cancellation or a failure downstream.
func (f Flux[T]) OnErrorResume[_ Lazy](fn func(error) Flux[T]) Flux[T] {
	return Flux[T]{operators.OnErrorResume(f.src, unwrap(fn))}
}

// OnErrorReturn emits value in place of an error, and completes. It passes
// demand on, and holds the value until that is requested.
func (f Flux[T]) OnErrorReturn[_ Lazy](value T) Flux[T] {
	return Flux[T]{operators.OnErrorReturn(f.src, value)}
}

// OnErrorMap fails with fn's result in place of an error, or completes if that
// is nil. It passes demand on and holds nothing.
func (f Flux[T]) OnErrorMap[_ Lazy](fn func(error) error) Flux[T] {
	return Flux[T]{operators.OnErrorMap(f.src, fn)}
}

// OnErrorComplete completes in place of an error. It passes demand on and holds nothing.
func (f Flux[T]) OnErrorComplete[_ Lazy]() Flux[T] {
	return f.OnErrorMap(func(error) error { return nil })
}

// Retry subscribes again after an error, up to n times, and then fails with the
// last error. The stream starts afresh, so its items may come again; to repeat
// one call only, use [RetryItem]. It carries unused demand over and holds nothing.
//
// It waits as [Backoff] says, and at least as long as an error with a method
// RetryAfter() time.Duration asks.
func (f Flux[T]) Retry[_ Lazy](n int, options ...RetryOption) Flux[T] {
	return Flux[T]{operators.Retry(f.src, retrying("Retry", n, options))}
}

// A RetryOption configures Retry or [RetryItem]: [Backoff], [Jitter], [RetryIf],
// [OnRetry] or [ResetOnItem].
type RetryOption func(*operators.Retrying)

// Backoff waits first before the first retry, and twice as long before each
// further one, up to longest. Each wait varies by [Jitter].
func Backoff(first, longest time.Duration) RetryOption {
	check.Positive("Backoff", "first", first)
	if longest < first {
		check.Fail("Backoff", "longest", "must not be less than first")
	}
	return func(c *operators.Retrying) { c.First, c.Longest = first, longest }
}

// Jitter sets the share, from 0 to 1, by which each wait of [Backoff] varies
// either way, so that many clients do not retry in step. The default is 0.5.
func Jitter(share float64) RetryOption {
	if !(share >= 0 && share <= 1) {
		check.Fail("Jitter", "share", fmt.Sprint("must be from 0 to 1, got ", share))
	}
	return func(c *operators.Retrying) { c.Jitter = share }
}

// RetryIf retries only the errors that test accepts.
func RetryIf(test func(error) bool) RetryOption {
	check.NotNil("RetryIf", "test", test != nil)
	return func(c *operators.Retrying) { c.If = test }
}

// OnRetry calls fn before the wait for each retry, which counts from one.
func OnRetry(fn func(err error, retry int, wait time.Duration)) RetryOption {
	check.NotNil("OnRetry", "fn", fn != nil)
	return func(c *operators.Retrying) { c.OnRetry = fn }
}

// ResetOnItem counts only errors in a row: an item starts the count and the
// waits afresh. It suits a long-lived stream that reconnects.
func ResetOnItem() RetryOption { return func(c *operators.Retrying) { c.ResetOnItem = true } }

const defaultJitter = 0.5

func retrying(name string, n int, options []RetryOption) operators.Retrying {
	check.NotNegative(name, "n", n)
	config := operators.Retrying{Retries: n, Jitter: defaultJitter}
	for _, option := range options {
		check.NotNil(name, "option", option != nil)
		option(&config)
	}
	return config
}

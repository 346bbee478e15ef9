package operators

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"time"

	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// Retrying configures [Retry] and [RetryCall].
type Retrying struct {
	Retries        int
	First, Longest time.Duration // the waits, which double; zero for none
	Jitter         float64       // the share of a wait by which it varies either way
	If             func(error) bool
	OnRetry        func(err error, retry int, wait time.Duration)
	ResetOnItem    bool // an item starts the count, and the waits, afresh
}

// retryAfter is an error that says how long to stay away, as HTTP's Retry-After does.
type retryAfter interface {
	error
	RetryAfter() time.Duration
}

// admit reports whether err earns the retry with this number, which counts from
// one, and how long to wait for it.
func (r *Retrying) admit(err error, retry int) (wait time.Duration, ok bool) {
	if retry > r.Retries || r.If != nil && !r.If(err) {
		return 0, false
	}
	if r.First > 0 {
		longest := float64(r.Longest)
		middle := min(math.Ldexp(float64(r.First), min(retry-1, 64)), longest)
		low, high := middle*(1-r.Jitter), min(middle*(1+r.Jitter), longest)
		wait = r.Longest
		if drawn := low + rand.Float64()*(high-low); drawn < longest {
			wait = time.Duration(drawn)
		}
	}
	if asked, ok := errors.AsType[retryAfter](err); ok {
		wait = max(wait, asked.RetryAfter())
	}
	if r.OnRetry != nil {
		r.OnRetry(err, retry, wait)
	}
	return wait, true
}

// Retry subscribes to src again when it fails.
func Retry[T any](src Source[T], config Retrying) Source[T] {
	traits := stream.Traits{Mode: min(src.Traits.Mode, stream.Pulled), Latest: src.Traits.Latest}
	return stream.New("Retry", traits, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		retry, waiting := 0, false
		follow(run, out, down, src, func(end error, emitted bool) (Source[T], bool) {
			if end == nil {
				waited := waiting
				waiting = false
				return src, waited
			}
			if retry++; emitted && config.ResetOnItem {
				retry = 1
			}
			wait, ok := config.admit(end, retry)
			if waiting = wait > 0; waiting {
				return silence[T]("Backoff", wait), true
			}
			return src, ok
		})
	})
}

// RetryCall returns fn such that it is called again when it fails.
func RetryCall[T, R any](fn func(context.Context, T) (R, error), config Retrying) func(context.Context, T) (R, error) {
	return func(ctx context.Context, item T) (R, error) {
		for retry := 1; ; retry++ {
			result, err := fn(ctx, item)
			if err == nil || ctx.Err() != nil || errors.Is(err, reactive.ErrSkip) {
				return result, err
			}
			wait, ok := config.admit(err, retry)
			if !ok {
				return result, err
			}
			select {
			case <-time.After(wait):
			case <-ctx.Done():
				return result, ctx.Err()
			}
		}
	}
}

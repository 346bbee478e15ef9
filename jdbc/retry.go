package jdbc

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/sluice/sluice/internal/wait"
)

// A retrier repeats work through transient errors.
type retrier struct {
	limit  time.Duration // 0 for none
	notify func(error, time.Duration)
}

func newBackOff() backoff.BackOff {
	return &backoff.ExponentialBackOff{
		InitialInterval: 10 * time.Millisecond, MaxInterval: 2 * time.Second, Multiplier: 2, RandomizationFactor: 0.5,
	}
}

func (r retrier) do(ctx context.Context, work func() error) error {
	var waits backoff.BackOff
	var since time.Time
	for {
		err := work()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case !classify(err).transient():
			return err
		case waits == nil:
			waits, since = newBackOff(), time.Now()
		case r.limit > 0 && time.Since(since) >= r.limit:
			return Stop(fmt.Errorf("still failing after %v: %w", r.limit, err))
		}
		pause := waits.NextBackOff()
		r.notify(err, pause)
		if err := wait.For(ctx, pause); err != nil {
			return err
		}
	}
}

func logRetry(err error, pause time.Duration) {
	slog.Warn("jdbc: the database failed; retrying", "error", err, "wait", pause.Round(time.Millisecond))
}

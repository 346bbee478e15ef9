package session

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/sluice/sluice/internal/wait"
	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/dialects"
)

// A Retrier repeats work through transient errors.
type Retrier struct {
	Limit  time.Duration // 0 for none
	Notify func(error, time.Duration)
}

// NewBackOff returns the waits between tries.
func NewBackOff() backoff.BackOff {
	return &backoff.ExponentialBackOff{
		InitialInterval: 10 * time.Millisecond, MaxInterval: 2 * time.Second, Multiplier: 2, RandomizationFactor: 0.5,
	}
}

// Do calls work until it succeeds, fails for good, or has had its time.
func (r Retrier) Do(ctx context.Context, work func() error) error {
	var waits backoff.BackOff
	var since time.Time
	for {
		err := work()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case !dialects.ClassOf(err).Transient():
			return err
		case waits == nil:
			waits, since = NewBackOff(), time.Now()
		case r.Limit > 0 && time.Since(since) >= r.Limit:
			return dialect.Stop(fmt.Errorf("still failing after %v: %w", r.Limit, dialects.Classify(err).Explain(err)))
		}
		err = dialects.Classify(err).Explain(err)
		pause := waits.NextBackOff()
		r.Notify(err, pause)
		if err := wait.For(ctx, pause); err != nil {
			return err
		}
	}
}

// LogRetry returns a function that tells log of each retry.
func LogRetry(log *slog.Logger) func(error, time.Duration) {
	return func(err error, pause time.Duration) {
		log.Warn("jdbc: the database failed; trying again", "error", err, "in", pause.Round(time.Millisecond))
	}
}

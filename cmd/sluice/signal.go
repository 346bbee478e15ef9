package main

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/sluice/sluice/cmd/sluice/internal/copier"
)

// stopOnSignals has the job finish at the first signal. It calls abandon at the second,
// or once the database has been failing for as long as patience, so that a stop cannot hang.
func stopOnSignals(ctx context.Context, signals <-chan os.Signal, log *slog.Logger, job *copier.Job, patience time.Duration, abandon func()) {
	select {
	case <-signals:
	case <-ctx.Done():
		return
	}
	log.Info("finishing what is in flight; signal again to abandon it")
	job.Stop()
	defer abandon()
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for healthy, stored := time.Now(), int64(0); time.Since(healthy) <= patience; {
		select {
		case <-signals:
			return
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if now := job.Stats(); now.Sink.LastError == nil || now.Stored() != stored {
			healthy, stored = time.Now(), now.Stored()
		}
	}
	log.Warn("the database is still failing, so what is in flight cannot be stored")
}

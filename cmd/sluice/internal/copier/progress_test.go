package copier

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/cmd/sluice/internal/console"
	"github.com/sluice/sluice/jdbc"
	"github.com/sluice/sluice/kafka"
)

func TestProgressLogsWorkAndStallsButNotIdleness(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		working := Stats{kafka.Stats{Lag: 7}, jdbc.Stats{Rows: 400, Deleted: 100}}
		idle := Stats{Sink: working.Sink}
		script := []Stats{working, working, idle}
		ctx, cancel := context.WithTimeout(t.Context(), 3*logEvery+time.Second)
		defer cancel()
		var out strings.Builder
		ShowProgress(ctx, console.New(&out), func() (next Stats) {
			next, script = script[0], script[1:]
			return next
		})
		lines := strings.Split(strings.TrimSpace(out.String()), "\n")
		if len(lines) != 2 || !strings.Contains(lines[0], "stored=500 per_second=50 lag=7") ||
			!strings.Contains(lines[1], "stored=500 per_second=0 lag=7") {
			t.Errorf("logged:\n%s", out.String())
		}
	})
}

func TestStatusLineSaysWhatTheCopyWaitsFor(t *testing.T) {
	reading := kafka.Stats{Partitions: 1, Lag: 1234, InFlight: 5, DeadLetters: 2}
	for want, stats := range map[string]Stats{
		"1,000 stored · 0/s · lag 1,234 · 2 dead-lettered · 5 in flight": {reading, jdbc.Stats{Rows: 1000, Demand: 1}},

		"waiting for partitions":   {},
		"waiting for the database": {reading, jdbc.Stats{Held: 2000}},
		"retrying the database":    {reading, jdbc.Stats{LastError: errors.New("gone")}},
		"retrying Kafka":           {Source: kafka.Stats{LastError: errors.New("gone")}},
	} {
		if got := statusLine(stats, 0); !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want it to end in %q", got, want)
		}
	}
}

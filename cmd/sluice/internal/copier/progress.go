package copier

import (
	"context"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/sluice/sluice/cmd/sluice/internal/console"
)

const (
	redrawEvery = 500 * time.Millisecond
	logEvery    = 10 * time.Second
)

// ShowProgress reports stats until ctx ends: on a terminal's status line, and
// elsewhere in log lines, which an idle copy leaves out.
func ShowProgress(ctx context.Context, out *console.Console, stats func() Stats) {
	every, log := logEvery, out.Logger()
	if out.IsTerminal() {
		every = redrawEvery
	}
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	defer out.Status("")
	var meter Meter
	meter.Rate(0)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		now := stats()
		rate := meter.Rate(now.Stored())
		if out.IsTerminal() {
			out.Status(statusLine(now, rate))
		} else if rate > 0 || now.Source.Lag > 0 {
			log.Info("progress", "stored", now.Stored(), "per_second", rate, "lag", now.Source.Lag,
				"in_flight", now.Source.InFlight, "dead_letters", now.Source.DeadLetters)
		}
	}
}

func statusLine(s Stats, rate int64) string {
	parts := []string{
		humanize.Comma(s.Stored()) + " stored",
		humanize.Comma(rate) + "/s",
		"lag " + humanize.Comma(s.Source.Lag),
	}
	if letters := s.Source.DeadLetters; letters > 0 {
		parts = append(parts, humanize.Comma(letters)+" dead-lettered")
	}
	switch {
	case s.Source.LastError != nil:
		parts = append(parts, "retrying Kafka")
	case s.Sink.LastError != nil:
		parts = append(parts, "retrying the database")
	case s.Source.Partitions == 0:
		parts = append(parts, "waiting for partitions")
	case rate == 0 && s.Sink.Held > 0 && s.Sink.Demand == 0:
		parts = append(parts, "waiting for the database")
	default:
		parts = append(parts, humanize.Comma(int64(s.Source.InFlight))+" in flight")
	}
	return strings.Join(parts, " · ")
}

// A Meter turns a growing total into a rate.
type Meter struct {
	total int64
	at    time.Time
}

// Rate returns the growth per second since the last call, and 0 on the first.
func (m *Meter) Rate(total int64) int64 {
	last := *m
	m.total, m.at = total, time.Now()
	elapsed := m.at.Sub(last.at)
	if last.at.IsZero() || elapsed <= 0 {
		return 0
	}
	return int64(math.Ceil(float64(total-last.total) / elapsed.Seconds()))
}

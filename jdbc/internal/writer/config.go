// Package writer stores a stream in a table.
//
// A [Run] is one subscription. Upstream's goroutine converts each item to a row
// (intake.go) and routes it to a connection's writer (router.go). That writer
// collects rows into batches (conn_writer.go), and gets each batch into the table
// (transfer.go). The window decides how many items to request (window.go).
package writer

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/plan"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

// Config is the options of a writer.
type Config struct {
	plan.Options
	BatchBytes  int
	BatchWait   time.Duration
	Writers     int
	ByPartition bool
	Round       bool
	ExactlyOnce bool
	OffsetTable string
	Database    string
	RetryFor    time.Duration
	Silence     time.Duration
	Log         *slog.Logger // nil for the default
	OnRetry     func(error, time.Duration)
}

// fit tightens the configuration to what the table needs.
func (c *Config) fit(d dialect.Dialect, t *schema.Table) {
	c.BatchBytes = min(c.BatchBytes, t.MaxPacket/2)
	if d.Features().Embedded || c.dependent(t) && !c.ByPartition || c.ByPartition && !t.Transactional {
		c.Writers = 1
	}
}

// dependent reports whether a row may refer to one with another key, or take over its
// unique value. To route rows by key could then refuse one that is good in its place.
func (c *Config) dependent(t *schema.Table) bool {
	return t.Recursive || t.OpaqueKey() || len(t.Key) > 0 && t.KeysCanClash() && !c.InsertOnly
}

// optionsFor keeps the stream's order wherever to group rows could change what is stored.
func (c *Config) optionsFor(t *schema.Table) plan.Options {
	options := c.Options
	options.Ordered = c.Ordered || t.Recursive || t.Triggered || t.View || !t.Transactional || t.OpaqueKey()
	return options
}

// Logger returns where to log.
func (c *Config) Logger() *slog.Logger { return cmp.Or(c.Log, slog.Default()) }

// heldBatches returns how many batches of rows a run may hold. A source delivers
// one partition at a time, so writers that own partitions need more to stay busy.
func (c *Config) heldBatches() int {
	if c.ByPartition && c.Writers > 1 {
		return 4 * c.Writers
	}
	return 2 * c.Writers
}

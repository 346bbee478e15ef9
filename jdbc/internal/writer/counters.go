package writer

import (
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/jdbc/internal/plan"
)

// Counters sum up the work of a writer's runs.
type Counters struct {
	Rows, Deleted, Unmatched, Ignored, Batches, Statements, Retries, BadRecords, Busy atomic.Int64

	lastError atomic.Pointer[error]
	windows   sync.Map // each running *window, as a key

	mu      sync.Mutex
	ignored map[string]int64 // by name
}

// LastError returns the transient error that is being retried, or nil.
func (c *Counters) LastError() error {
	if err := c.lastError.Load(); err != nil {
		return *err
	}
	return nil
}

// Load returns the rows that the runs hold, and the items that they have requested.
func (c *Counters) Load() (held, demand int64) {
	for running := range c.windows.Range {
		rows, requested := running.(*window).snapshot()
		held, demand = held+int64(rows), demand+int64(requested)
	}
	return held, demand
}

// stored counts a transaction, in which the deletes found so many rows.
func (c *Counters) stored(rows []plan.Row, found int64) {
	var deletes int64
	for _, row := range rows {
		if row.Statement.Deletes() {
			deletes++
		}
	}
	found = min(found, deletes)
	c.Rows.Add(int64(len(rows)) - deletes)
	c.Deleted.Add(found)
	c.Unmatched.Add(deletes - found)
	c.Batches.Add(1)
	c.lastError.Store(nil)
}

// MaxIgnoredNames bounds what is remembered, since records choose their fields' names.
const MaxIgnoredNames = 1000

// ignore counts the fields that stored rows left out, and logs each name once.
func (c *Counters) ignore(notes []*note, log *slog.Logger, table string) {
	for len(notes) > 0 {
		first, n := notes[0], 1
		for n < len(notes) && notes[n] == first {
			n++
		}
		if notes = notes[n:]; first == nil {
			continue
		}
		for _, name := range first.ignored {
			if c.countIgnored(name, int64(n)) {
				log.Warn("jdbc: leaving out a field that has no column", "table", table, "field", name)
			}
		}
	}
}

func (c *Counters) countIgnored(name string, n int64) (isNew bool) {
	c.Ignored.Add(n)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ignored == nil {
		c.ignored = map[string]int64{}
	}
	_, known := c.ignored[name]
	if !known && len(c.ignored) == MaxIgnoredNames {
		return false
	}
	c.ignored[name] += n
	return !known
}

// IgnoredFields returns how often each name was left out.
func (c *Counters) IgnoredFields() map[string]int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.ignored)
}

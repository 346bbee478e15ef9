package writer

import (
	"sync"
	"sync/atomic"
)

// Counters sum up the work of a writer's runs.
type Counters struct {
	Rows, Deleted, Batches, Statements, Retries, BadRecords, Busy atomic.Int64

	lastError atomic.Pointer[error]
	windows   sync.Map // each running *window, as a key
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

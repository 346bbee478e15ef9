package demo

import (
	"math"
	"sync/atomic"
	"time"
)

const (
	unlimited    = math.MaxFloat64
	rowsPerCheck = 100
)

// A brake slows SQLite from inside, through a trigger, so that the copy meets a
// slow INSERT as it would on any busy server. The zero value is released.
type brake struct {
	rowsPerSecond atomic.Pointer[float64]
}

// hold is the trigger's hook, for every rowsPerCheck rows.
func (b *brake) hold(int64) error {
	for began := time.Now(); !b.allows(time.Since(began)); {
		time.Sleep(time.Millisecond)
	}
	return nil
}

func (b *brake) limit(rowsPerSecond float64) { b.rowsPerSecond.Store(&rowsPerSecond) }

func (b *brake) allows(waited time.Duration) bool {
	limit := b.rowsPerSecond.Load()
	return limit == nil || *limit >= unlimited || *limit*waited.Seconds() >= rowsPerCheck
}

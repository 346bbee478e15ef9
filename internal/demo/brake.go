package demo

import (
	"crypto/rand"
	"database/sql/driver"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"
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

// register returns the statement that fits the brake to the table, for
// connections that are opened from now on.
func (b *brake) register() (createTrigger string, err error) {
	name := "brake_" + rand.Text() // the driver has one list of functions for the whole process
	err = sqlite.RegisterScalarFunction(name, 0, func(*sqlite.FunctionContext, []driver.Value) (driver.Value, error) {
		for began := time.Now(); !b.allows(time.Since(began)); {
			time.Sleep(time.Millisecond)
		}
		return nil, nil
	})
	return fmt.Sprintf("CREATE TRIGGER brake AFTER INSERT ON orders WHEN NEW.rowid %% %d = 0 BEGIN SELECT %s(); END",
		rowsPerCheck, name), err
}

func (b *brake) limit(rowsPerSecond float64) { b.rowsPerSecond.Store(&rowsPerSecond) }

func (b *brake) allows(waited time.Duration) bool {
	limit := b.rowsPerSecond.Load()
	return limit == nil || *limit >= unlimited || *limit*waited.Seconds() >= rowsPerCheck
}

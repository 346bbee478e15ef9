package jdbc

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/sluice/sluice/jdbc/internal/session"
	"github.com/sluice/sluice/jdbc/internal/writer"
)

// An Option configures a [Writer]. A bad argument panics.
type Option func(*writer.Config)

func newConfig(options []Option) writer.Config {
	c := writer.Config{BatchRows: 1000, BatchBytes: 2 << 20, BatchWait: 10 * time.Millisecond, Writers: 1, Silence: session.DefaultSilence}
	for _, option := range options {
		option(&c)
	}
	require(!c.Ordered || c.Writers == 1, "Ordered", "needs a single writer")
	return c
}

func require(ok bool, function, problem string) {
	if !ok {
		panic(fmt.Sprintf("jdbc.%s: %s", function, problem))
	}
}

// BatchRows limits the rows of a transaction. The default is 1,000.
func BatchRows(n int) Option {
	require(n > 0, "BatchRows", "n must be positive")
	return func(c *writer.Config) { c.BatchRows = min(n, 1<<24) }
}

// BatchBytes limits the bytes of a transaction. A larger row goes alone. The default is 2 MiB.
func BatchBytes(n int) Option {
	require(n > 0, "BatchBytes", "n must be positive")
	return func(c *writer.Config) { c.BatchBytes = n }
}

// BatchWait limits how long a batch waits to fill, from its first row. It goes
// on filling while the one before it is written. The default is 10 ms.
func BatchWait(d time.Duration) Option {
	require(d >= 0, "BatchWait", "d must not be negative")
	return func(c *writer.Config) { c.BatchWait = d }
}

// Writers writes on n connections at once. Rows with the same primary key keep
// their order; with [ByPartition], rows of the same partition do. The default
// is 1. That is also all that SQLite gets and, without ByPartition, a table whose
// rows depend on each other through a second unique key or a foreign key, or
// whose keys only the server can compare.
func Writers(n int) Option {
	require(n > 0 && n <= 1024, "Writers", "n must be from 1 to 1024")
	return func(c *writer.Config) { c.Writers = n }
}

// ByPartition makes [Writers] share out the source's partitions in place of the
// keys, and only once a backlog has built up. [ExactlyOnce] implies it.
func ByPartition() Option { return func(c *writer.Config) { c.ByPartition = true } }

// Ordered writes the rows strictly in the stream's order, for generated keys that
// must follow it. Without it, a transaction groups the rows that set the same
// columns and keeps the order of each primary key, unless the table may have a trigger.
func Ordered() Option { return func(c *writer.Config) { c.Ordered = true } }

// InsertOnly makes a primary key that exists a bad record, not an update.
func InsertOnly() Option { return func(c *writer.Config) { c.InsertOnly = true } }

// MergeKeys lets MySQL's collation decide which text keys are the same, so that
// "A" updates the row "a". By default that is a bad record.
func MergeKeys() Option { return func(c *writer.Config) { c.MergeKeys = true } }

// RoundNumbers rounds a number that its column cannot hold exactly, halves away
// from zero. By default that is a bad record. One out of range always is.
func RoundNumbers() Option { return func(c *writer.Config) { c.Round = true } }

// RetryFor gives up on a batch once transient errors have gone on for d. By
// default the writer waits for as long as an outage lasts.
func RetryFor(d time.Duration) Option {
	require(d > 0, "RetryFor", "d must be positive")
	return func(c *writer.Config) { c.RetryFor = d }
}

// SilenceTimeout gives a connection up, and goes on over a new one, when it has not
// answered for d and the server shows no sign of its statement. A statement that is
// slow, or waits for a lock, may take any time. The default is 30 s.
func SilenceTimeout(d time.Duration) Option {
	require(d >= time.Millisecond, "SilenceTimeout", "d must be at least a millisecond")
	return func(c *writer.Config) { c.Silence = d }
}

// OnRetry calls fn, from any goroutine, with each transient error and the wait
// before the next try. By default they are logged.
func OnRetry(fn func(err error, wait time.Duration)) Option {
	require(fn != nil, "OnRetry", "fn is nil")
	return func(c *writer.Config) { c.OnRetry = fn }
}

// Logger is told of retries, changes of the table and ignored fields. The default is slog's.
func Logger(log *slog.Logger) Option {
	require(log != nil, "Logger", "log is nil")
	return func(c *writer.Config) { c.Log = log }
}

// ExactlyOnce stores each record's offset in the transaction of its row, and
// makes the source start from there. It needs records from a source such as
// package kafka's, and creates the offset table if that is missing.
func ExactlyOnce() Option {
	return func(c *writer.Config) { c.ExactlyOnce, c.ByPartition = true, true }
}

// OffsetTable names the table of [ExactlyOnce]. The default is sluice_offsets,
// in the schema of the table that is written.
func OffsetTable(name string) Option {
	require(name != "", "OffsetTable", "name is empty")
	return func(c *writer.Config) { c.OffsetTable = name }
}

// DatabaseName names the database in the progress that a source keeps. A source refuses
// to go on into a table on another server, and a pool that is not from [Open] has no
// address to show that a MySQL or MariaDB server is the same after a failover.
func DatabaseName(name string) Option {
	require(name != "", "DatabaseName", "name is empty")
	return func(c *writer.Config) { c.Database = name }
}

// Package copier copies JSON records from Kafka into an SQL table. It is the
// logic of "sluice copy", and uses nothing but Sluice's public API.
package copier

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/sluice/sluice/jdbc"
	"github.com/sluice/sluice/kafka"
)

// DefaultMaxRecordBytes is sixteen times what a broker takes by default.
const DefaultMaxRecordBytes = 16 << 20

// A Route says where a copy reads and where it writes.
type Route struct {
	Cluster kafka.Cluster
	Topics  []string
	Group   string
	DSN     string
	Table   string
}

// Config is all that a copy needs to know.
type Config struct {
	Route
	Consumer []kafka.Option
	Writer   []jdbc.Option

	// IgnoreUnknownFields leaves out fields with no column, which else stop the copy.
	IgnoreUnknownFields bool
	// KeyFromRecord takes each record's key for its row's, also where the table could generate one.
	KeyFromRecord bool
	// MaxRecordBytes limits a record's key and value together.
	MaxRecordBytes int
}

// A Job is one copy.
type Job struct {
	config   Config
	db       *sql.DB
	consumer *kafka.Consumer
	writer   *jdbc.Writer[*kafka.Record]
}

// Open checks the configuration and reads the table's description. Close the job when done.
func Open(ctx context.Context, config Config) (*Job, error) {
	consumer, err := kafka.NewConsumer(config.Cluster, config.Group, config.Topics, config.Consumer...)
	if err != nil {
		return nil, err
	}
	db, err := jdbc.OpenExisting(ctx, config.DSN)
	if err != nil {
		return nil, err
	}
	table, err := jdbc.Describe(ctx, db, config.Table)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	if config.KeyFromRecord && len(table.Key) == 0 {
		return nil, errors.Join(fmt.Errorf("--key-from-record needs a primary key, and table %s has none", table.Name), db.Close())
	}
	writer := jdbc.IntoFunc(table, newDecoder(config, consumer).decode, config.Writer...)
	return &Job{config: config, db: db, consumer: consumer, writer: writer}, nil
}

// Run copies until the consumer ends, [Job.Stop] has taken effect, or something
// fails. If ctx ends, it abandons what is in flight, to be read again next time.
func (j *Job) Run(ctx context.Context) error {
	return j.writer.WriteAcked(ctx, j.consumer.Records())
}

// Stop makes Run store what is in flight, commit, leave the group and return.
func (j *Job) Stop() { j.consumer.Stop() }

// Rewind makes a stopped group's next copy begin at the consumer's start position.
func (j *Job) Rewind(ctx context.Context) error { return j.consumer.Rewind(ctx) }

// Release lets a stopped group's next copy go on from where it is, into any table.
func (j *Job) Release(ctx context.Context) error { return j.consumer.Release(ctx) }

// IgnoredFields returns how often each field without a column was left out.
func (j *Job) IgnoredFields() map[string]int64 { return j.writer.IgnoredFields() }

// Route returns where the job reads and writes.
func (j *Job) Route() Route { return j.config.Route }

// Close closes the connections to the database.
func (j *Job) Close() error { return j.db.Close() }

// Stats is a snapshot of both ends of a job.
type Stats struct {
	Source kafka.Stats
	Sink   jdbc.Stats
}

// Stats is safe to call while the job runs.
func (j *Job) Stats() Stats { return Stats{j.consumer.Stats(), j.writer.Stats()} }

// Stored counts the records whose insert, update or delete is committed.
func (s Stats) Stored() int64 { return s.Sink.Rows + s.Sink.Deleted + s.Sink.Unmatched }

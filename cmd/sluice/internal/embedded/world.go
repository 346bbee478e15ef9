// Package embedded starts a Kafka broker and SQLite inside the process, for the
// demo and the lessons.
package embedded

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/jdbc"
	"github.com/sluice/sluice/kafka"
)

// Topic is the broker's one topic.
const Topic = "orders"

// A World is a broker on loopback, and a scratch directory for databases.
type World struct {
	Dir    string
	Broker *kfake.Cluster
	// Producer writes to Topic, a partition at a time, with no compression.
	Producer *kgo.Client

	mu      sync.Mutex
	closers []func() error
}

// Start returns a world whose topic has so many partitions. Its directory's name
// starts with prefix.
func Start(prefix string, partitions int32) (*World, error) {
	dir, err := os.MkdirTemp("", prefix)
	if err != nil {
		return nil, err
	}
	w := &World{Dir: dir}
	// The broker keeps its log on disk, where it does not count as a consumer's heap.
	w.Broker, err = kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(partitions, Topic), kfake.DataDir(filepath.Join(dir, "kafka")))
	if err == nil {
		w.Producer, err = kgo.NewClient(kgo.SeedBrokers(w.Broker.ListenAddrs()...), kgo.DefaultProduceTopic(Topic),
			kgo.RecordPartitioner(kgo.RoundRobinPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()))
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// Cluster says how to reach the broker.
func (w *World) Cluster() kafka.Cluster { return kafka.Cluster{Brokers: w.Broker.ListenAddrs()} }

// DSN returns the address of a database. The file is thrown away, so the disk's
// speed need not set the pace.
func (w *World) DSN(database string) string {
	return "sqlite:" + filepath.Join(w.Dir, database+".db") + "?_pragma=journal_mode(WAL)&_pragma=synchronous(OFF)"
}

// Open connects to a database, until Close.
func (w *World) Open(ctx context.Context, database string) (*sql.DB, error) {
	db, err := jdbc.Open(ctx, w.DSN(database))
	if err == nil {
		w.OnClose(db.Close)
	}
	return db, err
}

// OnClose has Close call fn before it removes the directory.
func (w *World) OnClose(fn func() error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closers = append(w.closers, fn)
}

// Close stops the broker and removes all files.
func (w *World) Close() (err error) {
	for _, closer := range w.closers {
		err = errors.Join(err, closer())
	}
	if w.Producer != nil {
		w.Producer.Close()
	}
	if w.Broker != nil {
		w.Broker.Close()
	}
	return errors.Join(err, os.RemoveAll(w.Dir))
}

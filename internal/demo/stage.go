package demo

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/internal/copier"
	"github.com/sluice/sluice/jdbc"
	"github.com/sluice/sluice/kafka"
)

const (
	topic       = "orders"
	partitions  = 4
	createTable = "CREATE TABLE orders (id INTEGER NOT NULL, customer TEXT, cents INTEGER, note TEXT)" // no key, so a repeat would show
	producerGap = 10 * time.Millisecond
)

// A stage is the world around the copy: the broker, the producer and the database.
type stage struct {
	dir      string
	broker   *kfake.Cluster
	db       *sql.DB
	brake    brake
	produced atomic.Int64
}

func newStage(ctx context.Context) (*stage, error) {
	dir, err := os.MkdirTemp("", "sluice-demo-")
	if err != nil {
		return nil, err
	}
	s := &stage{dir: dir}
	// The broker keeps its log on disk, where it does not count as the copy's heap.
	s.broker, err = kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(partitions, topic), kfake.DataDir(filepath.Join(dir, "kafka")))
	var createTrigger string
	if err == nil {
		createTrigger, err = s.brake.register()
	}
	if err == nil {
		s.db, err = jdbc.Open(ctx, s.route().DSN)
	}
	if err == nil {
		_, err = s.db.ExecContext(ctx, createTable+";"+createTrigger)
	}
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *stage) route() copier.Route {
	return copier.Route{
		Cluster: kafka.Cluster{Brokers: s.broker.ListenAddrs()},
		Topics:  []string{topic},
		Group:   "demo",
		// The file is thrown away, so the disk's speed need not set the pace.
		DSN:   "sqlite:" + filepath.Join(s.dir, "shop.db") + "?_pragma=journal_mode(WAL)&_pragma=synchronous(OFF)",
		Table: "orders",
	}
}

func (s *stage) close() (err error) {
	if s.db != nil {
		err = s.db.Close()
	}
	if s.broker != nil {
		s.broker.Close()
	}
	return errors.Join(err, os.RemoveAll(s.dir))
}

type order struct {
	id, cents      int64
	customer, note string
}

func newOrder(id int64) order {
	return order{id, id * 37 % 10_000, fmt.Sprint("customer-", id%997), strings.Repeat(fmt.Sprintf("parcel %08d, ", id), 20)}
}

// produce writes the orders 0, 1, 2 and so on until ctx ends, whatever the copy does.
func (s *stage) produce(ctx context.Context, rate int) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(s.broker.ListenAddrs()...), kgo.DefaultProduceTopic(topic),
		kgo.RecordPartitioner(kgo.RoundRobinPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()))
	if err != nil {
		return err
	}
	defer client.Close()
	ticker := time.NewTicker(producerGap) // a slow machine misses ticks, and gets fewer records
	defer ticker.Stop()
	records := make([]*kgo.Record, max(1, rate/int(time.Second/producerGap)))
	for ; ctx.Err() == nil; <-ticker.C {
		for i := range records {
			o := newOrder(s.produced.Load() + int64(i))
			records[i] = kgo.SliceRecord(fmt.Appendf(nil, `{"id":%d,"customer":"%s","cents":%d,"note":"%s"}`, o.id, o.customer, o.cents, o.note))
		}
		// A cancel would leave it open which of them were written.
		if err := client.ProduceSync(context.WithoutCancel(ctx), records...).FirstErr(); err != nil {
			return fmt.Errorf("producing: %w", err)
		}
		s.produced.Add(int64(len(records)))
	}
	return nil
}

// checkRows compares the table with what was produced, field by field.
func (s *stage) checkRows(ctx context.Context) error {
	rows, err := s.db.QueryContext(ctx, "SELECT id, customer, cents, note FROM orders")
	if err != nil {
		return err
	}
	defer rows.Close()
	missing := s.produced.Load()
	seen := make([]bool, missing)
	for ; rows.Next(); missing-- {
		var got order
		switch err := rows.Scan(&got.id, &got.customer, &got.cents, &got.note); {
		case err != nil:
			return err
		case got.id < 0 || got.id >= int64(len(seen)) || got != newOrder(got.id):
			return fmt.Errorf("row %d differs from every record", got.id)
		case seen[got.id]:
			return fmt.Errorf("record %d is stored twice", got.id)
		}
		seen[got.id] = true
	}
	if err := rows.Err(); err != nil || missing == 0 {
		return err
	}
	return fmt.Errorf("%d records are missing", missing)
}

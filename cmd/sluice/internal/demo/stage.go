package demo

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/cmd/sluice/internal/copier"
	"github.com/sluice/sluice/cmd/sluice/internal/embedded"
)

const (
	database    = "shop"
	partitions  = 4
	createTable = "CREATE TABLE orders (id INTEGER NOT NULL, customer TEXT, cents INTEGER, note TEXT)" // no key, so a repeat would show
	producerGap = 10 * time.Millisecond
)

// A stage is the world around the copy: the broker, the producer and the database.
type stage struct {
	*embedded.World
	db       *sql.DB
	brake    brake
	produced atomic.Int64
}

func newStage(ctx context.Context) (*stage, error) {
	world, err := embedded.Start("sluice-demo-", partitions)
	if err != nil {
		return nil, err
	}
	s := &stage{World: world}
	if s.db, err = world.Open(ctx, database); err == nil {
		_, err = s.db.ExecContext(ctx, createTable+";"+world.Trigger(rowsPerCheck, s.brake.hold))
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *stage) route() copier.Route {
	return copier.Route{Cluster: s.Cluster(), Topics: []string{embedded.Topic}, Group: "demo", DSN: s.DSN(database), Table: "orders"}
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
	ticker := time.NewTicker(producerGap) // a slow machine misses ticks, and gets fewer records
	defer ticker.Stop()
	records := make([]*kgo.Record, max(1, rate/int(time.Second/producerGap)))
	for ; ctx.Err() == nil; <-ticker.C {
		for i := range records {
			o := newOrder(s.produced.Load() + int64(i))
			records[i] = kgo.SliceRecord(fmt.Appendf(nil, `{"id":%d,"customer":"%s","cents":%d,"note":"%s"}`, o.id, o.customer, o.cents, o.note))
		}
		// A cancel would leave it open which of them were written.
		if err := s.Producer.ProduceSync(context.WithoutCancel(ctx), records...).FirstErr(); err != nil {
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

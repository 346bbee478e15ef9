package lessons

import (
	"context"
	"time"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/cmd/sluice/internal/learn/shop"
	"github.com/sluice/sluice/jdbc"
	"github.com/sluice/sluice/kafka"
	"github.com/sluice/sluice/sink"
)

type step struct{ onDemand, ackLast, exactlyOnce bool }

var steps = []choice[step]{
	{"1. Poll unchecked", step{}},
	{"2. Poll on demand", step{onDemand: true}},
	{"3. Write, then commit", step{true, true, false}},
	{"4. Offsets in the table", step{true, true, true}},
}

func polling(ctx context.Context, p *shop.Process, s step) error {
	prefetch := p.Knob("prefetch")
	window := kafka.MaxInFlight(prefetch + 4)
	options := []jdbc.Option{jdbc.BatchRows(1)}
	if s.exactlyOnce {
		// A row and its offset share one transaction.
		options = append(options, jdbc.ExactlyOnce())
	}
	table := jdbc.Into[shop.Order](p.DB, "orders", options...)

	queue := sink.Unbounded() // asks for everything
	if s.onDemand {
		queue = sink.Buffer(prefetch) // asks for its free room
	}

	if s.ackLast {
		// The writer acks a record once its row is safe.
		orders := p.Orders(window, kafka.CommitInterval(3*time.Second))
		return table.WriteAcked(ctx, orders.OnBackpressure(queue))
	}

	// Auto-commit: what is polled is committed, stored or not.
	orders := p.Orders(window, kafka.CommitInterval(time.Second/10)).
		Map(func(e ack.Envelope[shop.Order]) shop.Order {
			e.Ack()
			return e.Value
		})
	return table.Write(ctx, orders.OnBackpressure(queue))
}

package lessons

import (
	"context"
	"time"

	"github.com/sluice/sluice/cmd/sluice/internal/learn/shop"
	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/jdbc"
	"github.com/sluice/sluice/kafka"
)

var orderings = []choice[kafka.Ordering]{
	{"ByPartition", kafka.ByPartition}, // one at a time
	{"ByKey", kafka.ByKey},             // one at a time per key
	{"Unordered", kafka.Unordered},
}

var recoveries = []choice[bool]{
	{"Commit the prefix", false},
	{"Keep a journal", true},
}

func workers(
	ctx context.Context, p *shop.Process, journalled bool,
) error {
	// An offset says "all before me are done", so one slow
	// record holds the commit back, and then the window.
	options := []kafka.Option{
		kafka.MaxInFlight(12),
		kafka.CommitInterval(time.Second / 5),
	}
	if journalled {
		// A record stays in this file until its ack, so its
		// offset need not wait. A restart reads the file first.
		journal, err := p.Journal()
		if err != nil {
			return err
		}
		options = append(options, kafka.WithJournal(journal))
	}

	ordering := orderings[p.Knob("strategy")].value
	handled := kafka.Process(p.Orders(options...),
		p.Knob("workers"), ordering, p.Handle, flux.Prefetch(8))

	return jdbc.Into[shop.Order](p.DB, "orders").
		WriteAcked(ctx, handled)
}

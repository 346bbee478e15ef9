package shop

import (
	"context"
	"crypto/rand"
	"database/sql"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/cmd/sluice/internal/embedded"
	"github.com/sluice/sluice/cmd/sluice/internal/learn/lab"
	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/kafka"
	"github.com/sluice/sluice/kafka/filejournal"
)

const (
	// The table has no key, so a repeat shows.
	createTable = "CREATE TABLE orders (id INTEGER NOT NULL, customer TEXT, note TEXT)"
	downtime    = time.Second
	// Every slowEvery-th order takes slowBy times as long to handle.
	slowEvery, slowBy = 12, 8
)

// A Process is a consumer group of one member, with a database of its own. What
// its function holds is lost in a crash; the table and the journal are not.
type Process struct {
	*lab.Lane
	// DB has the table orders.
	DB *sql.DB

	shop     *Shop
	group    string
	life     atomic.Pointer[context.Context] // ends with the next crash
	consumer atomic.Pointer[kafka.Consumer]
	journal  atomic.Pointer[watchedJournal]
	handling sync.Map // ids, as keys
	books    books
}

// A Bottleneck says which part of a process takes the delay knob's time.
type Bottleneck bool

// The bottlenecks.
const (
	SlowTable   Bottleneck = true  // every INSERT
	SlowHandler Bottleneck = false // Process.Handle
)

// Process runs a consumer in a lane, and runs it again after each crash.
func (s *Shop) Process(ctx context.Context, name string, slow Bottleneck, run func(context.Context, *Process) error) {
	s.lab.Lane(ctx, name, func(ctx context.Context, lane *lab.Lane) error {
		p := &Process{Lane: lane, shop: s, group: rand.Text()}
		if err := p.openTable(ctx, slow); err != nil {
			return err
		}
		lane.Amend(func(view *lab.LaneView) { p.amend(ctx, view, slow) })
		for crashes := 1; ; crashes++ {
			if crashed, err := p.live(ctx, run); !crashed {
				return err
			}
			_, committed := s.offsets(p.group)
			p.Warn("crashed, with offset %d committed", committed)
			if err := p.Sleep(ctx, downtime); err != nil {
				return err
			}
			p.Say("restarted after crash %d", crashes)
		}
	})
}

func (p *Process) openTable(ctx context.Context, slow Bottleneck) (err error) {
	world := p.shop.world
	if p.DB, err = world.Open(ctx, p.group); err != nil {
		return err
	}
	trigger := world.Trigger(1, func(id int64) error {
		if slow == SlowTable {
			return p.Work(*p.life.Load(), Order{ID: id})
		}
		p.Finish(Order{ID: id})
		return nil
	})
	if _, err = p.DB.ExecContext(ctx, createTable+";"+trigger); err != nil {
		return err
	}
	p.books.db, err = world.Open(ctx, p.group) // so that counting never waits for the writer
	return err
}

// live runs the process until it ends, or the crash button is pressed.
func (p *Process) live(ctx context.Context, run func(context.Context, *Process) error) (crashed bool, err error) {
	life, kill := context.WithCancel(ctx)
	defer kill()
	p.life.Store(&life)
	p.shop.dead.Delete(p.group)
	crash, ended := p.NextCrash(), make(chan struct{})
	go func() { defer close(ended); err = run(life, p) }()
	select {
	case <-ended:
		return false, err
	case <-crash:
		p.shop.dead.Store(p.group, true)
		kill()
		<-ended
		return true, nil // the dead report nothing
	}
}

// Orders is kafka.Consume on the shop's topic, with each record decoded.
func (p *Process) Orders(options ...kafka.Option) flux.Flux[ack.Envelope[Order]] {
	options = append(options, kafka.FetchWait(100*time.Millisecond), kafka.Logger(slog.New(slog.DiscardHandler)),
		kafka.AckTimeout(2*time.Hour)) // a pause is no missing ack
	consumer, err := kafka.NewConsumer(p.shop.world.Cluster(), p.group, []string{embedded.Topic}, options...)
	if err != nil {
		return flux.Error[ack.Envelope[Order]](err)
	}
	p.consumer.Store(consumer)
	return consumer.Records().TryMap(kafka.JSON[Order])
}

// Handle is slow work on an order. Now and then one is far slower than the rest.
func (p *Process) Handle(ctx context.Context, order Order) (Order, error) {
	p.handling.Store(order.ID, true)
	defer p.handling.Delete(order.ID)
	delay := p.Delay()
	if order.ID%slowEvery == 4 {
		delay *= slowBy
	}
	return order, p.Sleep(ctx, delay)
}

// Journal returns the process's journal file, which is opened once.
func (p *Process) Journal() (kafka.Journal, error) {
	if p.journal.Load() == nil {
		file, err := filejournal.Open(filepath.Join(p.shop.world.Dir, p.group+".journal"))
		if err != nil {
			return nil, err
		}
		p.shop.world.OnClose(file.Close)
		p.journal.Store(&watchedJournal{Journal: file})
	}
	return p.journal.Load(), nil
}

// A watchedJournal notes its partition's name, so that the picture can read it too.
type watchedJournal struct {
	kafka.Journal
	partition atomic.Pointer[ack.Partition]
}

func (j *watchedJournal) Put(ctx context.Context, p ack.Partition, records []kafka.Record) error {
	j.partition.Store(&p)
	return j.Journal.Put(ctx, p, records)
}

func (j *watchedJournal) offsets(ctx context.Context) (offsets []int64, err error) {
	if j == nil || j.partition.Load() == nil {
		return nil, nil
	}
	records, err := j.Load(ctx, *j.partition.Load())
	for _, record := range records {
		offsets = append(offsets, record.Offset)
	}
	return offsets, err
}

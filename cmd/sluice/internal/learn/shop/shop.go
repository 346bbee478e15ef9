// Package shop is the world of the lessons on Kafka: a topic of orders on the
// embedded broker, a SQLite table for each consumer, and a way to crash.
package shop

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/cmd/sluice/internal/embedded"
	"github.com/sluice/sluice/cmd/sluice/internal/learn/lab"
)

const (
	// backlog is what the topic holds before the consumers start.
	backlog = 20
	// fetchBytes scales a fetch down to the lessons' pace, or one would take the whole topic.
	fetchBytes = 4 * lab.ItemBytes
)

// An Order is a record of the topic, and a row of the table.
type Order struct {
	ID       int64  // equal to its offset
	Customer string // the record's key
	Note     string
}

func (o Order) String() string { return strconv.FormatInt(o.ID, 10) }

// customerOf deals out keys unevenly, so that some orders in a row share one.
func customerOf(id int64) string {
	const pattern = "abacdbecfadeb"
	return string(pattern[id%int64(len(pattern))])
}

// A Shop produces orders at the rate knob's pace, into one partition.
type Shop struct {
	lab      *lab.Lab
	world    *embedded.World
	stop     context.CancelFunc
	produced chan error
	dead     sync.Map // groups whose consumer has crashed
}

// Open starts the broker and the producer. Wait stops them.
func Open(ctx context.Context, l *lab.Lab) (*Shop, error) {
	world, err := embedded.Start("sluice-learn-", 1)
	if err != nil {
		return nil, err
	}
	s := &Shop{lab: l, world: world, produced: make(chan error, 1)}
	world.Broker.Control(s.intercept)
	ctx, s.stop = context.WithCancel(ctx)
	go func() { s.produced <- s.produce(ctx) }()
	return s, nil
}

// Wait returns when all consumers have ended, and the shop has cleaned up.
func (s *Shop) Wait() error {
	err := s.lab.Wait()
	s.stop()
	return errors.Join(err, <-s.produced, s.world.Close())
}

func (s *Shop) produce(ctx context.Context) error {
	for id := int64(0); id < backlog || s.lab.Sleep(ctx, s.lab.Gap()) == nil; id++ {
		order := Order{id, customerOf(id), strings.Repeat("x", lab.ItemBytes)}
		value, err := json.Marshal(order)
		if err == nil {
			err = s.world.Producer.ProduceSync(ctx, kgo.KeySliceRecord([]byte(order.Customer), value)).FirstErr()
		}
		if err != nil && ctx.Err() == nil {
			return err
		}
	}
	return nil
}

// intercept sees each request before the broker does. A cancelled consumer would
// still commit on its way out, and a crashed one cannot, so that commit is refused.
func (s *Shop) intercept(request kmsg.Request) (kmsg.Response, error, bool) {
	s.world.Broker.KeepControl()
	switch request := request.(type) {
	case *kmsg.FetchRequest:
		request.MaxBytes = fetchBytes
	case *kmsg.OffsetCommitRequest:
		if _, dead := s.dead.Load(request.Group); dead {
			response := request.ResponseKind().(*kmsg.OffsetCommitResponse)
			response.Topics = []kmsg.OffsetCommitResponseTopic{{
				Topic:      embedded.Topic,
				Partitions: []kmsg.OffsetCommitResponseTopicPartition{{ErrorCode: kerr.UnknownMemberID.Code}},
			}}
			return response, nil, true
		}
	}
	return nil, nil, false
}

// offsets asks the broker for the end of the topic, and for a group's commit.
func (s *Shop) offsets(group string) (end, committed int64) {
	if partition := s.world.Broker.PartitionInfo(embedded.Topic, 0); partition != nil {
		end = partition.HighWatermark
	}
	if info := s.world.Broker.GroupInfo(group); info != nil {
		committed = info.Commits[embedded.Topic][0].Offset
	}
	return end, committed
}

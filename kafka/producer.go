package kafka

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/reactive"
)

// A Producer writes streams to one topic. Writes are idempotent and confirmed
// by all in-sync replicas, and a key goes to the partition that Java's client
// would choose. An outage is waited out for about two minutes.
type Producer struct {
	endpoint endpoint
	topic    string
	window   int64
	bytes    int64
}

// A ProducerOption sets up a [Producer].
type ProducerOption func(*Producer)

// MaxUnconfirmed bounds the records that are requested and not yet confirmed by
// the brokers, and the bytes of those that are sent. The defaults are 8,192 and 32 MiB.
func MaxUnconfirmed(records int, bytes int64) ProducerOption {
	return func(p *Producer) { p.window, p.bytes = int64(records), bytes }
}

// NewProducer checks its arguments, and connects to nothing yet.
func NewProducer(cluster Cluster, topic string, options ...ProducerOption) (*Producer, error) {
	p := &Producer{topic: strings.TrimSpace(topic), window: 8192, bytes: 32 << 20}
	for _, option := range options {
		option(p)
	}
	switch {
	case p.topic == "":
		return nil, errors.New("kafka: no topic is given")
	case p.window < 1 || p.bytes < 1:
		return nil, fmt.Errorf("kafka: unconfirmed records and bytes must be at least 1, not %d and %d", p.window, p.bytes)
	}
	var err error
	if p.endpoint, err = cluster.endpoint(tuneProducer); err != nil {
		return nil, err
	}
	return p, nil
}

// Write sends each record's Key, Value, Headers and Time (now, if zero), and
// returns when the brokers have confirmed them all, or with the first failure.
// A record's bytes must not change until then.
func (p *Producer) Write(ctx context.Context, records reactive.Publisher[*Record]) error {
	return produce(ctx, records, p.Subscriber)
}

// WriteAcked is [Producer.Write] for envelopes, and acks each one when it is
// confirmed. A record that is too large is rejected.
func (p *Producer) WriteAcked(ctx context.Context, records reactive.Publisher[Message]) error {
	return produce(ctx, records, p.AckedSubscriber)
}

// Subscriber connects, and prepares a run like that of [Producer.Write].
func (p *Producer) Subscriber(ctx context.Context) (*Subscriber[*Record], error) {
	return newSubscriber(ctx, p, func(record *Record) Message { return Message{Value: record} })
}

// AckedSubscriber connects, and prepares a run like that of [Producer.WriteAcked].
func (p *Producer) AckedSubscriber(ctx context.Context) (*Subscriber[Message], error) {
	return newSubscriber(ack.Promise(ctx), p, func(m Message) Message { return m })
}

func produce[T any](ctx context.Context, records reactive.Publisher[T], start func(context.Context) (*Subscriber[T], error)) error {
	s, err := start(ctx)
	if err != nil {
		return err
	}
	if err := reactive.Try(func() error { records.Subscribe(s.Context(), s); return nil }); err != nil {
		s.OnError(err)
	}
	return s.Wait()
}

package kafka

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"
)

func tuneProducer(config *sarama.Config) {
	config.Net.MaxOpenRequests = 1 // sarama's idempotence needs it
	producer := &config.Producer
	producer.Idempotent, producer.RequiredAcks = true, sarama.WaitForAll
	producer.Partitioner = sarama.NewMurmur2Partitioner
	producer.Retry.Max, producer.Retry.Backoff = int(2*time.Minute/retryPause), retryPause
}

// An outlet is a running sarama producer.
type outlet struct {
	link     *link
	producer sarama.AsyncProducer
	aborted  atomic.Bool
	readers  sync.WaitGroup

	mu     sync.RWMutex // keeps sends apart from closing, which would panic them
	closed bool
}

// openOutlet connects, and from then on calls done with the fate of each message.
func openOutlet(ctx context.Context, e endpoint, topic string, done func(*sarama.ProducerMessage, error)) (*outlet, error) {
	o := &outlet{}
	config := *e.config
	config.Producer.Return.Successes, config.Producer.Return.Errors = true, true
	if config.Producer.Retry.BackoffFunc == nil {
		config.Producer.Retry.BackoffFunc = func(int, int) time.Duration { return o.backoff(config.Producer.Retry.Backoff) }
	}
	config.Metadata.Retry.BackoffFunc = func(int, int) time.Duration { return o.backoff(config.Metadata.Retry.Backoff) }
	e.config = &config

	var err error
	if o.link, _, err = e.connect(ctx, topic); err != nil {
		return nil, err
	}
	if o.producer, err = sarama.NewAsyncProducerFromClient(o.link); err != nil {
		o.link.close()
		return nil, fmt.Errorf("kafka: start a producer for topic %s: %w", topic, err)
	}
	o.readers.Go(func() {
		for message := range o.producer.Successes() {
			done(message, nil)
		}
	})
	o.readers.Go(func() {
		for failure := range o.producer.Errors() {
			done(failure.Msg, fmt.Errorf("kafka: write to topic %s: %w", failure.Msg.Topic, failure.Err))
		}
	})
	return o, nil
}

// backoff lets an aborted producer, which cannot be interrupted, run out of retries at once.
func (o *outlet) backoff(usual time.Duration) time.Duration {
	if o.aborted.Load() {
		return 0
	}
	return usual
}

var errOutletClosed = errors.New("kafka: the producer is closed")

func (o *outlet) send(ctx context.Context, message *sarama.ProducerMessage) error {
	o.mu.RLock()
	defer o.mu.RUnlock()
	if o.closed {
		return errOutletClosed
	}
	select {
	case o.producer.Input() <- message:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// interrupt makes all that is not yet written fail soon.
func (o *outlet) interrupt() {
	o.aborted.Store(true)
	o.link.cut()
}

// close waits for the fate of every message that was sent.
func (o *outlet) close() {
	o.mu.Lock()
	o.closed = true
	o.mu.Unlock()
	o.producer.AsyncClose()
	o.readers.Wait()
	o.link.close()
}

func (o *outlet) abort() {
	o.interrupt()
	o.close()
}

// fill keeps a nil key or value nil, as Kafka tells it from an empty one.
func fill(message *sarama.ProducerMessage, topic string, record *Record) {
	message.Topic, message.Timestamp = topic, record.Time
	if record.Key != nil {
		message.Key = sarama.ByteEncoder(record.Key)
	}
	if record.Value != nil {
		message.Value = sarama.ByteEncoder(record.Value)
	}
	for _, header := range record.Headers {
		message.Headers = append(message.Headers, sarama.RecordHeader(header))
	}
}

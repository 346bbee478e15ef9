package kafka

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/IBM/sarama"
	"golang.org/x/sync/semaphore"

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
	return produce(ctx, p, records, func(record *Record) Message { return Message{Value: record} })
}

// WriteAcked is [Producer.Write] for envelopes, and acks each one when it is
// confirmed. A record that is too large is rejected.
func (p *Producer) WriteAcked(ctx context.Context, records reactive.Publisher[Message]) error {
	return produce(ctx, p, records, func(m Message) Message { return m })
}

func produce[T any](ctx context.Context, p *Producer, source reactive.Publisher[T], open func(T) Message) error {
	scope := new(reactive.Scope)
	running, cancel := context.WithCancelCause(reactive.WithScope(ctx, scope))
	defer cancel(nil)
	w := &writer[T]{
		Producer: p, ctx: running, fail: cancel, open: open, discard: reactive.DiscardOf[T](running),
		room: semaphore.NewWeighted(p.bytes), confirmed: make(chan struct{}, 1), ended: make(chan error, 1),
	}
	var err error
	if w.out, err = openOutlet(ctx, p.endpoint, p.topic, w.settle); err != nil {
		return err
	}
	defer context.AfterFunc(running, w.out.interrupt)()
	source.Subscribe(running, w)
	err = w.ask()
	w.out.close()
	if running.Err() != nil {
		err = context.Cause(running)
	}
	return errors.Join(err, scope.Wait())
}

// A writer is the subscriber of one Write.
type writer[T any] struct {
	*Producer
	ctx          context.Context
	fail         context.CancelCauseFunc
	open         func(T) Message
	discard      reactive.Discard[T]
	out          *outlet
	room         *semaphore.Weighted // bytes
	subscription reactive.Subscription
	free         atomic.Int64  // of the window: confirmed, and not yet requested again
	confirmed    chan struct{} // receives when there is enough to request
	ended        chan error
	over         atomic.Bool
}

// A parcel is a message on its way, with what to do when it has arrived.
type parcel[T any] struct {
	sarama.ProducerMessage
	item   T
	ticket ack.Ticket
	rest   func()
	weight int64
}

func (w *writer[T]) OnSubscribe(s reactive.Subscription) { w.subscription = s }
func (w *writer[T]) OnComplete()                         { w.OnError(nil) }

func (w *writer[T]) OnError(err error) {
	if !w.over.Swap(true) {
		w.ended <- err
	}
}

// ask makes all requests, until the stream ends. A source may emit from within
// Request, which must not hold up the goroutines that read sarama's replies.
func (w *writer[T]) ask() error {
	for w.subscription.Request(w.window); ; {
		select {
		case <-w.confirmed:
			if n := w.free.Swap(0); n > 0 {
				w.subscription.Request(n)
			}
		case err := <-w.ended:
			return err
		case <-w.ctx.Done():
			w.subscription.Cancel()
			return nil
		}
	}
}

func (w *writer[T]) OnNext(item T) {
	if w.over.Load() {
		w.discard.Item(item, reactive.Failed)
		return
	}
	m := w.open(item)
	if m.Value == nil {
		w.refuse(item, m.Blame(errors.New("kafka: a nil record cannot be written; a tombstone is a record with a nil Value")))
		return
	}
	p := &parcel[T]{item: item, ticket: m.Ticket}
	fill(&p.ProducerMessage, w.topic, m.Value)
	p.Metadata = p
	size, limit := p.ByteSize(2), w.endpoint.config.Producer.MaxMessageBytes
	if size > limit {
		if err := m.Reject(fmt.Errorf("kafka: a record of %d bytes is over the producer's limit of %d", size, limit)); err != nil {
			w.refuse(item, err)
		} else {
			w.discard.Item(item, reactive.Filtered)
			w.replenish()
		}
		return
	}
	p.weight = min(int64(size), w.bytes)
	if err := w.room.Acquire(w.ctx, p.weight); err != nil {
		w.discard.Item(item, reactive.Cancelled)
		return
	}
	p.rest = m.Working()
	if err := w.out.send(w.ctx, &p.ProducerMessage); err != nil {
		w.settle(&p.ProducerMessage, err)
	}
}

// refuse ends the run, after the records before item have been written.
func (w *writer[T]) refuse(item T, err error) {
	w.discard.Item(item, reactive.Failed)
	w.subscription.Cancel()
	w.OnError(err)
}

func (w *writer[T]) settle(message *sarama.ProducerMessage, err error) {
	p := message.Metadata.(*parcel[T])
	w.room.Release(p.weight)
	defer p.rest()
	if err != nil {
		w.fail(p.ticket.Blame(err))
		w.discard.Item(p.item, reactive.Failed)
		return
	}
	p.ticket.Ack()
	w.replenish()
}

func (w *writer[T]) replenish() {
	if w.free.Add(1) > w.window/4 {
		select {
		case w.confirmed <- struct{}{}:
		default:
		}
	}
}

package kafka

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/IBM/sarama"
	"golang.org/x/sync/semaphore"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/reactive"
)

// A Subscriber is one run of a [Producer], for those who subscribe by hand:
//
//	records.Subscribe(s.Context(), s)
//	err := s.Wait()
//
// It holds its connections until its stream or its context ends.
type Subscriber[T any] struct {
	producer *Producer
	ctx      context.Context
	fail     context.CancelCauseFunc
	scope    reactive.Scope
	open     func(T) Message
	discard  reactive.Discard[T]
	out      *outlet
	room     *semaphore.Weighted // bytes

	started      atomic.Bool
	subscription reactive.Subscription
	subscribed   chan struct{} // closed once there is a subscription
	free         atomic.Int64  // of the window: confirmed, and not yet requested again
	confirmed    chan struct{} // receives when there is enough to request
	ended        chan error
	over         atomic.Bool
	result       error
}

// A parcel is a message on its way, with what to do when it has arrived.
type parcel[T any] struct {
	sarama.ProducerMessage
	item   T
	ticket ack.Ticket
	rest   func()
	weight int64
}

func newSubscriber[T any](ctx context.Context, p *Producer, open func(T) Message) (*Subscriber[T], error) {
	s := &Subscriber[T]{
		producer: p, open: open, room: semaphore.NewWeighted(p.bytes),
		subscribed: make(chan struct{}), confirmed: make(chan struct{}, 1), ended: make(chan error, 1),
	}
	var err error
	if s.out, err = openOutlet(ctx, p.endpoint, p.topic, s.settle); err != nil {
		return nil, err
	}
	s.ctx, s.fail = context.WithCancelCause(reactive.WithScope(ctx, &s.scope))
	s.discard = reactive.DiscardOf[T](s.ctx)
	s.scope.Go(s.run)
	return s, nil
}

// Context returns the context to subscribe with. It carries the run's scope.
func (s *Subscriber[T]) Context() context.Context { return s.ctx }

// String names the subscriber in the inspector.
func (s *Subscriber[T]) String() string { return "kafka.Producer" }

// Wait returns the run's result once all its work has ended. Call it after Subscribe.
func (s *Subscriber[T]) Wait() error {
	defer s.fail(nil)
	cleanUp := s.scope.Wait()
	return errors.Join(s.result, cleanUp)
}

// OnSubscribe starts the run.
func (s *Subscriber[T]) OnSubscribe(subscription reactive.Subscription) {
	if s.started.Swap(true) {
		subscription.Cancel()
		return
	}
	s.subscription = subscription
	close(s.subscribed)
	if s.ctx.Err() != nil { // run may be gone
		subscription.Cancel()
	}
}

// OnComplete has the run wait for the brokers to confirm what it has sent, and then end.
func (s *Subscriber[T]) OnComplete() { s.OnError(nil) }

// OnError has the run wait for the brokers to confirm what it has sent, and then end with err.
func (s *Subscriber[T]) OnError(err error) {
	if !s.over.Swap(true) {
		s.ended <- err
	}
}

func (s *Subscriber[T]) run() {
	defer context.AfterFunc(s.ctx, s.out.interrupt)()
	if err := reactive.Try(func() error { s.result = s.ask(); return nil }); err != nil {
		s.fail(err)
	}
	s.out.close()
	if s.ctx.Err() != nil {
		s.result = context.Cause(s.ctx)
		if s.started.Load() {
			<-s.subscribed
			s.subscription.Cancel()
		}
	}
}

// ask makes all requests, until the stream ends. A source may emit from within
// Request, which must not hold up the goroutines that read sarama's replies.
func (s *Subscriber[T]) ask() error {
	for subscribed := s.subscribed; ; {
		select {
		case <-subscribed:
			subscribed = nil
			s.subscription.Request(s.producer.window)
		case <-s.confirmed:
			if n := s.free.Swap(0); n > 0 {
				s.subscription.Request(n)
			}
		case err := <-s.ended:
			return err
		case <-s.ctx.Done():
			return nil
		}
	}
}

// OnNext sends the item's record.
func (s *Subscriber[T]) OnNext(item T) {
	if s.over.Load() {
		s.discard.Item(item, reactive.Failed)
		return
	}
	m := s.open(item)
	if m.Value == nil {
		s.refuse(item, m.Blame(errors.New("kafka: a nil record cannot be written; a tombstone is a record with a nil Value")))
		return
	}
	p := &parcel[T]{item: item, ticket: m.Ticket}
	fill(&p.ProducerMessage, s.producer.topic, m.Value)
	p.Metadata = p
	size, limit := p.ByteSize(2), s.producer.endpoint.config.Producer.MaxMessageBytes
	if size > limit {
		if err := m.Reject(fmt.Errorf("kafka: a record of %d bytes is over the producer's limit of %d", size, limit)); err != nil {
			s.refuse(item, err)
		} else {
			s.discard.Item(item, reactive.Filtered)
			s.replenish()
		}
		return
	}
	p.weight = min(int64(size), s.producer.bytes)
	if err := s.room.Acquire(s.ctx, p.weight); err != nil {
		s.discard.Item(item, reactive.Cancelled)
		return
	}
	p.rest = m.Working()
	if err := s.out.send(s.ctx, &p.ProducerMessage); err != nil {
		s.settle(&p.ProducerMessage, err)
	}
}

// refuse ends the run, after the records before item have been written.
func (s *Subscriber[T]) refuse(item T, err error) {
	s.discard.Item(item, reactive.Failed)
	s.subscription.Cancel()
	s.OnError(err)
}

func (s *Subscriber[T]) settle(message *sarama.ProducerMessage, err error) {
	p := message.Metadata.(*parcel[T])
	s.room.Release(p.weight)
	defer p.rest()
	if err != nil {
		s.fail(p.ticket.Blame(err))
		s.discard.Item(p.item, reactive.Failed)
		return
	}
	p.ticket.Ack()
	s.replenish()
}

func (s *Subscriber[T]) replenish() {
	if s.free.Add(1) > s.producer.window/4 {
		select {
		case s.confirmed <- struct{}{}:
		default:
		}
	}
}

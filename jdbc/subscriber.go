package jdbc

import (
	"context"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/reactive"
)

// A Subscriber is one run of a [Writer], for those who subscribe by hand:
//
//	items.Subscribe(s.Context(), s)
//	err := s.Wait()
type Subscriber[E any] struct {
	run interface {
		Start(reactive.Subscription)
		End(error)
		Wait() error
		StuckOn() string
	}
	ctx  context.Context
	next func(E)
}

// Subscriber prepares a run. It acks a T that is an envelope, or embeds a ticket.
func (w *Writer[T]) Subscriber(ctx context.Context) (*Subscriber[T], error) {
	ticketOf := ack.TicketOf[T]()
	r, err := w.newRun(ctx, ticketOf != nil)
	if err != nil {
		return nil, err
	}
	discard := reactive.DiscardOf[T](r.Context())
	r.Discard = func(e ack.Envelope[T], reason reactive.Reason) {
		discard.Item(e.Value, reason)
		e.Discarded(reason) // the run's ticket may be newer than the item's own
	}
	next := func(item T) { r.Receive(ack.Envelope[T]{Value: item}) }
	if ticketOf != nil {
		current := new(T)
		next = func(item T) {
			*current = item
			r.Receive(ack.Envelope[T]{Value: item, Ticket: *ticketOf(current)})
		}
	}
	return &Subscriber[T]{r, r.Context(), next}, nil
}

// AckedSubscriber prepares a run that takes envelopes.
func (w *Writer[T]) AckedSubscriber(ctx context.Context) (*Subscriber[ack.Envelope[T]], error) {
	r, err := w.newRun(ctx, true)
	if err != nil {
		return nil, err
	}
	r.Discard = reactive.DiscardOf[ack.Envelope[T]](r.Context())
	return &Subscriber[ack.Envelope[T]]{r, r.Context(), r.Receive}, nil
}

// Context returns the context to subscribe with. It carries the run's scope
// and, with [ExactlyOnce], the offsets that the source must start from.
func (s *Subscriber[E]) Context() context.Context { return s.ctx }

// String names the subscriber in the inspector.
func (s *Subscriber[E]) String() string { return "jdbc.Writer" }

// StuckOn tells the inspector of a batch that the database is slow to take.
func (s *Subscriber[E]) StuckOn() string { return s.run.StuckOn() }

// OnSubscribe starts the run.
func (s *Subscriber[E]) OnSubscribe(subscription reactive.Subscription) { s.run.Start(subscription) }

// OnNext adds the item's row to a batch.
func (s *Subscriber[E]) OnNext(item E) { s.next(item) }

// OnError has the run store what it holds, and then end with err.
func (s *Subscriber[E]) OnError(err error) { s.run.End(err) }

// OnComplete has the run store what it holds, and then end.
func (s *Subscriber[E]) OnComplete() { s.run.End(nil) }

// Wait returns the run's result once all its work has ended. Call it after Subscribe.
func (s *Subscriber[E]) Wait() error { return s.run.Wait() }

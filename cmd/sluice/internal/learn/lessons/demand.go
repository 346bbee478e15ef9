package lessons

import (
	"context"

	"github.com/sluice/sluice/cmd/sluice/internal/learn/lab"
	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/sink"
)

func demand(ctx context.Context, lane *lab.Lane) error {
	n := lane.Knob("prefetch")
	r := &reader{inbox: make(chan lab.Item, n)}

	// Subscribing delivers nothing: items wait for a request.
	flux.Create(sink.Buffer(8), lane.Produce).Subscribe(ctx, r)

	for {
		r.subscription.Request(int64(n))
		for range n {
			item, open := <-r.inbox
			if !open {
				return r.err
			}
			if err := lane.Work(ctx, item); err != nil {
				return err
			}
		}
	}
}

// A reader is a reactive.Subscriber.
type reader struct {
	subscription reactive.Subscription
	inbox        chan lab.Item
	err          error
}

func (r *reader) OnSubscribe(s reactive.Subscription) {
	r.subscription = s
}

// OnNext never blocks: no more can come than were requested.
func (r *reader) OnNext(item lab.Item) { r.inbox <- item }

func (r *reader) OnError(err error) { r.err = err; close(r.inbox) }
func (r *reader) OnComplete()       { close(r.inbox) }
func (r *reader) String() string    { return "reader" }

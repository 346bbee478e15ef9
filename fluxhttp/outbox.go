package fluxhttp

import (
	"bytes"
	"encoding/json"
	"sync"

	"github.com/sluice/sluice/reactive"
)

// An outbox is a subscriber that encodes items for the writer, and never waits for it.
type outbox[T any] struct {
	encode       func(*bytes.Buffer, *json.Encoder, *T) error
	discard      reactive.Discard[T]
	subscription reactive.Subscription
	news         chan struct{}

	mu      sync.Mutex
	filling bytes.Buffer
	encoder *json.Encoder
	current T // here, so that taking its address allocates nothing
	items   int
	ended   bool
	end     error
}

func (b *outbox[T]) String() string { return "fluxhttp" }

func (b *outbox[T]) OnSubscribe(subscription reactive.Subscription) {
	b.subscription = subscription
	subscription.Request(firstWindow)
}

func (b *outbox[T]) OnNext(item T) {
	b.mu.Lock()
	before, stored := b.filling.Len(), false
	if !b.ended {
		var zero T
		b.current = item
		b.end = reactive.Try(func() error { return b.encode(&b.filling, b.encoder, &b.current) })
		b.current, b.ended, stored = zero, b.end != nil, b.end == nil
	}
	if stored {
		b.items++
	} else {
		b.filling.Truncate(before)
	}
	b.mu.Unlock()
	if !stored {
		b.discard.Item(item, reactive.Failed)
		b.subscription.Cancel()
	}
	if before == 0 || !stored {
		b.signal()
	}
}

func (b *outbox[T]) OnComplete() { b.OnError(nil) }

func (b *outbox[T]) OnError(err error) {
	b.mu.Lock()
	if !b.ended {
		b.ended, b.end = true, err
	}
	b.mu.Unlock()
	b.signal()
}

func (b *outbox[T]) signal() {
	select {
	case b.news <- struct{}{}:
	default:
	}
}

// swap trades batch, which has been written, for what has come since.
func (b *outbox[T]) swap(batch *bytes.Buffer) (items int, ended bool, end error) {
	batch.Reset()
	b.mu.Lock()
	defer b.mu.Unlock()
	*batch, b.filling = b.filling, *batch
	items, b.items = b.items, 0
	return items, b.ended, b.end
}

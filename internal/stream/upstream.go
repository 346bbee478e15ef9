package stream

import (
	"sync/atomic"

	"github.com/sluice/sluice/reactive"
)

// Upstream is an input's subscription, which may be cancelled before it exists.
type Upstream struct {
	subscription reactive.Subscription
	state        atomic.Uint32
}

const (
	subscribed = 1 << iota
	cancelled
	halted // a Cancel has reached the emitter
)

// Set stores the subscription, or cancels it if Cancel came first.
func (u *Upstream) Set(subscription reactive.Subscription) {
	u.subscription = subscription
	if u.state.Or(subscribed)&cancelled != 0 {
		subscription.Cancel()
	}
}

// Request forwards demand. It must follow Set.
func (u *Upstream) Request(n int64) { u.subscription.Request(n) }

// Cancel is safe from any goroutine, at any time. It does not rely on another
// call that is still on its way, since its caller counts on no further item.
func (u *Upstream) Cancel() {
	if u.state.Load()&halted == 0 && u.state.Or(cancelled)&subscribed != 0 {
		u.subscription.Cancel()
		u.state.Or(halted)
	}
}

// Close makes later calls of Cancel do nothing, once the input has ended.
func (u *Upstream) Close() { u.state.Or(halted) }

// Cancelled reports whether Cancel was called.
func (u *Upstream) Cancelled() bool { return u.state.Load()&cancelled != 0 }

// Ending is an input's end, written once and read by the loop's owner.
type Ending struct {
	end error
	set atomic.Bool
}

// Set records the end.
func (e *Ending) Set(end error) {
	e.end = end
	e.set.Store(true)
}

// Get returns the end, if it has come. Read it before looking at the input's
// queue: all items are there by then.
func (e *Ending) Get() (ended bool, end error) {
	if e.set.Load() {
		return true, e.end
	}
	return false, nil
}

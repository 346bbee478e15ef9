package stream

import "github.com/sluice/sluice/reactive"

// Relay is the base of a stage that passes items on at once. It forwards every
// signal; an operator embeds it and overrides what it needs.
type Relay struct {
	Up   reactive.Subscription
	Down Down

	// Passing is for a stage that acts on upstream's errors. It sets the field
	// around each call downstream, so that OnEnd can tell a panic from there,
	// which it must pass on untouched.
	Passing bool

	finished bool
	result   error
}

// OnSubscribe hands downstream the subscription of upstream. A stage that
// overrides Request or Cancel also overrides this, with [Relay.Interpose].
func (r *Relay) OnSubscribe(up reactive.Subscription) { r.Interpose(up, up) }

// Interpose keeps up, and hands downstream self.
func (r *Relay) Interpose(up, self reactive.Subscription) {
	r.Up = up
	r.Down.OnSubscribe(self)
}

// Request implements [reactive.Subscription].
func (r *Relay) Request(n int64) { r.Up.Request(n) }

// Cancel implements [reactive.Subscription].
func (r *Relay) Cancel() { r.Up.Cancel() }

// Finish cancels upstream, and makes result the stage's end. No further item
// arrives. Call it while handling an item, or in OnSubscribe.
func (r *Relay) Finish(result error) {
	if !r.finished {
		r.finished, r.result = true, result
		r.Up.Cancel()
	}
}

// Result returns the stage's end, given upstream's.
func (r *Relay) Result(end error) error {
	if r.finished {
		return r.result
	}
	return end
}

// OnEnd implements [Down].
func (r *Relay) OnEnd(end error) { r.Down.OnEnd(r.Result(end)) }

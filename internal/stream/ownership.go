package stream

import "github.com/sluice/sluice/reactive"

// The ways for an input to take a pump's loop, other than by waking it.

// TryOwn takes the loop if it is free, so that an item can skip the queue. If it
// reports true, the caller must `defer p.Disown()`. It is not for a pump that
// must emit on a scheduler's worker.
func (p *Pump) TryOwn() bool {
	if !p.loop.TryEnter() {
		return false
	}
	p.observe(reactive.DrainEntered)
	return true
}

// Disown ends a TryOwn. As a deferred call it also recovers from a panic.
func (p *Pump) Disown() {
	if value := recover(); value != nil {
		p.panicked(reactive.Recovered(value))
	}
	if p.Stopped() || !p.Leave() {
		p.own()
	}
}

// Keep is TryOwn for the one input of a pump that has nothing else to emit. The
// input then keeps the loop from item to item, and the stage is as a [Relay]: a
// panic goes upstream, and a cancellation ends it only once the input has ended.
// The input must call Yield before it needs Drain, and at the end of its OnEnd.
func (p *Pump) Keep() bool {
	if !p.kept {
		p.kept = p.TryOwn()
	}
	return p.kept
}

// Kept reports whether the input has the loop. For that input only.
func (p *Pump) Kept() bool { return p.kept }

// Yield ends a Keep, if there is one.
func (p *Pump) Yield() {
	if p.kept {
		p.kept = false
		p.Disown()
	}
}

// Claim is Wake for a pump with an Executor, whose caller dispatches the loop
// itself if Claim reports true.
func (p *Pump) Claim() bool { return p.loop.Enter() }

// Idle reports whether nobody owns the loop just now.
func (p *Pump) Idle() bool { return p.loop.WIP() == 0 }

// Missed reports whether the loop has work waiting besides the owner's own.
func (p *Pump) Missed() bool { return p.loop.WIP() > 1 }

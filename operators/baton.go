package operators

import (
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/scheduler"
)

// A relayScheduler can run a task on the goroutine of a worker that is finishing.
// Every built-in scheduler with workers is one.
type relayScheduler interface {
	ScheduleAfter(scheduler.Worker, func(scheduler.Worker))
}

// baton is a PublishOn's subscription to a SubscribeOn just before it. It keeps a
// request back while the worker is about to run out of items, and then has that
// worker's goroutine serve it, in SubscribeOn's slot, in place of a new one.
// Apart from Cancel, it is for the owner of PublishOn's loop.
type baton struct {
	to   *subscribeOn // nil if there is none
	owed int64
}

// take returns what to make requests of, given upstream's subscription.
func (b *baton) take(up reactive.Subscription, own scheduler.Scheduler) reactive.Subscription {
	// Only a Sync source has sent all that it was asked for by the time it is idle.
	to, ok := up.(*subscribeOn)
	if !ok || to.mode != stream.Sync || !relays(own) || !relays(to.turns.scheduler) {
		return up
	}
	b.to = to
	return b
}

func relays(s scheduler.Scheduler) bool {
	_, ok := s.(relayScheduler)
	return ok
}

func (b *baton) Request(n int64) {
	if b.owed += n; !b.to.Idle() {
		b.pay() // its worker is there already
	}
}

func (b *baton) Cancel() { b.to.Cancel() }

// pay makes the request now.
func (b *baton) pay() {
	if owed := b.owed; owed > 0 {
		b.owed = 0
		b.to.Request(owed)
	}
}

// pass makes the request as the last act of worker's task.
func (b *baton) pass(worker scheduler.Worker) {
	if b.owed == 0 {
		return
	}
	if b.to.Requested().Add(b.owed); b.to.Claim() {
		b.to.turns.dispatch(func(task func(scheduler.Worker)) {
			b.to.turns.scheduler.(relayScheduler).ScheduleAfter(worker, task)
		})
	}
}

package stream

import "github.com/sluice/sluice/internal/queue"

// Emit sends as many of items as demand allows. p.Taken then says how many,
// even after a panic. Owner only.
func Emit[T any](p *Pump, out *Out[T], items []T) { Emitter(p, out)(items) }

// shortRun is the most items that cost less to send than to pass to another loop.
const shortRun = 4

// Emitter is [Emit] for a loop over many short runs, into which it is compiled
// as [Out.Sender] is.
func Emitter[T any](p *Pump, out *Out[T]) func(items []T) {
	send := out.Sender()
	return func(items []T) {
		p.Taken = 0
		if len(items) > shortRun || out.bulk != nil {
			if budget := p.Demand(); budget > 0 && !p.Stopped() {
				p.Budget = budget
				out.emit(items, &p.Cursor)
				p.used += budget - p.Budget
			}
			return
		}
		for _, item := range items {
			if p.requested.Load() <= p.used {
				return
			}
			if p.stopped.Load() {
				return
			}
			if p.Taken++; send(item) {
				p.used++
			}
		}
	}
}

// EmitFrom emits one run of at most limit items, and returns how many. Owner only.
func EmitFrom[T any](q *queue.SPSC[T], p *Pump, out *Out[T], limit int) int {
	run := q.Peek()
	if len(run) == 0 || !p.Ready() {
		return 0
	}
	if p.Run.Probe != nil {
		limit = 1 // keeps the queue's depth exact for the observer
	}
	defer func() { q.Drop(run[:p.Taken]) }() // an item that panics was handed over
	Emit(p, out, run[:min(len(run), limit)])
	return p.Taken
}

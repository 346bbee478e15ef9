package operators

import (
	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/scheduler"
)

// DefaultPrefetch is how many items a boundary asks for ahead of demand.
const DefaultPrefetch = 256

// PublishOn emits on s, from a queue of prefetch items. A prefetch of zero
// means the default: 256, or 1 behind a Latest stage.
func PublishOn[T any](src Source[T], s scheduler.Scheduler, prefetch int) Source[T] {
	check.NotNil("PublishOn", "scheduler", s != nil)
	check.NotNegative("PublishOn", "prefetch", prefetch)
	traits := stream.Traits{Latest: src.Traits.Latest && prefetch == 0}
	if traits.Latest {
		prefetch = 1
	} else if prefetch == 0 {
		prefetch = DefaultPrefetch
	}
	if s != scheduler.Immediate() {
		traits.Ahead = stream.AheadBy(prefetch)
	}
	return stream.New("PublishOn", traits, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		p := &publishOn[T]{out: out}
		p.Init(run, down, p)
		p.in.Init(run, &p.Pump, prefetch)
		p.turns.init(&p.Pump, s, p)
		if run.Probe != nil {
			run.Gauge(p.in.Queue.Len, prefetch)
		}
		if run.Seat != nil {
			p.turns.seat = &run.Seat.Publishing
			unseated := *run
			unseated.Seat = nil
			run = &unseated
		}
		if s == scheduler.Immediate() {
			src.Attach(run, p.in.KeepingOut(&p.Pump, &p.out, &p.in), p)
		} else {
			src.Attach(run, p.in.PassiveOut(&p.Pump, &p.collector), p)
		}
	})
}

type publishOn[T any] struct {
	stream.Pump
	turns     dispatcher
	out       stream.Out[T]
	in        stream.Inlet[T]
	collector stream.Collector
}

func (p *publishOn[T]) OnSubscribe(up reactive.Subscription) {
	p.in.OnSubscribe(p.turns.baton.take(up, p.turns.scheduler))
	p.Start()
}

func (p *publishOn[T]) OnEnd(end error) { p.in.OnEnd(end) }

func (p *publishOn[T]) idle() bool {
	ended, _ := p.in.Ended()
	return !ended && (p.in.Queue.Len() == 0 && !p.collector.Offered() || !p.Ready())
}

func (p *publishOn[T]) Drain() {
	p.turns.sit()
	for n := p.queued(); n > 0 && p.Ready(); n = p.queued() {
		start := p.turns.startSlice(n)
		if p.turns.endSlice(start, p.in.EmitRun(&p.Pump, &p.out, p.turns.slice)) {
			return
		}
		if p.in.Queue.Len() > p.turns.quick {
			p.turns.baton.pay()
		}
	}
	if ended, end := p.in.Ended(); ended {
		p.Finish(end)
	}
}

func (p *publishOn[T]) queued() int {
	if p.in.Queue.Len() == 0 {
		p.collector.Fetch()
	}
	return p.in.Queue.Len()
}

func (p *publishOn[T]) Halt()                          { p.in.Cancel() }
func (p *publishOn[T]) Release(reason reactive.Reason) { p.in.Release(reason) }

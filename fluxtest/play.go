package fluxtest

import (
	"context"
	"time"

	"github.com/sluice/sluice/reactive"
)

// A play is one subscription to a Script, under whose lock all its fields are.
type play[T any] struct {
	Run[T]
	script     *Script[T]
	ctx        context.Context
	scope      *reactive.Scope
	subscriber reactive.Subscriber[T] // nil once the play is over
	unwatch    func() bool
	position   int
	playing    bool // a goroutine has the right to signal
	pause      *time.Timer
	invalid    bool
}

func (p *play[T]) Request(n int64) {
	p.update(func() {
		p.Requests = append(p.Requests, n)
		p.Demand = addDemand(p.Demand, n)
		p.invalid = p.invalid || n <= 0
	})
}

func (p *play[T]) Cancel() {
	p.update(func() {
		p.Cancelled = p.Cancelled || !p.Ended
		if p.script.mode&IgnoreCancel == 0 {
			p.finish()
		}
	})
}

// update makes a change, and plays whatever has become due.
func (p *play[T]) update(change func()) {
	p.script.mu.Lock()
	change()
	start := !p.playing && p.subscriber != nil
	p.playing = p.playing || start
	async := start && p.script.mode&Async != 0
	if async {
		p.scope.Go(p.signal)
	}
	p.script.mu.Unlock()
	if start && !async {
		p.signal()
	}
}

func (p *play[T]) signal() {
	for {
		p.script.mu.Lock()
		subscriber := p.subscriber
		step, due := p.advance()
		p.playing = due
		p.script.mu.Unlock()
		switch {
		case !due:
			return
		case step.Kind == Next:
			subscriber.OnNext(step.Item)
		case step.Kind == Error:
			subscriber.OnError(step.Err)
		case step.Kind == Complete:
			subscriber.OnComplete()
		}
	}
}

// advance takes the next step, if one is due.
func (p *play[T]) advance() (step Event[T], due bool) {
	mode := p.script.mode
	switch {
	case p.subscriber == nil:
		return step, false
	case p.invalid:
		return p.abort(reactive.ErrInvalidRequest), true
	case p.ctx.Err() != nil && mode&IgnoreCancel == 0:
		p.Cancelled = !p.Ended
		return p.abort(p.ctx.Err()), true
	case p.pause != nil || p.position == len(p.script.steps):
		return step, false
	}
	switch step = p.script.steps[p.position]; step.Kind {
	case Next:
		if p.Demand == 0 && mode&IgnoreDemand == 0 {
			return step, false
		}
		if p.Demand != reactive.Unbounded {
			p.Demand = max(p.Demand-1, 0)
		}
		p.Emitted = append(p.Emitted, step.Item)
	case Error, Complete:
		p.Ended = true
		if mode&IgnoreEnd == 0 {
			p.finish()
		}
	default:
		scope := p.scope
		scope.Enter()
		p.pause = time.AfterFunc(step.At, func() {
			defer scope.Leave()
			p.update(func() { p.pause = nil })
		})
	}
	p.position++
	return step, true
}

func (p *play[T]) abort(err error) Event[T] {
	p.Ended = true
	p.finish()
	return Event[T]{Kind: Error, Err: err}
}

// finish lets go of everything that could keep the subscriber alive (rule 3.13).
func (p *play[T]) finish() {
	if p.subscriber == nil {
		return
	}
	p.unwatch()
	if p.pause != nil && p.pause.Stop() {
		p.scope.Leave()
	}
	p.subscriber, p.ctx, p.scope, p.unwatch, p.pause = nil, nil, nil, nil, nil
}

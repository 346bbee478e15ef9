package stream

import (
	"sync"

	"github.com/sluice/sluice/reactive"
)

// A Claim is a stage's word that it may yet subscribe to the groups or windows
// that are on their way to it. So they outlive the stream that emitted them, when
// a stage in between, such as Take, cancels that. A nil Claim is over.
type Claim struct {
	mu      sync.Mutex
	over    bool
	holders map[*Pump]struct{}
}

// Watch reports whether the claim stands. If so, p is woken when it is over.
func (c *Claim) Watch(p *Pump) (stands bool) {
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.over {
		return false
	}
	if c.holders == nil {
		c.holders = map[*Pump]struct{}{}
	}
	c.holders[p] = struct{}{}
	return true
}

// Unwatch ends a Watch.
func (c *Claim) Unwatch(p *Pump) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.holders, p)
}

func (c *Claim) end() {
	c.mu.Lock()
	holders := c.holders
	c.over, c.holders = true, nil
	c.mu.Unlock()
	for p := range holders {
		p.Wake()
	}
}

// Unclaimed returns the run for stages whose groups and windows the claim does not cover.
func (r *Run) Unclaimed() *Run {
	if r.Claim == nil {
		return r
	}
	run := *r
	run.Claim = nil
	return &run
}

// Claimed returns s under a [Claim], which lasts until the subscriber cancels, as a
// pump does at its own end too. For one that queues nothing, it lasts until s ends.
func Claimed[T any](s Source[T], queues bool) Source[T] {
	c := &claimed[T]{src: s, queues: queues}
	return c.node.Init("", s.Traits, c)
}

type claimed[T any] struct {
	node   Node[T]
	src    Source[T]
	queues bool
}

func (s *claimed[T]) Attach(run *Run, out Out[T], down Down) {
	c := &claimant{Relay: Relay{Down: down}, run: *run, queues: s.queues}
	c.run.Claim, c.run.Enclosed = &c.claim, false
	s.src.Attach(&c.run, out, c)
}

type claimant struct {
	Relay
	claim  Claim
	run    Run
	queues bool
}

func (c *claimant) OnSubscribe(up reactive.Subscription) { c.Interpose(up, c) }

func (c *claimant) Cancel() {
	c.claim.end()
	c.Up.Cancel()
}

func (c *claimant) OnEnd(end error) {
	if !c.queues {
		c.claim.end()
	}
	c.Down.OnEnd(end)
}

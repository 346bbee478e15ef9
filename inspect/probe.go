package inspect

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/demand"
	"github.com/sluice/sluice/reactive"
)

// maxItemText bounds a captured item, in characters.
const maxItemText = 120

// A probe counts for one subscription. An item costs it two atomic writes, and
// no reading of the clock.
type probe struct {
	inspector  *Inspector
	node       *node
	downstream *probe // nil at the end of a run

	requested                          demand.Total
	requests, emitted, delivered, back atomic.Int64 // back: demand that refused items gave back
	wantsItem                          atomic.Bool

	// Under the Inspector's lock.
	place      int // in node.live
	depth      func() int
	waitingFor func() string
	inputs     inputs
	state      state
	seen       int64 // the sum of its counters, and its inputs', at the last sample
	moved      time.Time
}

func (p *probe) Stage(name string) reactive.Probe { return p.inspector.open(p.node, p, name) }

func (p *probe) Requested(n int64) {
	p.requested.Add(n)
	p.requests.Add(1)
}

func (p *probe) Emitted(item func() any) {
	p.emitted.Add(1)
	if p.wantsItem.Load() {
		p.wantsItem.Store(false)
		text := fmt.Sprintf("%.*s", maxItemText, fmt.Sprint(item()))
		p.locked(func() { p.node.item = text })
	}
}

func (p *probe) Delivered(usedDemand bool) {
	if !usedDemand {
		p.back.Add(1)
	}
	p.delivered.Add(1)
}

// Discarded counts on the node, since a late item is discarded after the end.
func (p *probe) Discarded(reason reactive.Reason) { p.node.discards[reason].Add(1) }

func (p *probe) Queue(depth func() int, capacity int) {
	p.locked(func() { p.depth, p.node.capacity = depth, capacity })
}

func (p *probe) Drain(reactive.DrainStep, int64) {}

func (p *probe) Running(worker string) { p.locked(func() { p.node.worker = worker }) }

func (p *probe) Ended(err error) { p.inspector.close(p, err) }

func (p *probe) Describe(name string, waitingFor func() string) {
	p.locked(func() { p.node.name, p.waitingFor = name, waitingFor })
}

func (p *probe) locked(change func()) {
	p.inspector.mu.Lock()
	defer p.inspector.mu.Unlock()
	change()
}

// demand returns what downstream has asked for and not yet been sent.
func (p *probe) demand() int64 {
	used := p.emitted.Load() - p.back.Load()
	return max(0, p.requested.Less(used))
}

// passing reports whether the stage is inside a call downstream.
func (p *probe) passing() bool { return p.delivered.Load() != p.emitted.Load() }

package inspect

import (
	"math"
	"time"
)

const (
	sampleEvery = 10 * time.Millisecond
	// memory is about how far back the choice of the bottleneck looks.
	memory = 2 * time.Second
	// maxSampled bounds the subscriptions of one stage that a sample looks at.
	maxSampled = 256
)

// A state is what a stage is doing at one moment.
type state uint8

const (
	working state = iota
	waitingForDemand
	waitingForItems
	states
)

// inputs is what a sample found out about the stages that feed one subscription.
type inputs struct {
	live, passing, asked bool
	counters             int64
}

func (i *Inspector) startSampling() {
	i.sampled = time.Now()
	if i.sampler == nil {
		i.sampler = time.AfterFunc(sampleEvery, i.tick)
	} else {
		i.sampler.Reset(sampleEvery)
	}
}

func (i *Inspector) tick() {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.live > 0 {
		i.sample()
		i.sampler.Reset(sampleEvery)
	}
}

// sample credits the time since the last sample to what each stage is doing now.
func (i *Inspector) sample() {
	now := time.Now()
	for _, pipeline := range i.pipelines {
		for _, end := range pipeline.inputs {
			end.sample(now, now.Sub(i.sampled), i.captureItems)
		}
	}
	i.sampled = now
}

func (n *node) sample(now time.Time, elapsed time.Duration, captureItems bool) {
	sampled := n.live[:min(len(n.live), maxSampled)]
	for _, p := range sampled {
		p.inputs = inputs{}
	}
	for _, input := range n.inputs {
		input.sample(now, elapsed, captureItems)
	}
	busy := 0.0
	for _, p := range sampled {
		p.sample(now)
		n.spent[p.state] += elapsed / time.Duration(len(sampled))
		if p.state == working {
			busy += 1 / float64(len(sampled))
		}
	}
	if len(sampled) > 0 && captureItems {
		sampled[0].wantsItem.Store(true)
	}
	n.recent += (busy - n.recent) * -math.Expm1(-float64(elapsed)/float64(memory))
}

func (p *probe) sample(now time.Time) {
	passing, wanted, counters := p.passing(), p.demand() > 0, p.emitted.Load()+p.requests.Load()
	switch {
	case p.downstream != nil && (passing || !wanted):
		p.state = waitingForDemand
	case p.inputs.asked && !p.inputs.passing:
		p.state = waitingForItems
	default: // it is a source, has an item in hand, or is not asking for one
		p.state = working
	}
	if sum := counters + p.inputs.counters; sum != p.seen {
		p.seen, p.moved = sum, now
	}
	if d := p.downstream; d != nil {
		d.inputs = inputs{true, d.inputs.passing || passing, d.inputs.asked || wanted, d.inputs.counters + counters}
	}
}

package inspect

import (
	"math"
	"time"

	"github.com/sluice/sluice/internal/demand"
	"github.com/sluice/sluice/reactive"
)

// A Snapshot is the figures of all watched pipelines at one moment.
type Snapshot struct {
	Pipelines []Pipeline
}

// A Pipeline is the runs that were watched under one name.
type Pipeline struct {
	Name    string
	Running bool
	// Stages has each stage after those that feed it.
	Stages []Stage
	// Bottleneck is the index of the stage that the others wait for, or -1.
	Bottleneck int
	// Stalled reports that the bottleneck has not moved for a second or more.
	Stalled bool
	// Explanation says in one sentence what the pipeline is waiting for.
	Explanation string
}

// A Stage is the sum of all subscriptions to one stage of a pipeline.
type Stage struct {
	Name string
	// Feeds is the index of the stage that gets its items, or -1 at the end.
	Feeds int
	// Subscriptions counts all so far, and Live those that have not ended.
	Subscriptions, Live int64
	// Demand is what downstream has requested and not yet got. It may be
	// [reactive.Unbounded].
	Demand int64
	// Queued is how many items it holds. Capacity is 0 without a queue, and -1
	// without a bound.
	Queued, Capacity int
	In, Out          int64
	Discards         Discards
	// The three times add up to its lifetime. WaitingForDemand includes the time
	// that downstream takes over an item.
	Working, WaitingForDemand, WaitingForItems time.Duration
	// Busy is the share of the last few seconds that it was working, from 0 to 1.
	Busy float64
	// Worker is the scheduler's worker that last ran it, if any.
	Worker string
	// Item is the text of a recent item, with [CaptureItems].
	Item string
	// Error is the text of the failure that its latest run ended with, if any.
	Error string
}

// Discards counts a stage's discarded items by [reactive.Reason].
type Discards struct{ Filtered, Overflow, Cancelled, Failed int64 }

// Snapshot returns the figures as they are now.
func (i *Inspector) Snapshot() Snapshot {
	i.mu.Lock()
	if i.live > 0 {
		i.sample()
	}
	readings := make([]reading, len(i.pipelines))
	for p, pipeline := range i.pipelines {
		readings[p].Name = pipeline.name
		for _, end := range pipeline.inputs {
			readings[p].add(end)
		}
	}
	i.mu.Unlock()

	snapshot := Snapshot{make([]Pipeline, len(readings))}
	for p, r := range readings {
		// These take the stages' own locks, so the Inspector's is not held.
		for s, details := range r.details {
			for _, depth := range details.depths {
				r.Stages[s].Queued += depth()
			}
		}
		r.explain()
		snapshot.Pipelines[p] = r.Pipeline
	}
	return snapshot
}

// A reading is a Pipeline in the making.
type reading struct {
	Pipeline
	details []details // of each stage
}

type details struct {
	depths     []func() int
	waitingFor func() string
	stuckOn    func() string // of an end
	quiet      time.Duration // since any of its subscriptions moved
	// Of the working subscription that has stood still the longest.
	working bool
	still   time.Duration
	inputs  inputs
}

// add appends n after the stages that feed it, and returns its index.
func (r *reading) add(n *node) int {
	stage := Stage{
		Name: n.name, Feeds: -1, Subscriptions: n.subscriptions, Live: int64(len(n.live)),
		Out: n.out, Capacity: n.capacity, Busy: n.recent, Worker: n.worker, Item: n.item,
		Working: n.spent[working], WaitingForDemand: n.spent[waitingForDemand], WaitingForItems: n.spent[waitingForItems],
		Discards: Discards{
			n.discards[reactive.Filtered].Load(), n.discards[reactive.Overflow].Load(),
			n.discards[reactive.Cancelled].Load(), n.discards[reactive.Failed].Load(),
		},
	}
	if n.err != nil {
		stage.Error = n.err.Error()
	}
	if n.capacity > 0 && len(n.live) > 1 {
		stage.Capacity = int(min(demand.Mul(int64(n.capacity), stage.Live), math.MaxInt))
	}
	more := details{quiet: math.MaxInt64}
	for at, p := range n.live {
		stage.Out += p.emitted.Load()
		stage.Demand = demand.Add(stage.Demand, p.demand())
		if p.depth != nil {
			more.depths = append(more.depths, p.depth)
		}
		if p.downstream == nil && p.waitingFor != nil {
			more.stuckOn = p.waitingFor
		}
		still := time.Since(p.moved)
		more.quiet = min(more.quiet, still)
		if at < maxSampled && p.state == working && still >= more.still {
			more.working, more.still, more.inputs, more.waitingFor = true, still, p.inputs, p.waitingFor
		}
	}
	feeders := make([]int, len(n.inputs))
	for at, input := range n.inputs {
		feeders[at] = r.add(input)
	}
	for _, feeder := range feeders {
		r.Stages[feeder].Feeds = len(r.Stages)
		stage.In += r.Stages[feeder].Out
	}
	r.Running = r.Running || stage.Live > 0
	r.Stages, r.details = append(r.Stages, stage), append(r.details, more)
	return len(r.Stages) - 1
}

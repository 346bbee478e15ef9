package stream

import (
	"maps"
	"slices"
	"sync"
)

// A Junction is the downstream side of a shared run. It lists the subscribers
// that stop reading while they wait for another stream, so that a stage which
// feeds both can tell that from a slow subscriber.
type Junction struct {
	mu       sync.Mutex
	readers  map[*Run]int
	watchers map[interface{ Wake() }]struct{}
}

// Upstream returns a copy of run that leads to the junction.
func (j *Junction) Upstream(run Run) *Run {
	leg := &Leg{Junction: j, Run: run}
	leg.Run.Leg = leg
	return &leg.Run
}

// count notes that a subscriber has come (1) or gone (-1).
func (j *Junction) count(run *Run, change int) {
	if run.Leg == nil && run.InTurn == nil {
		return
	}
	j.mu.Lock()
	if j.readers == nil {
		j.readers = map[*Run]int{}
	}
	if j.readers[run] += change; j.readers[run] == 0 {
		delete(j.readers, run)
	}
	watchers := slices.Collect(maps.Keys(j.watchers))
	j.mu.Unlock()
	for _, watcher := range watchers {
		watcher.Wake()
	}
}

// Watch returns the runs of those subscribers, and has watcher woken when they change.
func (j *Junction) Watch(watcher interface{ Wake() }) []*Run {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.watchers == nil {
		j.watchers = map[interface{ Wake() }]struct{}{}
	}
	j.watchers[watcher] = struct{}{}
	return slices.Collect(maps.Keys(j.readers))
}

// Unwatch ends a Watch.
func (j *Junction) Unwatch(watcher interface{ Wake() }) {
	j.mu.Lock()
	defer j.mu.Unlock()
	delete(j.watchers, watcher)
}

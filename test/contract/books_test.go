package contract

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sluice/sluice/reactive"
)

var errInputLeftRunning = errors.New("rule 5: an input was neither ended nor cancelled")

func (e *env) inputsReleased() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, in := range e.inputs {
		if in.script == nil {
			continue
		}
		for _, run := range in.script.Runs() {
			if !run.Ended && !run.Cancelled {
				return fmt.Errorf("%w: %+v", errInputLeftRunning, run)
			}
			if slices.ContainsFunc(run.Requests, func(n int64) bool { return n <= 0 }) {
				return fmt.Errorf("rule 1: an input got the requests %v", run.Requests)
			}
		}
	}
	return nil
}

// emitted counts how often each item was emitted. A source of Sluice's own
// cannot tell without a user function, which would change its path; but it
// emits in order, so it has emitted every item up to the last one seen.
func (e *env) emitted(seen map[int]int, t trait) map[int]int {
	emitted := map[int]int{}
	for _, in := range e.inputs {
		if in.script != nil {
			for _, run := range in.script.Runs() {
				for _, item := range run.Emitted {
					emitted[item]++
				}
			}
			continue
		}
		times := 0
		for item := in.first + in.count - 1; item >= in.first; item-- {
			if times = max(times, seen[item]); !t.has(repeats) {
				times = min(times, 1)
			}
			emitted[item] = times
		}
	}
	return emitted
}

// balance checks rule 3: each emitted item was delivered, used or discarded, once.
func (o *outcome) balance(t trait) error {
	seen := map[int]int{}
	fates := slices.Clone(o.used)
	if !t.has(absorbs) { // where a result such as a count is no item
		fates = append(fates, slices.Concat(o.got...)...)
	}
	for _, item := range fates {
		seen[item]++
	}
	for item, reasons := range o.discards {
		seen[item] += len(reasons)
	}
	emitted := o.emitted(seen, t)
	for _, item := range slices.Sorted(maps.Keys(emitted)) {
		if o.hook && !t.has(absorbs|shared) && seen[item] < emitted[item] {
			return fmt.Errorf("rule 3: item %d was neither delivered nor discarded", item)
		}
		if !t.has(copies) && seen[item] > emitted[item] {
			return fmt.Errorf("rule 3: item %d was emitted %d times and accounted for %d times", item, emitted[item], seen[item])
		}
	}
	return nil
}

// droppedOnPurpose returns the items that a connector would ack without storing them.
func (o *outcome) droppedOnPurpose() (items []int) {
	for item, reasons := range o.discards {
		if slices.ContainsFunc(reasons, reactive.Reason.OnPurpose) {
			items = append(items, item)
		}
	}
	return items
}

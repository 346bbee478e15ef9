package explore

import (
	"fmt"
	"maps"
	"testing"
)

// outcomes returns every result of three threads that each read one variable and write another.
func outcomes(search func(Case) (int, error)) (found map[string]bool, executions int) {
	found = map[string]bool{}
	executions, _ = search(func() func() error {
		var variables, read [3]int
		for i := range 3 {
			Go(func() {
				Step(&variables[i], false, nil)
				read[i] = variables[i]
				Step(&variables[(i+1)%2], true, nil)
				variables[(i+1)%2] = i + 1
			})
		}
		return func() error { found[fmt.Sprint(variables, read)] = true; return nil }
	})
	return found, executions
}

func TestSleepSetsLoseNoOutcome(t *testing.T) {
	every, executions := outcomes(func(c Case) (int, error) { return Preempted(maxSteps, c) })
	if executions != 90 { // 6! / (2! 2! 2!)
		t.Errorf("want 90 interleavings, got %d", executions)
	}
	if reduced, fewer := outcomes(All); !maps.Equal(reduced, every) || fewer >= executions {
		t.Errorf("%d executions gave %v, want %v", fewer, reduced, every)
	}
}

func TestDeadlockIsReported(t *testing.T) {
	_, err := All(func() func() error {
		Go(func() { Step(nil, true, func() bool { return false }) })
		return func() error { return nil }
	})
	if err == nil {
		t.Error("want an error")
	}
}

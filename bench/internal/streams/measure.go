package streams

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/sluice/sluice/bench/internal/results"
)

const (
	sampleTime = 80 * time.Millisecond
	maxSamples = 7
	minSamples = 3
	// slowAfter ends the sampling of a contender whose single runs are long.
	slowAfter = 800 * time.Millisecond
)

// An outcome is a contender's timing, and the tally of its last timed run.
type outcome struct {
	contender string
	timing    results.Timing
	tally     tally
}

// measure times a Go workload. The first sample warms it up and sets the
// number of runs in each later one; it counts only if a single run outlasts it.
func measure(run workload, in *input) (outcome, error) {
	var result outcome
	t := new(tally)
	sample := func(runs int) (time.Duration, error) {
		start := time.Now()
		for range runs {
			t.count, t.sum, t.order = 0, 0, 0
			if err := run(in, t); err != nil {
				return 0, err
			}
		}
		return time.Since(start), nil
	}

	runtime.GC()
	var before, after runtime.MemStats
	var spent time.Duration
	timing := &result.timing
	for runs := 1; len(timing.Nanos) < maxSamples && (len(timing.Nanos) < minSamples || spent < slowAfter); {
		if len(timing.Nanos) == 0 {
			runtime.ReadMemStats(&before)
		}
		took, err := sample(runs)
		if err != nil {
			return result, err
		}
		if len(timing.Nanos) == 0 && took < sampleTime*3/4 {
			runs = min(runs*100, int(float64(runs)*float64(sampleTime)/float64(took+1))+1)
			continue
		}
		spent += took
		timing.Nanos = append(timing.Nanos, float64(took)/float64(runs*in.n))
		runtime.ReadMemStats(&after)
		items := float64(len(timing.Nanos) * runs * in.n)
		timing.Bytes = float64(after.TotalAlloc-before.TotalAlloc) / items
		timing.Allocs = float64(after.Mallocs-before.Mallocs) / items
	}
	result.tally = *t
	return result, nil
}

// expected runs the case as hand-written code. An unbounded queue delivers what a waiting one does.
func (c Case) expected(in *input) (tally, error) {
	hand := handContender().workloads
	run, ok := hand[c.key()]
	if !ok {
		run = hand[createName("buffer", 1)]
	}
	var want tally
	err := run(in, &want)
	return want, err
}

// check compares a contender's tally with the expected one, as far as the case settles it.
func (c Case) check(contender string, got, want tally) error {
	agrees := got.count == want.count && got.sum == want.sum && (c.unordered || got.order == want.order)
	if c.Lossy {
		// Distinct items from 0 up add up to at least this much.
		agrees = got.count > 0 && got.count <= int64(c.Size) && got.sum >= got.count*(got.count-1)/2
	}
	if !agrees {
		return fmt.Errorf("%s: %s delivered %d items with sum %d and order %d, not %d with %d and %d",
			c.Name(), contender, got.count, got.sum, got.order, want.count, want.sum, want.order)
	}
	return nil
}

// Benchmark runs the case for each Go contender as a sub-benchmark, for profiling.
func (c Case) Benchmark(b *testing.B) {
	in := newInput(c.Element, c.Size)
	for _, contender := range goContenders() {
		run, ok := contender.workloads[c.key()]
		if !ok {
			continue
		}
		b.Run(contender.name, func(b *testing.B) {
			b.ReportAllocs()
			t := new(tally)
			for b.Loop() {
				if err := run(in, t); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*c.Size), "ns/item")
		})
	}
}

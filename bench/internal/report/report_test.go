package report

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/bench/internal/results"
)

func timed(workload string, concurrent bool, nanos map[string]float64) results.Case {
	c := results.Case{Workload: workload, Element: "int", Size: 1_000_000, Concurrent: concurrent, Timings: map[string]results.Timing{}}
	for contender, n := range nanos {
		c.Timings[contender] = results.Timing{Nanos: results.Samples{n * 3, n, n / 2}}
	}
	return c
}

func TestPageComputesAimsAndLosses(t *testing.T) {
	file := &results.File{
		Streams: &results.Streams{Cases: []results.Case{
			timed("chain2", false, map[string]float64{"sluice": 4, "reactor": 3, "rxjava": 2, "ro": 40, "hand": 1}),
			timed("hop-256", true, map[string]float64{"sluice": 10, "reactor": 320, "rxjava": 400, "hand": 5}),
		}},
		Job: &results.Job{},
		Versus: &results.Versus{Pairs: []results.Pair{
			{Package: "flux", Name: "Sort", Scale: "size", N: 10, Sluice: results.Samples{10}, Hand: results.Samples{10}},
			{Package: "flux", Name: "Sort", Scale: "size", N: 100, Sluice: results.Samples{300}, Hand: results.Samples{100}},
		}},
		Memory: &results.Memory{Watches: []results.Watch{{Strategy: "Drop", Took: 1e9, Heap: results.Samples{1024, 2048}}}},
	}
	for contender, rate := range map[string]float64{"bare": 100, "copy": 75, "java": 80, "vertx": 30} {
		file.Job.Copies = append(file.Job.Copies, results.Copy{Database: "MySQL", Contender: contender, Rate: rate, Rates: results.Samples{rate}, PeakRSS: 1})
	}
	dir := t.TempDir()
	if err := Write(file, dir); err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile(filepath.Join(dir, "performance.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"geometric mean of all cases | ≥ 3x | 4.00x | yes |",
		"in each synchronous case | ≥ 1x | 0.50x | **no** |",
		"Map and Filter against ro | ≥ 8x | 10.0x | yes |",
		"Create against a 256-slot channel | ≥ 2x | not measured |",
		"against bare inserts | ≥ 0.7x | 0.75x | yes |",
		"tuned Java loop | ≥ 1x | 0.94x | **no** |",
		"hand-written code | ≤ 2x | 3.00x at worst (flux Sort, size=100) | **no**, in 1 of 2 |",
		"against a small one | ≤ 1.5x | 3.00x | **no** |",
		"- chain2 × 1,000,000: Reactor is 1.33x as fast, RxJava is 2.00x as fast\n",
		"- hop-256 × 1,000,000: a channel is 2.00x as fast\n",
	} {
		if !strings.Contains(string(page), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

// Package results holds what the benchmark measured, as it is kept in results.json.
package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"
)

const formatVersion = 1

// File is every section's latest run. A section is replaced whole, so its
// ratios always come from one run.
type File struct {
	Version int
	Streams *Streams `json:",omitempty"`
	Job     *Job     `json:",omitempty"`
	Versus  *Versus  `json:",omitempty"`
	Memory  *Memory  `json:",omitempty"`
}

// Run says when and on what a section ran.
type Run struct {
	Started  time.Time
	Took     time.Duration
	Hardware string
	Versions []string
}

// Samples are repeated measurements of one figure.
type Samples []float64

// Median returns the middle sample.
func (s Samples) Median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

// Spread returns half the samples' range, as a share of their median.
func (s Samples) Spread() float64 { return (slices.Max(s) - slices.Min(s)) / 2 / s.Median() }

// Streams is the comparison of stream libraries.
type Streams struct {
	Run
	JMH    JMH
	Cases  []Case
	Probes []Probe
}

// JMH is how many iterations of 200 ms a JVM contender gives each case.
type JMH struct{ WarmUps, Samples int }

// Case is one workload at one size, timed for each contender that can express it.
type Case struct {
	Workload, About, Element string
	Size                     int
	Concurrent, Lossy        bool
	Timings                  map[string]Timing
}

// Name is what a filter matches.
func (c Case) Name() string { return fmt.Sprintf("%s/%s/%d", c.Workload, c.Element, c.Size) }

// Timing is one contender's figures, per item.
type Timing struct {
	Nanos     Samples
	Bytes     float64
	Allocs    float64 // zero on the JVM, which counts only bytes
	Delivered int64   // in the last run
}

// Probe is one contender's hop at a low rate and at rest.
type Probe struct {
	Contender string
	P50, P99  Samples       // microseconds
	IdleBytes int64         // per subscription
	IdleCPU   time.Duration // per second, for all subscriptions
}

// Job is the main job: a Kafka topic into a table.
type Job struct {
	Run
	Rounds  int
	Records int
	Limit   time.Duration // of one copy
	Copies  []Copy
}

// Copy is one contender's run of the main job on one database.
type Copy struct {
	Database, Contender string
	Rows                int
	Took                time.Duration // from the start of the process
	Rate                float64       // rows a second in the steady state
	Rates               Samples       // the same, by thirds
	CPUPerRow           time.Duration // the contender's own, in the steady state
	PeakRSS             int64
}

// Versus is the comparison of single parts with hand-written equivalents.
type Versus struct {
	Run
	Pairs []Pair
}

// Pair is one part at one scale. Its figures are per run.
type Pair struct {
	Package, Name, Scale     string
	N                        int
	Sluice, Hand             Samples
	SluiceAllocs, HandAllocs float64
}

// SamePart reports whether two pairs differ only in N.
func (p Pair) SamePart(other Pair) bool {
	return p.Package == other.Package && p.Name == other.Name && p.Scale == other.Scale
}

// Memory is the live heap over time, with a fast producer and a slow consumer.
type Memory struct {
	Run
	Watches []Watch
}

// Watch is one overflow strategy's run.
type Watch struct {
	Strategy           string
	Offered, Delivered int64
	Took               time.Duration
	Heap               Samples // bytes, at even intervals
}

// Load reads a results file. A missing one is empty.
func Load(path string) (*File, error) {
	file := &File{Version: formatVersion}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if file.Version != formatVersion {
		return nil, fmt.Errorf("%s has format version %d, not %d: delete it and measure again", path, file.Version, formatVersion)
	}
	return file, nil
}

// Save writes the file.
func (f *File) Save(path string) error {
	data, err := json.MarshalIndent(f, "", "\t")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(data, '\n'), 0o644)
}

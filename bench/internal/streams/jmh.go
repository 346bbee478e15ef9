package streams

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/sluice/sluice/bench/internal/jvm"
	"github.com/sluice/sluice/bench/internal/results"
)

// The throughput collector, with a heap that never has to grow.
var jvmFlags = []string{"-XX:+UseParallelGC", "-Xms1g", "-Xmx1g"}

type jmhResult struct {
	Params           struct{ Library string }
	PrimaryMetric    struct{ RawData [][]float64 }
	SecondaryMetrics map[string]struct{ Score json.RawMessage }
}

// measureJVM times a case in one fork for each library.
func measureJVM(ctx context.Context, module *jvm.Module, j results.JMH, c Case, libraries []string) ([]outcome, error) {
	dir, err := os.MkdirTemp("", "sluice-jmh")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	// The first two flags only make the host JVM start sooner: -jvmArgs replaces them in a fork.
	_, err = output(ctx, dir, module.Command("-XX:TieredStopAtLevel=1", "-Djmh.blackhole.mode=COMPILER",
		"org.openjdk.jmh.Main", "-f", "1", "-foe", "true", "-prof", "gc", "-jvmArgs", strings.Join(jvmFlags, " "),
		"-wi", strconv.Itoa(j.WarmUps), "-w", "200ms", "-i", strconv.Itoa(j.Samples), "-r", "200ms",
		"-p", "library="+strings.Join(libraries, ","), "-p", "workload="+c.key(),
		"-p", "element="+c.Element, "-p", "size="+strconv.Itoa(c.Size), "-rf", "json", "-rff", "jmh.json"))
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(dir, "jmh.json"))
	if err != nil {
		return nil, err
	}
	var forks []jmhResult
	if err := json.Unmarshal(data, &forks); err != nil {
		return nil, fmt.Errorf("reading JMH's results: %w", err)
	}
	outcomes := make([]outcome, len(forks))
	for i, fork := range forks {
		if outcomes[i], err = fork.outcome(dir, float64(c.Size)); err != nil {
			return nil, fmt.Errorf("reading JMH's results: %w", err)
		}
	}
	return outcomes, nil
}

func (r jmhResult) outcome(dir string, items float64) (outcome, error) {
	o := outcome{contender: r.Params.Library}
	var bytes float64
	if err := json.Unmarshal(r.SecondaryMetrics["gc.alloc.rate.norm"].Score, &bytes); err != nil {
		return o, err
	}
	o.timing = results.Timing{Bytes: bytes / items}
	for _, nanos := range r.PrimaryMetric.RawData[0] {
		o.timing.Nanos = append(o.timing.Nanos, nanos/items)
	}
	text, err := os.ReadFile(filepath.Join(dir, o.contender+".tally"))
	if err != nil {
		return o, err
	}
	_, err = fmt.Sscan(string(text), &o.tally.count, &o.tally.sum, &o.tally.order)
	return o, err
}

func output(ctx context.Context, dir string, command []string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir = dir
	text, err := cmd.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", filepath.Base(command[0]), err, text)
	}
	return text, nil
}

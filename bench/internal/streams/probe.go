package streams

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"github.com/sluice/sluice/bench/internal/results"
)

// Probe.java has the same figures.
const (
	warmItems, timedItems = 5_000, 20_000
	itemGap               = 100 * time.Microsecond
	idleSubscriptions     = 10_000
)

// windowItems is how many delays give one sample of each percentile.
const windowItems = 2_000

// probeOutput is what a probe's process prints.
type probeOutput struct {
	Delays    []float64
	IdleBytes int64
	IdleCPU   time.Duration
}

// runProbe gives a probe a process of its own, where it finds no goroutines or heap to reuse.
func runProbe(ctx context.Context, name string, command []string) (results.Probe, error) {
	text, err := output(ctx, "", command)
	if err != nil {
		return results.Probe{}, err
	}
	var out probeOutput
	if err := json.Unmarshal(text, &out); err != nil {
		return results.Probe{}, fmt.Errorf("reading the probe of %s: %w", name, err)
	}
	if len(out.Delays) != timedItems {
		return results.Probe{}, fmt.Errorf("%s delivered %d of %d items", name, len(out.Delays), timedItems)
	}
	probe := results.Probe{Contender: name, IdleBytes: out.IdleBytes, IdleCPU: out.IdleCPU}
	for window := range slices.Chunk(out.Delays, windowItems) {
		slices.Sort(window)
		probe.P50, probe.P99 = append(probe.P50, window[windowItems/2]/1e3), append(probe.P99, window[windowItems*99/100]/1e3)
	}
	return probe, nil
}

// Probe measures a Go contender's hop at 10,000 items a second and at rest, and prints the figures as JSON.
func Probe(ctx context.Context, name string) error {
	contenders := goContenders()
	i := slices.IndexFunc(contenders, func(c contender) bool { return c.name == name })
	if i < 0 {
		return fmt.Errorf("no Go contender is called %q", name)
	}
	delays := make([]float64, 0, warmItems+timedItems)
	start := time.Now()
	err := contenders[i].pushedHop(func(emit func(int64)) {
		// The producer spins, since a sleep this short is not kept to.
		for sent, due := 0, time.Duration(0); sent < warmItems+timedItems; {
			if now := time.Since(start); now >= due {
				emit(int64(now))
				sent, due = sent+1, now+itemGap
			}
		}
	}, func(sent int64) { delays = append(delays, float64(int64(time.Since(start))-sent)) })
	if err != nil {
		return err
	}

	before := liveBytes()
	for range idleSubscriptions {
		contenders[i].idleHop(ctx)
	}
	bytes := (liveBytes() - before) / idleSubscriptions
	cpu := cpuTime()
	time.Sleep(time.Second)
	return json.NewEncoder(os.Stdout).Encode(probeOutput{delays[warmItems:], bytes, cpuTime() - cpu})
}

// liveBytes counts heap and stacks, once goroutines have had time to start or end.
func liveBytes() int64 {
	time.Sleep(200 * time.Millisecond)
	runtime.GC()
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc + stats.StackInuse)
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

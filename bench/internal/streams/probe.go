package streams

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"github.com/sluice/sluice/bench/internal/jvm"
	"github.com/sluice/sluice/bench/internal/results"
)

// Probe.java has the same figures.
const (
	warmItems, timedItems = 5_000, 15_000
	itemGap               = 100 * time.Microsecond
	idleSubscriptions     = 10_000
)

// probe measures a hop at 10,000 items a second, and at rest.
func (c contender) probe() (results.Probe, error) {
	probe := results.Probe{Contender: c.name}
	delays := make([]time.Duration, 0, warmItems+timedItems)
	start := time.Now()
	err := c.pushedHop(func(emit func(int64)) {
		// The producer spins, since a sleep this short is not kept to.
		for sent, due := 0, time.Duration(0); sent < cap(delays); {
			if now := time.Since(start); now >= due {
				emit(int64(now))
				sent, due = sent+1, now+itemGap
			}
		}
	}, func(sent int64) { delays = append(delays, time.Since(start)-time.Duration(sent)) })
	if err != nil {
		return probe, err
	}
	if len(delays) != cap(delays) {
		return probe, fmt.Errorf("%s delivered %d of %d items", c.name, len(delays), cap(delays))
	}
	delays = delays[warmItems:]
	slices.Sort(delays)
	probe.P50, probe.P99 = delays[timedItems/2], delays[timedItems*99/100]

	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	before := liveBytes()
	for range idleSubscriptions {
		c.idleHop(ctx)
	}
	probe.IdleBytes = (liveBytes() - before) / idleSubscriptions
	cpu := cpuTime()
	time.Sleep(time.Second)
	probe.IdleCPU = cpuTime() - cpu
	return probe, nil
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

func probeJVM(ctx context.Context, module *jvm.Module, library string) (results.Probe, error) {
	probe := results.Probe{Contender: library}
	text, err := output(ctx, "", module.Command(slices.Concat(jvmFlags, []string{"bench.Probe", library})...))
	if err != nil {
		return probe, err
	}
	if _, err := fmt.Sscan(text, &probe.P50, &probe.P99, &probe.IdleBytes, &probe.IdleCPU); err != nil {
		return probe, fmt.Errorf("reading %q: %w", text, err)
	}
	return probe, nil
}

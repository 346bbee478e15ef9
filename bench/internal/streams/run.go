package streams

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/sluice/sluice/bench/internal/jvm"
	"github.com/sluice/sluice/bench/internal/results"
)

// probeCase is the name under which a filter finds the latency and idle figures.
const probeCase = "latency-idle"

type comparison struct {
	contenders []contender
	libraries  []string
	module     *jvm.Module
	jmh        results.JMH
}

// Run measures the chosen cases, one after the other with all their
// contenders, and prints each as it ends.
func Run(ctx context.Context, filter results.Filter, jmh results.JMH) (*results.Streams, error) {
	section := &results.Streams{Run: results.Start("ro", "rill"), JMH: jmh}
	defer section.Finish()
	c := comparison{
		contenders: slices.DeleteFunc(goContenders(), func(c contender) bool { return !filter.Contender(c.name) }),
		libraries:  slices.DeleteFunc([]string{"reactor", "rxjava"}, func(name string) bool { return !filter.Contender(name) }),
		jmh:        jmh,
	}
	var err error
	if len(c.libraries) > 0 {
		if c.module, err = jvm.Build(ctx, "streams"); err != nil {
			return nil, err
		}
		section.Versions = append(section.Versions, c.module.Versions("reactor-core", "rxjava", "jmh-core")...)
	}
	for _, chosen := range Cases() {
		if !filter.Case(chosen.Name()) {
			continue
		}
		if chosen.Timings, err = c.timings(ctx, chosen); err != nil {
			return nil, err
		}
		section.Cases = append(section.Cases, chosen.Case)
	}
	if filter.Case(probeCase) {
		section.Probes, err = c.probes(ctx)
	}
	return section, err
}

func (c comparison) timings(ctx context.Context, chosen Case) (map[string]results.Timing, error) {
	in := newInput(chosen.Element, chosen.Size)
	want, err := chosen.expected(in)
	if err != nil {
		return nil, err
	}
	var outcomes []outcome
	for _, contender := range c.contenders {
		if run, ok := contender.workloads[chosen.key()]; ok {
			o, err := measure(run, in)
			if err != nil {
				return nil, fmt.Errorf("%s: %s: %w", chosen.Name(), contender.name, err)
			}
			o.contender = contender.name
			outcomes = append(outcomes, o)
		}
	}
	if c.module != nil {
		forks, err := measureJVM(ctx, c.module, c.jmh, chosen, c.libraries)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", chosen.Name(), err)
		}
		outcomes = append(outcomes, forks...)
	}

	timings, line := map[string]results.Timing{}, fmt.Sprintf("%-32s ns/item:", chosen.Name())
	for _, o := range outcomes {
		if err := chosen.check(o.contender, o.tally, want); err != nil {
			return nil, err
		}
		o.timing.Delivered = o.tally.count
		timings[o.contender] = o.timing
		line += fmt.Sprintf("  %s %.2f ±%.0f%%", o.contender, o.timing.Nanos.Median(), 100*o.timing.Nanos.Spread())
		if chosen.Lossy {
			line += fmt.Sprintf(" (%d delivered)", o.tally.count)
		}
	}
	fmt.Println(line)
	return timings, ctx.Err()
}

func (c comparison) probes(ctx context.Context) ([]results.Probe, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	commands := map[string][]string{}
	for _, contender := range c.contenders {
		commands[contender.name] = []string{self, "-probe", contender.name}
	}
	for _, library := range c.libraries {
		commands[library] = c.module.Command(slices.Concat(jvmFlags, []string{"bench.Probe", library})...)
	}
	var probes []results.Probe
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		p, err := runProbe(ctx, name, commands[name])
		if err != nil {
			return nil, err
		}
		fmt.Printf("%s %-8s p50 %.1f µs  p99 %.1f µs  idle: %d bytes each, %v of CPU a second\n",
			probeCase, name, p.P50.Median(), p.P99.Median(), p.IdleBytes, p.IdleCPU)
		probes = append(probes, p)
	}
	return probes, nil
}

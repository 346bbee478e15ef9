// Command bench measures Sluice beside its peers, keeps the figures in
// results.json and renders docs/performance.md from them. Run it in this folder.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
	"time"

	"github.com/sluice/sluice/bench/internal/job"
	"github.com/sluice/sluice/bench/internal/memory"
	"github.com/sluice/sluice/bench/internal/report"
	"github.com/sluice/sluice/bench/internal/results"
	"github.com/sluice/sluice/bench/internal/streams"
	"github.com/sluice/sluice/bench/internal/versus"
)

const usage = `usage: go run . [FLAG...] [SECTION...]

The sections are streams, job, versus and memory; the default is all of them.
The section "page" measures nothing, and only renders the page again.
With -run or -only the figures are printed but not kept, and the default section is streams.

`

var measuredSections = []string{"streams", "job", "versus", "memory"}

type settings struct {
	filter     results.Filter
	jmh        results.JMH
	records    int
	rounds     int
	limit      time.Duration
	data, docs string
	probe      string
}

func main() {
	var s settings
	pattern := func(into **regexp.Regexp) func(string) error {
		return func(text string) (err error) { *into, err = regexp.Compile("(?i:" + text + ")"); return err }
	}
	flag.Func("run", "measure only the workloads, databases, parts or strategies that match `regexp`", pattern(&s.filter.Cases))
	flag.Func("only", "measure only the contenders that match `regexp`", pattern(&s.filter.Contenders))
	flag.IntVar(&s.jmh.WarmUps, "jmh-warm-ups", 8, "streams: JMH's warm-up iterations, of 200 ms each")
	flag.IntVar(&s.jmh.Samples, "jmh-samples", 5, "streams: JMH's timed iterations, of 200 ms each")
	flag.IntVar(&s.records, "records", 5_000_000, "job: the records in the topic")
	flag.IntVar(&s.rounds, "rounds", 5, "job: how often the contenders that the aims compare take turns")
	flag.DurationVar(&s.limit, "limit", 25*time.Second, "job: when a copy is stopped and rated on what it has done")
	flag.StringVar(&s.data, "data", "results.json", "the `file` that keeps the figures")
	flag.StringVar(&s.docs, "docs", "../docs", "the `folder` of the page")
	flag.StringVar(&s.probe, "probe", "", "print one Go `contender`'s raw latency and idle figures; the streams section runs this")
	flag.Usage = func() { fmt.Fprint(os.Stderr, usage); flag.PrintDefaults() }
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := s.run(ctx, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (s settings) run(ctx context.Context, sections []string) error {
	if s.probe != "" {
		return streams.Probe(ctx, s.probe)
	}
	filtered := s.filter != results.Filter{}
	if len(sections) == 0 {
		sections = measuredSections
		if filtered {
			sections = []string{"streams"}
		}
	}
	for _, section := range sections {
		if section != "page" && !slices.Contains(measuredSections, section) {
			return fmt.Errorf("no section is called %q (flags come first; see -h)", section)
		}
	}
	file, err := results.Load(s.data)
	if err != nil {
		return err
	}
	for _, section := range sections {
		if err := s.measure(ctx, section, file); err != nil {
			return fmt.Errorf("%s: %w", section, err)
		}
		if filtered {
			continue
		}
		if err := file.Save(s.data); err != nil {
			return err
		}
		if err := report.Write(file, s.docs); err != nil {
			return err
		}
	}
	return nil
}

func (s settings) measure(ctx context.Context, section string, file *results.File) (err error) {
	switch section {
	case "streams":
		file.Streams, err = streams.Run(ctx, s.filter, s.jmh)
	case "job":
		file.Job, err = job.Run(ctx, s.filter, s.records, s.rounds, s.limit)
	case "versus":
		file.Versus, err = versus.Run(ctx, s.filter)
	case "memory":
		file.Memory, err = memory.Run(ctx, s.filter)
	}
	return err
}

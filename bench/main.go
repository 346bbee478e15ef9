// Command bench measures Sluice beside its peers and writes docs/performance.md.
// Run it in this folder.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"regexp"

	"github.com/sluice/sluice/bench/internal/results"
	"github.com/sluice/sluice/bench/internal/streams"
)

func main() {
	var filter results.Filter
	var jmh streams.JMH
	flag.Func("run", "measure only the cases that match this `regexp`", func(s string) (err error) { filter.Cases, err = regexp.Compile(s); return err })
	flag.Func("only", "measure only the contenders that match this `regexp`", func(s string) (err error) { filter.Contenders, err = regexp.Compile(s); return err })
	flag.IntVar(&jmh.WarmUps, "jmh-warm-ups", 8, "JMH's warm-up iterations, of 200 ms each")
	flag.IntVar(&jmh.Samples, "jmh-samples", 5, "JMH's timed iterations, of 200 ms each")
	flag.Parse()
	if _, err := streams.Run(context.Background(), filter, jmh); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

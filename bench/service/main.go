//go:build unix

// Command service measures a service whose back end takes a second, on loopback.
// It stops by itself, and needs about 16,000 file descriptors a process.
//
// This process is the load generator and the back end. Each contender runs in a
// child process, so that its CPU and memory are its own.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"text/tabwriter"
	"time"

	"github.com/sluice/sluice/flux"
)

const (
	delay       = time.Second // of the back end
	warmUp      = 5 * time.Second
	poolWorkers = 500
)

var (
	rate     = flag.Int("rate", 10_000, "requests offered a second")
	limit    = flag.Int("limit", 12_000, "requests that the service takes in at a time")
	calls    = flag.Int("calls", 1, "calls of the back end for each request, from 1 to 10")
	duration = flag.Duration("duration", 30*time.Second, "of each measured run; the pool's is a third of it")
	only     = flag.String("run", "", "run only the cases whose name matches")
	profile  = flag.String("cpuprofile", "", "write the service's CPU profile to this file")
	child    = flag.String("serve", "", "be this contender (for the child process)")
	backEnd  = flag.String("backend", "", "the back end's address (for the child process)")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	if *child != "" {
		serve(*child, *backEnd, *calls, *limit)
		return
	}
	if *calls < 1 || *calls > 10 || *rate < 2 || *limit < 1 || *duration < time.Second {
		log.Fatal("-calls must be from 1 to 10, -rate at least 2, -limit at least 1 and -duration at least 1s")
	}
	wanted, err := regexp.Compile(*only)
	must(err)
	fmt.Printf("%s %s/%s, %d CPUs\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	if wanted.MatchString("MapAsync") {
		manyCalls()
	}
	// The cores are the service's too. GOGC in the environment is the service's alone.
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(2 << 30)
	address := startBackEnd()
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "case\tlimit\toffered/s\tserved/s\tshed/s\tfailed\tp50\tp99\tCPU/served\tallocated/served\tstacks\tpeak memory by thirds")
	for _, c := range []trial{
		{"sluice", "sluice", *calls, *limit, *rate, *duration},
		{"errgroup", "errgroup", *calls, *limit, *rate, *duration},
		{"pool", "pool", *calls, poolWorkers, *rate, *duration / 3},
		{"overload", "sluice", *calls, *rate / 2, *rate, *duration},
	} {
		if wanted.MatchString(c.name) {
			fmt.Fprintln(table, c.run(address))
		}
	}
	must(table.Flush())
}

func manyCalls() {
	const n = 100_000
	start := time.Now()
	results, err := flux.Range(0, n).MapAsync(n, func(_ context.Context, i int) (int, error) {
		time.Sleep(delay)
		return i, nil
	}).ToSlice(context.Background())
	must(err)
	fmt.Printf("%d calls of %v through MapAsync: %.2f s\n", len(results), delay, time.Since(start).Seconds())
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

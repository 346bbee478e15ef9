package main

import (
	"testing"

	"github.com/sluice/sluice/bench/internal/streams"
)

// BenchmarkStreams runs the Go side of the comparison, for profiling:
//
//	go test -bench 'Streams/chain5/int/1000000/sluice' -cpuprofile cpu.prof
func BenchmarkStreams(b *testing.B) {
	for _, c := range streams.Cases() {
		b.Run(c.Name(), c.Benchmark)
	}
}

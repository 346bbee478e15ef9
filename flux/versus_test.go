package flux_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/sluice/sluice/flux"
)

// A versus is one job done by Sluice and by hand. Each side takes n items and
// returns a checksum, and the two must agree.
type versus struct {
	name         string
	sluice, hand func(n int) int
	allocs       float64 // per item, where the job needs some
}

func benchmarkVersus(b *testing.B, cases []versus) {
	for _, c := range cases {
		for _, n := range []int{100, 100_000} {
			benchmarkSides(b, fmt.Sprintf("%s/size=%d", c.name, n), c, n)
		}
	}
}

func benchmarkSides(b *testing.B, name string, c versus, n int) {
	for i, side := range []func(int) int{c.sluice, c.hand} {
		b.Run(name+"/"+[...]string{"sluice", "hand"}[i], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				side(n)
			}
		})
	}
}

// testVersus checks that both sides agree, and that more items cost Sluice no
// more allocations than the case allows. It must not run beside parallel tests.
func testVersus(t *testing.T, cases []versus) {
	const few, many, growth = 1000, 5000, 0.02 // a slice or a map may grow
	for _, c := range cases {
		if got, want := c.sluice(few), c.hand(few); got != want {
			t.Errorf("%s: Sluice gives %d, and the hand-written loop %d", c.name, got, want)
		}
		allocs := func(n int) float64 { return testing.AllocsPerRun(2, func() { c.sluice(n) }) }
		if each := (allocs(many) - allocs(few)) / (many - few); each > c.allocs+growth {
			t.Errorf("%s: %.2f allocations per item, want %v", c.name, each, c.allocs)
		}
	}
}

// summed is the checksum of a stream.
func summed(f flux.Flux[int]) int {
	sum, add := newSum()
	if err := f.ForEach(context.Background(), add); err != nil {
		panic(err)
	}
	return *sum
}

// newSum returns a consumer that neither side can inline, and its checksum.
//
//go:noinline
func newSum() (sum *int, add func(int) error) {
	sum = new(int)
	return sum, func(v int) error { *sum += v; return nil }
}

// byHand makes a side of a loop that gives its results to add.
func byHand(loop func(n int, add func(int) error)) func(int) int {
	return func(n int) int {
		sum, add := newSum()
		loop(n, add)
		return *sum
	}
}

// onRange makes a side of stages that follow Range(0, n).
func onRange[P ints | oneInt](stages func(f flux.Flux[int], n int) P) func(int) int {
	return func(n int) int { return summed(ints(stages(flux.Range(0, n), n))) }
}

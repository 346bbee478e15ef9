package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/sluice/sluice/bench/internal/results"
)

var (
	streamContenders = []string{"sluice", "reactor", "rxjava", "ro", "rill", "hand"}
	jvmPeers         = []string{"reactor", "rxjava"}
	goPeers          = []string{"ro", "rill"}
)

// lead is how many times faster Sluice is than the fastest of the peers that ran the case.
func lead(c results.Case, peers []string) (ratio float64, ok bool) {
	best := math.Inf(1)
	for _, peer := range peers {
		if timing, ran := c.Timings[peer]; ran {
			best, ok = min(best, timing.Nanos.Median()), true
		}
	}
	return best / c.Timings["sluice"].Nanos.Median(), ok
}

func caseTitle(c results.Case) string {
	if c.Element != "int" {
		return fmt.Sprintf("%s, %s × %s", c.Workload, c.Element, count(c.Size))
	}
	return fmt.Sprintf("%s × %s", c.Workload, count(c.Size))
}

func ofKind(s *results.Streams, concurrent bool) []results.Case {
	return slices.DeleteFunc(slices.Clone(s.Cases), func(c results.Case) bool { return c.Concurrent != concurrent })
}

func contenderTable(more ...string) *table {
	headings := []string{"Case"}
	for _, contender := range streamContenders {
		headings = append(headings, ">"+titles[contender])
	}
	return newTable(append(headings, more...)...)
}

func contenderCells(c results.Case, cell func(results.Timing) string) []string {
	cells := []string{caseTitle(c)}
	for _, contender := range streamContenders {
		text := ""
		if timing, ran := c.Timings[contender]; ran {
			text = cell(timing)
		}
		cells = append(cells, text)
	}
	return cells
}

func streamTimes(s *results.Streams, concurrent bool) *table {
	t := contenderTable(">Lead on JVM", ">Lead on Go")
	for _, c := range ofKind(s, concurrent) {
		cells := contenderCells(c, func(t results.Timing) string { return median(t.Nanos) })
		for _, peers := range [][]string{jvmPeers, goPeers} {
			cell := ""
			if ratio, ok := lead(c, peers); ok {
				cell = boldIf(ratio < 1, times(ratio))
			}
			cells = append(cells, cell)
		}
		t.row(cells...)
	}
	return t
}

func allocations(s *results.Streams) *table {
	t := contenderTable()
	for _, c := range s.Cases {
		t.row(contenderCells(c, func(t results.Timing) string {
			if t.Allocs < 0.005 {
				return figure(t.Bytes)
			}
			return fmt.Sprintf("%s (%s)", figure(t.Bytes), figure(t.Allocs))
		})...)
	}
	return t
}

func deliveries(s *results.Streams) *table {
	t := contenderTable()
	for _, c := range s.Cases {
		if c.Lossy {
			t.row(contenderCells(c, func(t results.Timing) string {
				return fmt.Sprintf("%s (%s)", figure(1000/t.Nanos.Median()), count(t.Delivered))
			})...)
		}
	}
	return t
}

func workloads(s *results.Streams) *table {
	t := newTable("Workload", "What it does")
	for _, c := range slices.CompactFunc(slices.Clone(s.Cases), func(a, b results.Case) bool { return a.Workload == b.Workload }) {
		t.row(c.Workload, c.About)
	}
	return t
}

func probeOf(s *results.Streams, contender string) (results.Probe, bool) {
	i := slices.IndexFunc(s.Probes, func(p results.Probe) bool { return p.Contender == contender })
	if i < 0 {
		return results.Probe{}, false
	}
	return s.Probes[i], true
}

func probes(s *results.Streams) *table {
	t := newTable("Contender", ">p50, µs", ">p99, µs", ">Bytes per idle subscription", ">Idle CPU, µs a second")
	for _, contender := range streamContenders {
		if p, ok := probeOf(s, contender); ok {
			t.row(titles[contender], median(p.P50), median(p.P99), count(p.IdleBytes), count(p.IdleCPU.Microseconds()))
		}
	}
	return t
}

// streamLosses lists each case in which another library, or a channel, is faster than Sluice.
func streamLosses(s *results.Streams) string {
	var lines []string
	for _, c := range s.Cases {
		var winners []string
		for _, peer := range streamContenders[1:] {
			if ratio, ok := lead(c, []string{peer}); ok && ratio < 1 && (peer != "hand" || c.Concurrent) {
				name := titles[peer]
				if peer == "hand" {
					name = "a channel"
				}
				winners = append(winners, fmt.Sprintf("%s is %s as fast", name, times(1/ratio)))
			}
		}
		if winners != nil {
			lines = append(lines, caseTitle(c)+": "+list(winners))
		}
	}
	return bullets(lines)
}

package report

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/bench/internal/results"
)

func copyOf(j *results.Job, database, contender string) results.Copy {
	return j.Copies[slices.IndexFunc(j.Copies, func(c results.Copy) bool { return c.Database == database && c.Contender == contender })]
}

func databases(j *results.Job) (names []string) {
	for _, c := range j.Copies {
		names = append(names, c.Database)
	}
	return slices.Compact(names)
}

func copies(j *results.Job) *table {
	t := newTable("Database", "Contender", ">Rows a second", ">Of bare inserts", ">CPU per row, µs", ">Peak RSS, MiB", ">Rows stored", ">Seconds")
	for _, c := range j.Copies {
		t.row(c.Database, titles[c.Contender], withSpread(c.Rate, c.Rates), fmt.Sprintf("%.0f%%", 100*c.Rate/copyOf(j, c.Database, "bare").Rate),
			figure(float64(c.CPUPerRow)/1e3), count(c.PeakRSS>>20), count(c.Rows), figure(c.Took.Seconds()))
	}
	return t
}

func partTitle(p results.Pair) string {
	return fmt.Sprintf("%s %s, %s=%s", p.Package, p.Name, p.Scale, count(p.N))
}

func slowdown(p results.Pair) float64 { return p.Sluice.Median() / p.Hand.Median() }

// growth is Sluice's cost per unit of N, over the same at the next smaller N.
func growth(v *results.Versus, p results.Pair) (ratio float64, ok bool) {
	var smaller results.Pair
	for _, other := range v.Pairs {
		if other.SamePart(p) && other.N < p.N && other.N > smaller.N {
			smaller = other
		}
	}
	if smaller.N == 0 {
		return 0, false
	}
	return p.Sluice.Median() / float64(p.N) / (smaller.Sluice.Median() / float64(smaller.N)), true
}

func pairs(v *results.Versus) *table {
	t := newTable("Part", ">Sluice, ns", ">By hand, ns", ">Time taken", ">Growth", ">Allocations", ">By hand")
	for _, p := range v.Pairs {
		n, grown := float64(p.N), ""
		if ratio, ok := growth(v, p); ok {
			grown = times(ratio)
		}
		t.row(partTitle(p), withSpread(p.Sluice.Median()/n, p.Sluice), withSpread(p.Hand.Median()/n, p.Hand),
			boldIf(slowdown(p) > maxSlowdown, times(slowdown(p))), grown, count(int(p.SluiceAllocs)), count(int(p.HandAllocs)))
	}
	return t
}

func watches(m *results.Memory) *table {
	t := newTable("Strategy", ">Offered", ">Delivered", ">Seconds", ">Least heap, KiB", ">Most heap, KiB")
	for _, w := range m.Watches {
		t.row(w.Strategy, count(w.Offered), count(w.Delivered), figure(w.Took.Seconds()),
			figure(slices.Min(w.Heap)/1024), figure(slices.Max(w.Heap)/1024))
	}
	return t
}

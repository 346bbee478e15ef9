package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/sluice/sluice/bench/internal/results"
)

// maxSlowdown is how much longer than hand-written code a part may take.
const maxSlowdown = 2

// A ratio is one measured comparison, and what it was measured on.
type ratio struct {
	of    string
	value float64
}

// targets is the table of aims. Each is met only if all its ratios are on the right side of the bound.
type targets struct{ *table }

func (t targets) atLeast(aim string, bound float64, ratios ...ratio) {
	t.add(aim, fmt.Sprintf("≥ %gx", bound), ratios, func(r ratio) float64 { return r.value - bound })
}

func (t targets) atMost(aim string, bound float64, ratios ...ratio) {
	t.add(aim, fmt.Sprintf("≤ %gx", bound), ratios, func(r ratio) float64 { return bound - r.value })
}

func (t targets) add(aim, bound string, ratios []ratio, margin func(ratio) float64) {
	if len(ratios) == 0 {
		t.row(aim, bound, "not measured", "")
		return
	}
	worst := slices.MinFunc(ratios, func(a, b ratio) int { return cmp.Compare(margin(a), margin(b)) })
	measured, verdict := times(worst.value), "yes"
	if len(ratios) > 1 {
		measured = fmt.Sprintf("%s at worst (%s)", measured, worst.of)
	}
	if missed := slices.DeleteFunc(slices.Clone(ratios), func(r ratio) bool { return margin(r) >= 0 }); len(missed) > 0 {
		verdict = "**no**"
		if len(ratios) > 1 {
			verdict += fmt.Sprintf(", in %d of %d", len(missed), len(ratios))
		}
	}
	t.row(aim, bound, measured, verdict)
}

func geometricMean(ratios []ratio) []ratio {
	if len(ratios) == 0 {
		return nil
	}
	var logs float64
	for _, r := range ratios {
		logs += math.Log(r.value)
	}
	return []ratio{{value: math.Exp(logs / float64(len(ratios)))}}
}

func leads(cases []results.Case, peers ...string) (ratios []ratio) {
	for _, c := range cases {
		if value, ok := lead(c, peers); ok {
			ratios = append(ratios, ratio{caseTitle(c), value})
		}
	}
	return ratios
}

func targetTable(file *results.File) *table {
	t := targets{newTable("Measure", "Aim", "Measured", "Met")}
	if file.Streams != nil {
		t.streams(file.Streams)
	}
	if file.Job != nil {
		t.job(file.Job)
	}
	if file.Versus != nil {
		t.versus(file.Versus)
	}
	return t.table
}

func (t targets) streams(s *results.Streams) {
	// long picks the workloads' cases of a million ints.
	long := func(workloads ...string) []results.Case {
		return slices.DeleteFunc(slices.Clone(s.Cases), func(c results.Case) bool {
			return c.Element != "int" || c.Size != 1_000_000 || !slices.Contains(workloads, c.Workload)
		})
	}
	t.atLeast("Speed against the faster of Reactor and RxJava: geometric mean of all cases", 3, geometricMean(leads(s.Cases, jvmPeers...))...)
	t.atLeast("The same, in each concurrent case", 2, leads(ofKind(s, true), jvmPeers...)...)
	t.atLeast("The same, in each synchronous case", 1, leads(ofKind(s, false), jvmPeers...)...)
	t.atLeast("The same, on chains of 2 and 5 stages with a million ints", 2, leads(long("chain2", "chain5"), jvmPeers...)...)
	t.atLeast("Speed against the faster of ro and rill: geometric mean of the cases that they can express", 10, geometricMean(leads(s.Cases, goPeers...))...)
	t.atLeast("The same, in each case", 5, leads(s.Cases, goPeers...)...)
	t.atLeast("Speed of Map and Filter against ro", 8, leads(long("chain2"), "ro")...)
	t.atLeast("Speed of a hop against a 256-slot channel", 3, leads(long("hop-256", "hop-mapped"), "hand")...)
	t.atLeast("Speed of Create against a 256-slot channel", 2, leads(long("create-buffer-1", "create-buffer-4"), "hand")...)
	ours, _ := probeOf(s, "sluice")
	if channel, ok := probeOf(s, "hand"); ok {
		t.atMost("p99 latency of a hop at 10,000 items a second, against a channel", 1.5, ratio{value: ours.P99.Median() / channel.P99.Median()})
	}
}

func (t targets) job(j *results.Job) {
	against := func(peer string, figure func(results.Copy) float64) (ratios []ratio) {
		for _, database := range databases(j) {
			ratios = append(ratios, ratio{database, figure(copyOf(j, database, "copy")) / figure(copyOf(j, database, peer))})
		}
		return ratios
	}
	rate := func(c results.Copy) float64 { return c.Rate }
	t.atLeast("Speed of `sluice copy`, exactly once and with its defaults, against bare inserts", 0.7, against("bare", rate)...)
	t.atLeast("The same, against the Vert.x loop", 2, against("vertx", rate)...)
	t.atLeast("The same, against the tuned Java loop", 1, against("java", rate)...)
	t.atMost("Its peak RSS against the Vert.x loop", 0.25, against("vertx", func(c results.Copy) float64 { return float64(c.PeakRSS) })...)
}

func (t targets) versus(v *results.Versus) {
	var slowdowns, growths []ratio
	for _, p := range v.Pairs {
		slowdowns = append(slowdowns, ratio{partTitle(p), slowdown(p)})
		if value, ok := growth(v, p); ok {
			growths = append(growths, ratio{partTitle(p), value})
		}
	}
	t.atMost("Time of each other part against hand-written code", maxSlowdown, slowdowns...)
	t.atMost("Its cost per unit on a large input, against a small one", 1.5, growths...)
}

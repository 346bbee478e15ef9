package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/sluice/sluice/bench/internal/results"
)

var titles = map[string]string{
	"sluice": "Sluice", "reactor": "Reactor", "rxjava": "RxJava", "ro": "ro", "rill": "rill", "hand": "By hand",

	"bare":               "Bare inserts, two connections",
	"copy":               "sluice copy",
	"copy-listen":        "sluice copy --listen",
	"copy-1-writer":      "sluice copy --writers 1",
	"copy-at-least-once": "sluice copy, at least once",
	"library":            "Sluice library, exactly once",
	"sarama":             "Plain sarama loop",
	"java":               "Tuned Java loop",
	"vertx":              "Vert.x loop",
}

// A table is a Markdown table. A heading that starts with ">" aligns its column to the right.
type table struct{ text strings.Builder }

func newTable(headings ...string) *table {
	var names, rules []string
	for _, heading := range headings {
		name, right := strings.CutPrefix(heading, ">")
		names, rules = append(names, name), append(rules, map[bool]string{false: "---", true: "---:"}[right])
	}
	t := new(table)
	t.row(names...)
	t.row(rules...)
	return t
}

func (t *table) row(cells ...string) { t.text.WriteString("| " + strings.Join(cells, " | ") + " |\n") }

func (t *table) String() string { return strings.TrimSuffix(t.text.String(), "\n") }

func count[N int | int64](n N) string { return humanize.Comma(int64(n)) }

func list(items []string) string { return strings.Join(items, ", ") }

// figure gives about three digits.
func figure(v float64) string {
	switch {
	case v >= 100 || v < 0.005:
		return humanize.Comma(int64(math.Round(v)))
	case v >= 10:
		return fmt.Sprintf("%.1f", v)
	default:
		return fmt.Sprintf("%.2f", v)
	}
}

// times never rounds a small ratio to zero.
func times(ratio float64) string {
	if ratio < 0.1 {
		return fmt.Sprintf("%.2gx", ratio)
	}
	return figure(ratio) + "x"
}

func withSpread(v float64, samples results.Samples) string {
	return fmt.Sprintf("%s ±%.0f%%", figure(v), 100*samples.Spread())
}

func median(samples results.Samples) string { return withSpread(samples.Median(), samples) }

func boldIf(loss bool, text string) string {
	if loss {
		return "**" + text + "**"
	}
	return text
}

func bullets(lines []string) string {
	if len(lines) == 0 {
		return "None."
	}
	return "- " + strings.Join(lines, "\n- ")
}

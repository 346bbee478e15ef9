package inspect

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/sluice/sluice/reactive"
)

// String returns a table for each pipeline.
func (s Snapshot) String() string {
	tables := make([]string, len(s.Pipelines))
	for at, pipeline := range s.Pipelines {
		tables[at] = pipeline.String()
	}
	return strings.Join(tables, "\n")
}

// String returns the explanation and a table of the stages, with the bottleneck marked.
func (p Pipeline) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s\n", printable(p.Name), printable(p.Explanation))
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  STAGE\tDEMAND\tQUEUE\tIN\tOUT\tWORKING\tNO DEMAND\tNO ITEMS\tNOTES")
	for at, stage := range p.Stages {
		mark, demand, queue := "  ", strconv.FormatInt(stage.Demand, 10), "-"
		if at == p.Bottleneck {
			mark = "> "
		}
		if stage.Feeds < 0 {
			demand = "-"
		} else if stage.Demand == reactive.Unbounded {
			demand = "unbounded"
		}
		if stage.Capacity > 0 {
			queue = fmt.Sprintf("%d/%d", stage.Queued, stage.Capacity)
		} else if stage.Capacity < 0 {
			queue = strconv.Itoa(stage.Queued)
		}
		fmt.Fprintf(table, "%s%s\t%s\t%s\t%d\t%d\t%v\t%v\t%v\t%s\n", mark, printable(stage.Name), demand, queue, stage.In, stage.Out,
			rounded(stage.Working), rounded(stage.WaitingForDemand), rounded(stage.WaitingForItems), printable(stage.notes()))
	}
	_ = table.Flush() // a strings.Builder cannot fail
	return text.String()
}

func (s Stage) notes() string {
	var notes []string
	for at, n := range []int64{s.Discards.Filtered, s.Discards.Overflow, s.Discards.Cancelled, s.Discards.Failed} {
		if n > 0 {
			notes = append(notes, fmt.Sprint(reactive.Filtered+reactive.Reason(at), " ", n))
		}
	}
	for _, note := range [][2]string{{"on ", s.Worker}, {"item ", s.Item}, {"error ", s.Error}} {
		if note[1] != "" {
			notes = append(notes, note[0]+note[1])
		}
	}
	if len(notes) == 0 {
		return "-"
	}
	return strings.Join(notes, ", ")
}

func rounded(d time.Duration) time.Duration { return d.Round(100 * time.Millisecond) }

// printable escapes what a terminal would act on.
func printable(text string) string {
	quoted := strconv.QuoteToGraphic(text)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], "\\\"", "\"")
}

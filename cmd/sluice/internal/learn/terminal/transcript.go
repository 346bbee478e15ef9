// Package terminal plays a lesson as text: live on a terminal, and as a transcript elsewhere.
package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/sluice/sluice/cmd/sluice/internal/console"
	"github.com/sluice/sluice/cmd/sluice/internal/learn/lab"
)

const transcriptWidth = 100

// List prints the lessons' names and titles.
func List(out io.Writer, lessons []*lab.Lesson) {
	for _, lesson := range lessons {
		fmt.Fprintf(out, "  %-12s%s\n", lesson.Name, lesson.Title)
	}
}

// Transcribe plays the lesson's script, and prints plain lines.
func Transcribe(ctx context.Context, out io.Writer, lesson *lab.Lesson) error {
	l, err := lab.New(lesson, nil)
	if err != nil {
		return err
	}
	var knobs []string
	for _, knob := range lesson.Knobs {
		knobs = append(knobs, knob.Label+": "+knob.Text(knob.Default))
	}
	fmt.Fprintf(out, "%s\n\n%s\n\n%s\n\n", lesson.Title, strings.Join(wrap(lesson.Summary, transcriptWidth), "\n"), strings.Join(knobs, ". "))

	script, due := lesson.Script, time.Second
	for frame, err := range l.Play(ctx) {
		if err != nil {
			return err
		}
		now := time.Duration(frame.Seconds * float64(time.Second))
		over := now >= script.Length || frame.Ended != ""
		var text strings.Builder
		for _, event := range frame.Events {
			if script.Events && event.Text != "" {
				fmt.Fprintln(&text, sentence(frame, event))
			}
		}
		if over || !script.Events && now >= due {
			due += time.Second
			if script.Events {
				text.WriteString("\n")
			}
			tabulate(&text, lesson, frame)
		}
		if script.CrashAt > 0 && now >= script.CrashAt {
			script.CrashAt = 0
			l.Crash()
			fmt.Fprintf(&text, "%4.1fs  CRASH. Each consumer dies, and is started again.\n\n", frame.Seconds)
		}
		if _, err := io.WriteString(out, text.String()); err != nil || over {
			return err
		}
	}
	return errors.New("interrupted")
}

func tabulate(out io.Writer, lesson *lab.Lesson, frame lab.Frame) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, lane := range frame.Lanes {
		cells := []string{fmt.Sprintf("%4.1fs", frame.Seconds), lane.Name, load(lesson, lane), figures(lane)}
		for _, more := range []string{runners(lane), lane.Note} {
			if more != "" {
				cells[len(cells)-1] += "; " + more
			}
		}
		for i := range cells {
			cells[i] = console.Line(cells[i])
		}
		fmt.Fprintln(table, strings.TrimRight(strings.Replace(strings.Join(cells, "\t"), "\t; ", "\t", 1), "\t"))
	}
	fmt.Fprintln(table)
	_ = table.Flush() // into memory
}

func sentence(frame lab.Frame, event lab.Event) string {
	who := ""
	if len(frame.Lanes) > 1 {
		who = frame.Lanes[event.Lane].Name + ": "
	}
	if event.By != "" {
		who += "[" + event.By + "] "
	}
	return console.Line(fmt.Sprintf("%5.2fs  %s%s", event.Seconds, who, event.Text))
}

func load(lesson *lab.Lesson, lane lab.LaneView) string {
	return fmt.Sprintf("holds %s, lag %s %s", humanize.IBytes(uint64(lane.Memory)), humanize.FtoaWithDigits(lane.Lag, 1), lesson.LagUnit)
}

func figures(lane lab.LaneView) string {
	var parts []string
	for _, figure := range lane.Figures {
		parts = append(parts, fmt.Sprint(figure.Value, " ", figure.Name))
	}
	return strings.Join(parts, ", ")
}

// runners says on which goroutines a lane's two ends last ran.
func runners(lane lab.LaneView) string {
	if len(lane.Stages) < 2 || lane.Stages[0].By == "" {
		return ""
	}
	source, end := lane.Stages[0], lane.Stages[len(lane.Stages)-1]
	return fmt.Sprintf("%s on %s, %s on %s", source.Name, source.By, end.Name, end.By)
}

func wrap(text string, width int) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

package terminal

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/cmd/sluice/internal/console"
	"github.com/sluice/sluice/cmd/sluice/internal/learn/lab"
)

// A style is the parameter of an SGR escape sequence.
type style string

const (
	plain, bold, faint, inverse style = "0", "1", "2", "7"
	red, yellow, cyan           style = "31", "33", "36"
)

// paint fits text to a width. Text from a lesson reaches the screen only through it.
func (s style) paint(text string, width int) string {
	return fmt.Sprintf("\x1b[%sm%-*.*s\x1b[0m", s, width, width, console.Line(text))
}

// draw returns at most height lines. The summary gives way to the lanes, and the log to both.
func (p *player) draw(width, height int) []string {
	width = max(width-1, 8) // the last column would wrap
	keys := "↑↓ choose  ←→ change  space pause  s step  r restart  q quit"
	if p.lesson.Crashes {
		keys += "  c CRASH"
	}
	state := fmt.Sprintf("%.1f s", p.frame.Seconds)
	if p.frame.Paused {
		state += ", paused"
	}
	top := []string{bold.paint(fmt.Sprintf("%s (%s) %s", p.lesson.Title, state, p.frame.Ended), width)}
	body := slices.Concat(p.drawKnobs(width), []string{faint.paint(keys, width), ""}, p.drawLanes(width))
	if summary := wrap(p.lesson.Summary+" "+p.lesson.Try, width); 1+len(summary)+len(body) <= height {
		for _, line := range summary {
			top = append(top, plain.paint(line, width))
		}
	}
	lines := append(slices.Concat(top, body), "")
	for _, line := range p.log[len(p.log)-min(len(p.log), max(0, height-len(lines))):] {
		lines = append(lines, faint.paint(line, width))
	}
	return lines[:min(len(lines), max(1, height))]
}

func (p *player) drawKnobs(width int) (lines []string) {
	room := 0
	for i, knob := range p.lesson.Knobs {
		text, look := fmt.Sprintf(" %s: %s ", knob.Label, knob.Text(p.settings[knob.Name])), cyan
		if i == p.knob {
			look = inverse
		}
		size := min(width, utf8.RuneCountInString(text))
		if size > room {
			lines, room = append(lines, ""), width
		}
		lines[len(lines)-1] += look.paint(text, size)
		room -= size
	}
	return lines
}

func (p *player) drawLanes(width int) (lines []string) {
	var columns [][]string
	rows, each := 0, width/max(1, len(p.frame.Lanes))
	for _, lane := range p.frame.Lanes {
		column := drawLane(p.lesson, lane, max(1, each-1))
		columns, rows = append(columns, column), max(rows, len(column))
	}
	for row := range rows {
		var line strings.Builder
		for _, column := range columns {
			if row < len(column) {
				line.WriteString(column[row] + " ")
			} else {
				line.WriteString(strings.Repeat(" ", each))
			}
		}
		lines = append(lines, line.String())
	}
	return lines
}

func drawLane(lesson *lab.Lesson, lane lab.LaneView, width int) (lines []string) {
	add := func(s style, text string) {
		for _, line := range wrap(text, width) {
			lines = append(lines, s.paint(line, width))
		}
	}
	alarming := map[bool]style{true: red, false: plain}
	lines = append(lines, bold.paint(lane.Name, width))
	add(faint, lane.Origin)
	for _, stage := range lane.Stages {
		heading := []string{stage.Name, stage.Working}
		if stage.Capacity == 0 && stage.Queued > 0 {
			heading = append(heading, fmt.Sprintf("(%d held)", stage.Queued))
		}
		if stage.By != "" {
			heading = append(heading, "@"+stage.By)
		}
		lines = append(lines, plain.paint(strings.Join(strings.Fields(strings.Join(heading, " ")), " "), width))
		if stage.Capacity != 0 {
			lines = append(lines, cyan.paint(queueBar(stage), width))
		}
		if lesson.DrainLoop && stage.Depth > 0 {
			lines = append(lines, bold.paint(fmt.Sprintf(" WIP %d  %s", stage.WIP, stage.Owner), width))
		}
		if stage.Depth > 0 {
			lines = append(lines, yellow.paint(strings.Replace(fmt.Sprint("  ↑ wants ", stage.Demand), "-1", "all", 1), width))
		}
	}
	for _, figure := range lane.Figures {
		add(alarming[figure.Alarm], fmt.Sprint(figure.Value, " ", figure.Name))
	}
	for part := range strings.SplitSeq(load(lesson, lane), ", ") {
		add(plain, part)
	}
	add(cyan, strip(lane.Cells))
	add(alarming[lane.Alarm], lane.Note)
	return lines
}

func queueBar(stage lab.StageView) string {
	const slots = 8
	if stage.Capacity < 0 {
		return fmt.Sprintf(" %s %d", strings.Repeat("■", min(slots, stage.Queued)), stage.Queued)
	}
	size := min(slots, stage.Capacity)
	full := min(size, (stage.Queued*size+stage.Capacity-1)/stage.Capacity)
	return fmt.Sprintf(" %s%s %d/%d", strings.Repeat("■", full), strings.Repeat("·", size-full), stage.Queued, stage.Capacity)
}

// strip shows the cells on which something is happening, and where the commit ends.
func strip(cells []lab.Cell) string {
	marks := map[lab.State]string{lab.Waiting: "?", lab.Working: "*", lab.Done: "+", lab.Failed: "!", lab.Cancelled: "x"}
	var words []string
	for i, cell := range cells {
		if i > 0 && cells[i-1].Committed && !cell.Committed {
			words = append(words, "|")
		}
		if cell.State != lab.Idle {
			words = append(words, cell.Label+marks[cell.State])
		}
	}
	return strings.Join(words, " ")
}

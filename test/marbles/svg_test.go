package marbles

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/demand"
	"github.com/sluice/sluice/reactive"
)

// The background is left clear, so the colours are mid-tones that show on both white and black.
const style = `text{font:13px ui-monospace,Menlo,Consolas,monospace;fill:#737c87;text-anchor:middle}` +
	`path,rect{fill:none;stroke:#737c87;stroke-width:1.5}.name{text-anchor:end}.code{font-weight:bold;font-size:14px}` +
	`rect.in{fill:#2f6fdb;stroke:none}rect.out{fill:#8250df;stroke:none}text.in,text.out{fill:#fff}` +
	`rect.gone{stroke-dasharray:3 3}.end{stroke-width:3}.error{stroke:#e5484d;stroke-width:3}` +
	`rect.demand{fill:#1a9466;fill-opacity:.45;stroke:none}text.ask{fill:#1a9466;font-weight:bold}.small{font-size:11px}`

const (
	margin    = 84 // for the lanes' names
	minColumn = 46
	gap       = 4
)

// A picture has a column for each tick, wide enough for all that happened in it.
type picture struct {
	strings.Builder
	edges []int
	y     int
}

func (p *picture) printf(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

func (p *picture) text(x, y int, class, text string) {
	p.printf(`<text x="%d" y="%d" class="%s">%s</text>`, x, y, class, html.EscapeString(text))
}

func (p *picture) right() int { return p.edges[len(p.edges)-1] }

func (m mark) width() int {
	if m.kind >= completed {
		return 14
	}
	return max(26, 8*utf8.RuneCountInString(m.text)+14)
}

func (l *lane) at(tick int) (marks []mark, width int) {
	for _, m := range l.marks {
		if m.tick == tick {
			marks, width = append(marks, m), width+m.width()+gap
		}
	}
	return marks, width
}

func draw(code string, lanes []*lane) string {
	slices.SortStableFunc(lanes, func(a, b *lane) int { return cmp.Or(a.start-b.start, cmp.Compare(a.name, b.name)) })
	ticks := 10
	for _, l := range lanes {
		if len(l.marks) > 0 {
			ticks = max(ticks, l.marks[len(l.marks)-1].tick+1)
		}
	}
	p := &picture{edges: []int{margin}, y: 4}
	for tick := range ticks {
		column := minColumn
		for _, l := range lanes {
			_, width := l.at(tick)
			column = max(column, width+2*gap)
		}
		p.edges = append(p.edges, p.right()+column)
	}
	p.lanes(lanes, true)
	p.printf(`<rect x="%d" y="%d" width="%d" height="28" rx="6"/>`, margin, p.y+4, p.right()-margin)
	p.text((margin+p.right())/2, p.y+23, "code", code)
	p.y += 40
	p.lanes(lanes, false)
	p.text(margin-10, p.y+10, "name small", "second")
	for tick := range ticks {
		p.text(p.middle(tick), p.y+10, "small", strconv.Itoa(tick))
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img">`+
		"\n<title>%s</title>\n<style>%s</style>\n%s</svg>\n", p.right()+8, p.y+16, html.EscapeString(code), style, p)
}

func (p *picture) middle(tick int) int { return (p.edges[tick] + p.edges[tick+1]) / 2 }

func (p *picture) lanes(lanes []*lane, inputs bool) {
	for _, l := range lanes {
		if l.isInput == inputs {
			p.items(l)
			if l.requests != nil {
				p.demand(l)
			}
		}
	}
}

func (p *picture) items(l *lane) {
	y, from, class := p.y+16, p.edges[l.start], "out"
	if l.isInput {
		class = "in"
	}
	p.text(margin-10, y+4, "name", l.name)
	for tick := range len(p.edges) - 1 {
		marks, width := l.at(tick)
		x := p.middle(tick) - (width-gap)/2
		for _, m := range marks {
			middle := x + m.width()/2
			p.printf(`<path d="M%d %dH%d"/>`, from, y, x)
			switch m.kind {
			case item, discarded:
				look := map[kind]string{item: class, discarded: "gone"}[m.kind]
				p.printf(`<rect x="%d" y="%d" width="%d" height="26" rx="13" class="%s"/>`, x, y-13, m.width(), look)
				p.text(middle, y+4, look, m.text)
			case completed:
				p.printf(`<path d="M%d %dH%dm0 -12v24" class="end"/>`, x, y, middle)
			case failed:
				p.printf(`<path d="M%d %dl14 14m0 -14l-14 14" class="error"/>`, x, y-7)
			case cancelled:
				p.printf(`<path d="M%d %dl6 -18m1 18l6 -18" class="end"/>`, x, y+9)
			}
			from = x + m.width()
			x = from + gap
		}
	}
	if !l.ended() {
		p.printf(`<path d="M%d %dH%dm-7 -4l7 4l-7 4"/>`, from, y, p.right())
	}
	p.y += 34
}

// demand draws what was requested in each tick, over a bar for what is left at its end.
func (p *picture) demand(l *lane) {
	p.text(margin-10, p.y+16, "name small ask", "demand")
	var left int64
	for tick := l.start; tick < len(p.edges)-1; tick++ {
		if n := l.requests[tick]; n > 0 && left != reactive.Unbounded {
			left = demand.Add(left, n)
			label := "+" + strconv.FormatInt(n, 10)
			if n == reactive.Unbounded {
				label = "all"
			}
			p.text(p.middle(tick), p.y+9, "ask", label)
		}
		marks, _ := l.at(tick)
		for _, m := range marks {
			if m.kind >= completed {
				left = 0
			} else if left != reactive.Unbounded {
				left--
			}
		}
		if height := 3 * int(min(left, 4)); height > 0 {
			p.printf(`<rect x="%d" y="%d" width="%d" height="%d" class="demand"/>`, p.edges[tick], p.y+24-height, p.edges[tick+1]-p.edges[tick], height)
		}
	}
	p.y += 30
}

package report

import (
	"image/color"
	"math"
	"path/filepath"
	"slices"

	"github.com/sluice/sluice/bench/internal/results"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	chartWidth = 640
	rowHeight  = 17
)

// Colours and shapes both differ, for readers who cannot tell the colours apart.
var marks = []draw.GlyphStyle{
	{Color: color.RGBA{0, 90, 200, 255}, Shape: draw.CircleGlyph{}, Radius: 4.5},
	{Color: color.RGBA{0, 158, 115, 255}, Shape: draw.BoxGlyph{}, Radius: 3},
	{Color: color.RGBA{213, 94, 0, 255}, Shape: draw.PyramidGlyph{}, Radius: 3.5},
	{Color: color.RGBA{204, 121, 167, 255}, Shape: draw.RingGlyph{}, Radius: 3},
	{Color: color.RGBA{180, 130, 0, 255}, Shape: draw.CrossGlyph{}, Radius: 3},
	{Color: color.RGBA{90, 90, 90, 255}, Shape: draw.PlusGlyph{}, Radius: 3.5},
}

// A chartFolder's methods each write one chart, and return its link from the page.
type chartFolder string

func (f chartFolder) save(p *plot.Plot, name string, height vg.Length) (string, error) {
	return filepath.Base(string(f)) + "/" + name, p.Save(chartWidth, height, filepath.Join(string(f), name))
}

func newChart(xLabel string) *plot.Plot {
	p := plot.New()
	p.X.Label.Text, p.Legend.Top = xLabel, true
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{225}, color.Gray{225}
	p.Add(grid)
	return p
}

// dotChart has a row for each label and a kind of mark for each series.
func dotChart(xLabel string, labels, series []string, value func(row, series int) (float64, bool)) *plot.Plot {
	p := newChart(xLabel)
	for s, name := range slices.Backward(series) { // the first is drawn on top
		dots := &plotter.Scatter{GlyphStyle: marks[s]}
		for row := range labels {
			if x, ok := value(row, s); ok {
				dots.XYs = append(dots.XYs, plotter.XY{X: x, Y: float64(len(labels) - 1 - row)})
			}
		}
		p.Add(dots)
		p.Legend.Add(name, dots)
	}
	upwards := slices.Clone(labels)
	slices.Reverse(upwards)
	p.NominalY(upwards...)
	p.Y.Min, p.Y.Max = -0.6, float64(len(labels))-0.4
	return p
}

func (f chartFolder) streams(s *results.Streams, concurrent bool, name string) (string, error) {
	cases := ofKind(s, concurrent)
	var labels, series []string
	for _, c := range cases {
		labels = append(labels, caseTitle(c))
	}
	for _, contender := range streamContenders {
		series = append(series, titles[contender])
	}
	p := dotChart("nanoseconds per item; left is faster", labels, series, func(row, s int) (float64, bool) {
		timing, ran := cases[row].Timings[streamContenders[s]]
		if !ran {
			return 0, false
		}
		return timing.Nanos.Median(), true
	})
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, plot.LogTicks{Prec: -1}
	p.X.Min, p.X.Max = math.Pow(10, math.Floor(math.Log10(p.X.Min))), p.X.Max*8 // room for the legend
	return f.save(p, name, vg.Length(50+rowHeight*len(cases)))
}

func (f chartFolder) job(j *results.Job) (string, error) {
	servers := databases(j)
	rows := j.Copies[:len(j.Copies)/len(servers)]
	var labels []string
	for _, c := range rows {
		labels = append(labels, titles[c.Contender])
	}
	p := dotChart("thousands of rows a second; right is faster", labels, servers, func(row, s int) (float64, bool) {
		return copyOf(j, servers[s], rows[row].Contender).Rate / 1000, true
	})
	p.X.Min, p.X.Max = 0, p.X.Max*1.25
	return f.save(p, "job.svg", vg.Length(50+rowHeight*len(rows)))
}

func (f chartFolder) heap(m *results.Memory) (string, error) {
	p := newChart("seconds")
	p.Y.Label.Text = "live heap, KiB"
	for i, w := range m.Watches {
		line := &plotter.Line{LineStyle: draw.LineStyle{Color: marks[i].Color, Width: 1.5}}
		for at, bytes := range w.Heap {
			line.XYs = append(line.XYs, plotter.XY{X: w.Took.Seconds() * float64(at) / float64(len(w.Heap)), Y: bytes / 1024})
		}
		p.Add(line)
		p.Legend.Add(w.Strategy, line)
	}
	p.Y.Min, p.Y.Max = 0, p.Y.Max*1.6
	return f.save(p, "heap.svg", 200)
}

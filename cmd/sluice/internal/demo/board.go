package demo

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/sluice/sluice/cmd/sluice/internal/copier"
)

const (
	lineFormat = "%5s %9s %9s %7s %10s %8s %8s  %s"
	barWidth   = 16
)

// A board prints a line of figures for each beat.
type board struct {
	out       io.Writer
	stats     func() copier.Stats
	produced  func() int64
	perBar    float64 // records of lag that one mark stands for
	began     time.Time
	meter     copier.Meter
	peakLag   int64
	peakHeld  int
	peakBytes uint64
}

func newBoard(out io.Writer, script Script, stats func() copier.Stats, produced func() int64) *board {
	var hindered float64
	for _, phase := range phases {
		hindered += max(0, 1-phase.speed) * float64(phase.beats) * script.Beat.Seconds()
	}
	b := &board{out: out, stats: stats, produced: produced, perBar: hindered * float64(script.Rate) / barWidth, began: time.Now()}
	b.meter.Rate(0)
	fmt.Fprintf(out, "A producer writes %s JSON records a second to an embedded Kafka broker,\n"+
		"and sluice copy stores them in SQLite, exactly once.\n\n", humanize.Comma(int64(script.Rate)))
	b.print("time", "stored", "rows/s", "demand", "in flight", "heap", "lag", "")
	return b
}

func (b *board) print(cells ...any) {
	fmt.Fprintln(b.out, strings.TrimRight(fmt.Sprintf(lineFormat, cells...), " "))
}

func (b *board) caption(text string) { fmt.Fprintf(b.out, "\n%s\n", text) }

// line prints the figures, and reports whether all that was produced is stored.
func (b *board) line() (caughtUp bool) {
	stats, heap := b.stats(), liveHeap()
	lag := max(0, b.produced()-stats.Stored())
	b.peakLag, b.peakHeld, b.peakBytes = max(b.peakLag, lag), max(b.peakHeld, stats.Source.InFlight), max(b.peakBytes, heap)
	b.print(fmt.Sprintf("%.1fs", time.Since(b.began).Seconds()), humanize.Comma(stats.Stored()),
		humanize.Comma(b.meter.Rate(stats.Stored())), humanize.Comma(stats.Sink.Demand),
		humanize.Comma(int64(stats.Source.InFlight)), humanize.IBytes(heap), humanize.Comma(lag),
		strings.Repeat("#", min(barWidth, int(float64(lag)/b.perBar))))
	return lag == 0
}

func (b *board) sumUp() {
	fmt.Fprintf(b.out, "\nChecked every row: all %s records are stored once, field for field.\n"+
		"Lag reached %s records, with at most %s in flight and %s of heap.\n",
		humanize.Comma(b.produced()), humanize.Comma(b.peakLag), humanize.Comma(int64(b.peakHeld)), humanize.IBytes(b.peakBytes))
}

// liveHeap is that of the whole process, the broker and the producer included.
func liveHeap() uint64 {
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return memory.HeapAlloc
}

package writer

import (
	"time"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/jdbc/internal/plan"
)

// A batch is the rows that are meant for one transaction.
type batch[T any] struct {
	part[T]
	cells plan.Cells
	bytes int
	since time.Time
}

// A part is some of a batch's rows, in order, each beside its item.
type part[T any] struct {
	items []ack.Envelope[T]
	rows  []plan.Row
}

func (p part[T]) slice(from, to int) part[T] { return part[T]{p.items[from:to], p.rows[from:to]} }

func (b *batch[T]) add(item ack.Envelope[T], d *draft) {
	b.items = append(b.items, item)
	b.rows = append(b.rows, b.cells.Add(d.Row, d.values))
	b.bytes += d.size
}

func (b *batch[T]) reset() {
	clear(b.items)
	b.items, b.rows, b.bytes = b.items[:0], b.rows[:0], 0
	b.cells.Reset()
}

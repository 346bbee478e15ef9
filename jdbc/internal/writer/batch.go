package writer

import (
	"slices"
	"time"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/jdbc/internal/plan"
)

// A batch is the rows that are meant for one transaction.
type batch[T any] struct {
	part[T]
	converter *converter[T] // that made all its rows
	cells     plan.Cells
	bytes     int
	since     time.Time
}

// add appends the rows of one record, without those that are skipped.
func (b *batch[T]) add(copies []ack.Envelope[T], drafts []draft) {
	for i := range drafts {
		d := &drafts[i]
		if d.size == 0 {
			continue
		}
		row := d.Row
		if row.Statement != nil {
			row = b.cells.Add(row, d.values)
		}
		b.push(copies[i], row, d.note)
		b.bytes += d.size
	}
}

func (b *batch[T]) reset() {
	clear(b.items)
	clear(b.notes)
	b.part, b.bytes = b.upTo(0), 0
	b.cells.Reset()
}

// A part is some of a batch's rows, in order, each beside its item and its note.
type part[T any] struct {
	items []ack.Envelope[T]
	rows  []plan.Row
	notes []*note
}

func (p part[T]) upTo(n int) part[T] { return part[T]{p.items[:n], p.rows[:n], p.notes[:n]} }

func (p part[T]) from(n int) part[T] { return part[T]{p.items[n:], p.rows[n:], p.notes[n:]} }

func (p *part[T]) push(item ack.Envelope[T], row plan.Row, n *note) {
	p.items, p.rows, p.notes = append(p.items, item), append(p.rows, row), append(p.notes, n)
}

// keep returns the rows that wanted selects by their index, in the memory of p.
func (p part[T]) keep(wanted func(i int) bool) part[T] {
	kept := p.upTo(0)
	for i := range p.items {
		if wanted(i) {
			kept.push(p.items[i], p.rows[i], p.notes[i])
		}
	}
	return kept
}

func (p part[T]) anyFenced() bool {
	for i := range p.items {
		if p.items[i].Fenced() {
			return true
		}
	}
	return false
}

func (p part[T]) anyRefused() bool {
	return slices.ContainsFunc(p.rows, func(row plan.Row) bool { return row.Statement == nil })
}

func (p part[T]) anyInserts() bool {
	return slices.ContainsFunc(p.rows, func(row plan.Row) bool { return row.Statement.Inserts() })
}

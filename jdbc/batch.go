package jdbc

import (
	"slices"
	"sort"
	"time"

	"github.com/sluice/sluice/ack"
)

// A batch is the rows that are meant for one transaction.
type batch[T any] struct {
	part[T]
	cells
	bytes    int
	lastText int // the size of the text when the batch was last used
	since    time.Time
}

// A part is some of a batch's rows, in order, each beside its item.
type part[T any] struct {
	items []ack.Envelope[T]
	rows  []batchRow
}

func (p part[T]) slice(from, to int) part[T] { return part[T]{p.items[from:to], p.rows[from:to]} }

type batchRow struct {
	shape *shape
	first int // index of the first of its values
	key   uint64
}

// cells are a batch's values, one for each placeholder.
type cells struct {
	values []value
	text   []byte // never reused, as a driver may keep the strings that point into it
}

func (b *batch[T]) add(item ack.Envelope[T], d *draft) {
	if b.text == nil {
		b.text = make([]byte, 0, b.lastText+b.lastText/16)
	}
	b.items = append(b.items, item)
	b.rows = append(b.rows, batchRow{d.shape, len(b.values), d.key})
	for _, column := range d.shape.params {
		v := d.values[column]
		if v.form >= formText {
			v.bits += uint64(len(b.text))
		}
		b.values = append(b.values, v)
	}
	b.text = append(b.text, d.text...)
	b.bytes += d.size
}

func (b *batch[T]) reset() {
	clear(b.items)
	b.items, b.rows, b.values, b.bytes = b.items[:0], b.rows[:0], b.values[:0], 0
	b.text, b.lastText = nil, len(b.text)
}

// group splits rows into runs of one shape that, written one after the other,
// have the effect of the rows in their order. Unless ordered, a row may join
// any earlier run that does not come before the last row with its key.
func group(rows []batchRow, ordered bool) [][]batchRow {
	first := rows[0].shape
	if first.repeatsKeys() && !slices.ContainsFunc(rows, func(r batchRow) bool { return r.shape != first }) {
		return [][]batchRow{rows}
	}
	// A key that is generated too early may be one that a row gives.
	ordered = ordered || slices.ContainsFunc(rows, func(r batchRow) bool { return r.shape.keyed != first.keyed })
	var runs [][]batchRow
	runsOf := map[*shape][]int{}
	runOfKey := make(map[uint64]int, len(rows))
	for _, row := range rows {
		earliest := 0
		if last, seen := runOfKey[row.key]; seen && row.shape.keyed {
			if earliest = last; !row.shape.repeatsKeys() {
				earliest++
			}
		}
		if ordered {
			earliest = max(earliest, len(runs)-1)
		}
		candidates := runsOf[row.shape]
		i := sort.SearchInts(candidates, earliest)
		if i == len(candidates) {
			candidates = append(candidates, len(runs))
			runsOf[row.shape], runs = candidates, append(runs, nil)
		}
		runs[candidates[i]] = append(runs[candidates[i]], row)
		if row.shape.keyed {
			runOfKey[row.key] = candidates[i]
		}
	}
	return runs
}

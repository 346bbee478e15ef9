package jdbc

import (
	"errors"
	"math/bits"
)

// An upsert must leave alone the columns that it does not set, so rows with many
// optional columns would need nearly a statement each. A lane has two shortcuts,
// in which the rows spell out their defaults and share a shape: a plain INSERT,
// on the guess that they are all new, and a merging upsert (merge.go). When the
// database refuses one, the transaction is tried again without it.

const (
	manyRuns       = 16 // statements in a transaction, beyond which a shortcut pays
	pauseAfterMiss = 8  // transactions without it

	maxWidened = 1 << 18 // values at a time, since a row of two may widen to a thousand
)

// errShortcut rolls back a transaction whose shortcut was refused.
var errShortcut = errors.New("jdbc: the rows cannot share a statement")

// A shortcut rewrites upserts so that they have few shapes.
type shortcut struct {
	shapes *shapes
	row    *Row
	blanks []value // by column: what stands in where a row leaves it out
	merges bool    // and else it inserts
	pause  int
}

// newShortcuts returns those that suit the table, the fastest first.
func newShortcuts(table *Table, c config) []*shortcut {
	if !table.Transactional || c.insertOnly {
		return nil
	}
	inserts := &shortcut{row: table.NewRow(), blanks: make([]value, len(table.Columns))}
	merges := &shortcut{row: table.NewRow(), blanks: make([]value, len(table.Columns)), shapes: newShapes(table, c), merges: true}
	for i := range table.Columns {
		if inserts.blanks[i] = table.blank(i); !table.Columns[i].fragile {
			merges.blanks[i] = inserts.blanks[i]
		}
	}
	c.insertOnly = true
	inserts.shapes, merges.shapes.blanks = newShapes(table, c), merges.blanks
	if !table.canMerge() {
		return []*shortcut{inserts}
	}
	return []*shortcut{inserts, merges}
}

// shorten writes rows in runs, by the first shortcut that halves their number,
// and returns that shortcut.
func shorten(shortcuts []*shortcut, from *cells, rows []batchRow, ordered bool, write func(*cells, [][]batchRow) error) (*shortcut, error) {
	runs := group(rows, ordered)
	if len(runs) <= manyRuns {
		return nil, write(from, runs)
	}
	for _, s := range shortcuts {
		if s.pause = max(s.pause-1, 0); s.pause > 0 {
			continue
		}
		step, usual := 1<<(bits.Len(uint(maxWidened/len(s.blanks)))-1), runs
		next := func(rows []batchRow) (*cells, [][]batchRow) {
			widened, rewritten := s.rewrite(from, rows[:min(step, len(rows))])
			return widened, group(rewritten, ordered)
		}
		if step < len(rows) {
			usual = group(rows[:step], ordered)
		}
		if widened, fewer := next(rows); len(fewer) <= len(usual)/2 {
			err := write(widened, fewer)
			for done := step; done < len(rows) && err == nil; done += step {
				err = write(next(rows[done:]))
			}
			return s, err
		}
	}
	return nil, write(from, runs)
}

func (s *shortcut) missed() { s.pause = pauseAfterMiss + 1 }

// takes leaves out a key's later rows, which cannot be inserts, and rows of
// nothing but a key, which must not become updates where they are none.
func (s *shortcut) takes(shape *shape, keySeen bool) bool {
	if s.merges {
		return shape.op == opUpsert && len(shape.columns) > len(shape.table.Key)
	}
	return shape.op == opUpsert && !keySeen
}

// rewrite returns rows with their upserts widened, and the cells that they then refer to.
func (s *shortcut) rewrite(from *cells, rows []batchRow) (*cells, []batchRow) {
	blank := make([]value, len(s.blanks))
	for _, row := range rows {
		for _, column := range row.shape.columns {
			blank[column] = s.blanks[column]
		}
	}
	to, rewritten := &cells{text: from.text}, make([]batchRow, len(rows))
	seen := make(map[uint64]bool, len(rows))
	for i, row := range rows {
		values := from.values[row.first:][:len(row.shape.params)]
		if row.first = len(to.values); !s.takes(row.shape, seen[row.key]) {
			to.values = append(to.values, values...)
		} else {
			copy(s.row.values, blank)
			for j, column := range row.shape.params {
				s.row.values[column] = values[j]
			}
			row.shape = s.shapes.of(s.row)
			for _, column := range row.shape.params {
				to.values = append(to.values, s.row.values[column])
			}
		}
		rewritten[i], seen[row.key] = row, true
	}
	return to, rewritten
}

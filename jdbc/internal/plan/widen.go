package plan

import (
	"math/bits"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/schema"
	"github.com/sluice/sluice/jdbc/internal/value"
)

// An upsert must leave alone the columns that it does not set, so rows with many
// optional columns would need nearly a statement each. Two strategies have the rows
// spell out their defaults, and so share a statement: a plain INSERT, on the guess
// that they are all new, and a merging upsert (merge.go).

const (
	manyGroups = 16      // statements in a transaction, beyond which widening pays
	maxWidened = 1 << 18 // values at a time, since a row of two may widen to a thousand
)

// widening is the [Strategy] of both.
type widening struct {
	planner *Planner
	row     *value.Row
	blanks  []value.Value // by column: what stands in where a row leaves it out
	merges  bool          // and else it inserts
}

// widenings returns those that suit the table, the fastest first.
func widenings(d dialect.Dialect, t *schema.Table, options Options) []Strategy {
	if !t.Transactional || options.InsertOnly {
		return nil
	}
	inserts := &widening{row: value.NewRow(t), blanks: make([]value.Value, len(t.Columns))}
	merges := &widening{row: value.NewRow(t), blanks: make([]value.Value, len(t.Columns)), planner: NewPlanner(d, t, options), merges: true}
	for i := range t.Columns {
		if inserts.blanks[i] = blank(t, i); !t.Columns[i].Fragile {
			merges.blanks[i] = inserts.blanks[i]
		}
	}
	options.InsertOnly = true
	inserts.planner, merges.planner.blanks = NewPlanner(d, t, options), merges.blanks
	if !canMerge(t) {
		return []Strategy{inserts}
	}
	return []Strategy{inserts, merges}
}

// Write takes a batch whose number of statements it halves.
func (w *widening) Write(out *Sender, b Batch) (taken bool, err error) {
	if len(b.Groups) <= manyGroups {
		return false, nil
	}
	step, usual := 1<<(bits.Len(uint(maxWidened/len(w.blanks)))-1), b.Groups
	next := func(rows []Row) (*Cells, [][]Row) {
		widened, rewritten := w.rewrite(b.Cells, rows[:min(step, len(rows))])
		return widened, group(rewritten, b.Ordered)
	}
	if step < len(b.Rows) {
		usual = group(b.Rows[:step], b.Ordered)
	}
	widened, fewer := next(b.Rows)
	if len(fewer) > len(usual)/2 {
		return false, nil
	}
	err = out.Send(widened, fewer)
	for done := step; done < len(b.Rows) && err == nil; done += step {
		err = out.Send(next(b.Rows[done:]))
	}
	return true, err
}

// takes leaves out a key's later rows, which cannot be inserts, and rows of
// nothing but a key, which must not become updates where they are none.
func (w *widening) takes(s *Statement, keySeen bool) bool {
	if w.merges {
		return s.op == opUpsert && len(s.columns) > len(s.table.Key)
	}
	return s.op == opUpsert && !keySeen
}

// rewrite returns rows with their upserts widened, and the cells that they then refer to.
func (w *widening) rewrite(from *Cells, rows []Row) (*Cells, []Row) {
	filler := make([]value.Value, len(w.blanks))
	for _, row := range rows {
		for _, column := range row.Statement.columns {
			filler[column] = w.blanks[column]
		}
	}
	to, rewritten := &Cells{text: from.text}, make([]Row, len(rows))
	seen := make(map[uint64]bool, len(rows))
	for i, row := range rows {
		values := from.of(row)
		if row.first = len(to.values); !w.takes(row.Statement, seen[row.Key]) {
			to.values = append(to.values, values...)
		} else {
			copy(w.row.Values, filler)
			for j, column := range row.Statement.params {
				w.row.Values[column] = values[j]
			}
			row.Statement = w.planner.of(w.row)
			for _, column := range row.Statement.params {
				to.values = append(to.values, w.row.Values[column])
			}
		}
		rewritten[i], seen[row.Key] = row, true
	}
	return to, rewritten
}

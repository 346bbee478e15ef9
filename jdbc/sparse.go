package jdbc

import "errors"

// An upsert must leave alone the columns that it does not set, so rows with many
// optional columns need nearly a statement each. But most rows are new, and
// those can spell out their NULLs and share one plain INSERT. So a lane guesses
// that they all are, and upserts them after all if the database refuses.

const (
	manyRuns       = 16 // statements in a transaction, beyond which a guess pays
	pauseAfterMiss = 8  // transactions without a guess
)

// errNotNew rolls back a transaction whose guess was wrong.
var errNotNew = errors.New("jdbc: not all rows are new")

// A guesser rewrites upserts as inserts.
type guesser struct {
	shapes *shapes
	row    *Row
	pause  int
}

func newGuesser(table *Table, c config) guesser {
	c.insertOnly = true
	return guesser{shapes: newShapes(table, c), row: table.NewRow()}
}

// worthTrying reports whether to guess for rows that would take so many runs.
func (g *guesser) worthTrying(runs int) bool {
	if runs <= manyRuns || !g.row.table.Transactional {
		return false
	}
	g.pause = max(g.pause-1, 0)
	return g.pause == 0
}

func (g *guesser) missed() { g.pause = pauseAfterMiss + 1 }

// asInserts returns rows with each upsert that is the first of its key turned
// into an insert, and the cells that they then refer to.
func (g *guesser) asInserts(from *cells, rows []batchRow) (*cells, []batchRow) {
	table := g.row.table
	blank := make([]value, len(table.Columns))
	for _, row := range rows {
		for _, column := range row.shape.columns {
			if table.defaultsToNull(column) {
				blank[column].form = formNull
			}
		}
	}
	to, inserts := &cells{text: from.text}, make([]batchRow, len(rows))
	seen := make(map[uint64]bool, len(rows))
	for i, row := range rows {
		values := from.values[row.first:][:len(row.shape.params)]
		if row.first = len(to.values); row.shape.op != opUpsert || seen[row.key] {
			to.values = append(to.values, values...)
		} else {
			copy(g.row.values, blank)
			for j, column := range row.shape.params {
				g.row.values[column] = values[j]
			}
			row.shape = g.shapes.of(g.row)
			for _, column := range row.shape.params {
				to.values = append(to.values, g.row.values[column])
			}
		}
		inserts[i], seen[row.key] = row, true
	}
	return to, inserts
}

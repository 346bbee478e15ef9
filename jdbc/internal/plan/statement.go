// Package plan turns a batch of rows into statements.
//
// A [Planner] gives each row a [Statement] as it arrives. An [Executor] groups a
// batch's rows by their statements, and writes them by the first [Strategy] that suits.
package plan

import (
	"slices"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

type operation uint8

const (
	opInsert operation = iota
	opUpsert
	// Where the server's upsert would fail, as it does without a required column even if
	// the row exists, a row is updated on its own, and inserted if that finds nothing.
	opUpdate
	opDelete
)

// A Statement is the plan of one SQL statement, for any number of rows. Rows can
// share it if they have the same operation, and set the same columns.
type Statement struct {
	Keyed bool // its rows set the whole primary key

	dialect   dialect.Dialect
	table     *schema.Table
	exactKeys bool
	name      string // the same for equal plans
	op        operation
	columns   []int // those that are set
	params    []int // the column of each placeholder of one row
	merged    []int // the columns that only some of its rows set; see merge.go
	arrays    bool  // it is sent as arrays, and its text is the same for any number of rows
	repeats   bool  // the database lets one upsert touch a key twice
	maxRows   int   // at a time
	err       error // why no row can have this plan
}

// Inserts reports whether to write a row of s twice would add two rows.
func (s *Statement) Inserts() bool { return s.op == opInsert }

// LooksFirst reports whether s inserts after it has found no row, which another may add meanwhile.
func (s *Statement) LooksFirst() bool { return s.op == opUpdate }

// Sets reports whether the rows of s give a value for a column.
func (s *Statement) Sets(column int) bool { return slices.Contains(s.columns, column) }

// Deletes reports whether s removes rows.
func (s *Statement) Deletes() bool { return s.op == opDelete }

// repeatsKeys reports whether one statement may have a key twice.
func (s *Statement) repeatsKeys() bool { return s.op != opUpsert || s.repeats && len(s.merged) == 0 }

func (s *Statement) newParams() *dialect.Params { return &dialect.Params{Syntax: s.dialect} }

// text returns the SQL for so many rows.
func (s *Statement) text(rows int) string {
	d, t, p := s.dialect, s.table, s.newParams()
	switch s.op {
	case opDelete:
		return "DELETE FROM " + dialect.TableName(d, t) + " WHERE " + d.KeyIn(p, t, rows, s.exactKeys)
	case opUpdate:
		assigned, matched := s.updateColumns()
		assignments := dialect.Join(dialect.ColumnNames(d, t, assigned), ",", func(name string) string { return name + "=" + p.Next() })
		return d.Update(t) + " SET " + assignments + " WHERE " + dialect.AllEqual(p, t, matched, s.exactKeys)
	case opUpsert:
		return d.Insert(p, t, s.columns, rows) + d.OnConflict(t, s.assignments(p, rows), s.exactKeys)
	}
	return d.Insert(p, t, s.columns, rows)
}

// updateColumns returns the columns that an update assigns, and those that its row must
// have as they are given. If one of those differs beside the key, the insert then clashes.
func (s *Statement) updateColumns() (assigned, matched []int) {
	for _, column := range s.columns {
		if slices.Contains(s.table.Key, column) || s.table.Columns[column].Immutable {
			matched = append(matched, column)
		} else {
			assigned = append(assigned, column)
		}
	}
	return assigned, matched
}

// equalsParams returns the column of each placeholder in [dialect.AllEqual].
func (s *Statement) equalsParams(columns []int) (params []int) {
	p := s.newParams()
	for _, column := range columns {
		s.dialect.Equals(p, &s.table.Columns[column], s.exactKeys)
		for len(params) < p.Used {
			params = append(params, column)
		}
	}
	return params
}

// assignments returns what an upsert does to a row that exists.
func (s *Statement) assignments(p *dialect.Params, rows int) (all []string) {
	d, t := s.dialect, s.table
	for _, column := range s.columns {
		switch name := d.Quote(t.Columns[column].Name); {
		case slices.Contains(s.merged, column):
			all = append(all, name+"=CASE WHEN "+d.ProposedKeyIn(p, t, rows)+" THEN "+d.Proposed(name)+" ELSE "+d.Quote(t.Name)+"."+name+" END")
		case !slices.Contains(t.Key, column):
			all = append(all, name+"="+d.Proposed(name))
		}
	}
	return all
}

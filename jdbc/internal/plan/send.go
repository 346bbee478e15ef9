package plan

import (
	"database/sql/driver"
	"math/bits"
	"slices"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/session"
)

// A Conn is what a [Sender] needs of a session.
type Conn interface {
	dialect.Querier
	Exec(key session.Key, text func() string, args []driver.NamedValue) (affected int64, err error)
}

// A Sender sends the statements of one transaction.
type Sender struct {
	Conn    Conn
	Last    bool   // no batch will follow, so there is no call for statements that can be used again
	Sending func() // is called before each statement

	Regrouped bool  // the rows did not all share a statement, so a trigger could tell how they were sent
	Deleted   int64 // rows that deletes found

	binder  *binder
	ordered bool
}

// Send writes groups of rows, one after the other.
func (s *Sender) Send(cells *Cells, groups [][]Row) error {
	for _, rows := range groups {
		for len(rows) > 0 {
			n := s.statementRows(rows[0].Statement, len(rows))
			if err := s.sendStatement(cells, rows[:n]); err != nil {
				return err
			}
			rows = rows[n:]
		}
	}
	return nil
}

// statementRows returns how many of n rows go into the next statement. Sizes in
// powers of two keep the prepared statements few, for as long as more can come.
// Rows in strict order make many small groups, whose sizes soon repeat anyway.
func (s *Sender) statementRows(st *Statement, n int) int {
	if n >= st.maxRows || st.arrays || s.Last || s.ordered && n < 32 {
		return min(n, st.maxRows)
	}
	return 1 << (bits.Len(uint(n)) - 1)
}

func (s *Sender) sendStatement(cells *Cells, rows []Row) error {
	if rows[0].Statement.op == opUpdate {
		return s.updateOrInsert(cells, rows[0])
	}
	affected, err := s.exec(cells, rows)
	if rows[0].Statement.op == opDelete {
		s.Deleted += affected
	}
	return err
}

func (s *Sender) exec(cells *Cells, rows []Row) (affected int64, err error) {
	st := rows[0].Statement
	key, bind := session.Key{Name: st.name, Rows: len(rows)}, s.binder.bind
	if len(st.merged) > 0 {
		key.Name, bind = "merge "+key.Name, s.binder.withLists
	}
	args := bind(cells, rows)
	s.Sending()
	return s.Conn.Exec(key, func() string { return st.text(len(rows)) }, args)
}

func (s *Sender) updateOrInsert(cells *Cells, row Row) error {
	st := row.Statement
	assigned, matched := st.updateColumns()
	if len(assigned) > 0 {
		if affected, err := s.exec(cells, []Row{row}); affected > 0 || err != nil {
			return err
		}
	}
	// The row may be there all the same, since MySQL counts it as affected only if it changed.
	found, args := false, session.Values(s.binder.bind(cells, []Row{row})[len(assigned):])
	query := "SELECT TRUE FROM " + dialect.TableName(st.dialect, st.table) + " WHERE " + dialect.AllEqual(st.newParams(), st.table, matched, st.exactKeys)
	if err := s.Conn.Each(query, args, []any{&found}, nil); err != nil || found {
		return err
	}
	insert, values := *st, &Cells{text: cells.text}
	insert.op, insert.name, insert.params, insert.arrays = opInsert, "insert "+st.name, st.columns, st.dialect.Features().Arrays
	for _, column := range st.columns {
		values.values = append(values.values, cells.of(row)[slices.Index(st.params, column)])
	}
	_, err := s.exec(values, []Row{{Statement: &insert}})
	return err
}

package plan

import (
	"database/sql/driver"
	"math/bits"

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
	st := rows[0].Statement
	key, bind := session.Key{Name: st.name, Rows: len(rows)}, s.binder.bind
	if st.arrays {
		key.Rows = 0
	}
	if len(st.merged) > 0 {
		key.Name, bind = "merge "+key.Name, s.binder.withLists
	}
	args := bind(cells, rows)
	s.Sending()
	affected, err := s.Conn.Exec(key, func() string { return st.text(len(rows)) }, args)
	if st.op == opDelete {
		s.Deleted += affected
	}
	if st.op != opUpdate || affected > 0 || err != nil {
		return err
	}
	return s.insertIfMissing(cells, rows[0], args)
}

// insertIfMissing follows an update that changed nothing. Its row may be there
// all the same, since MySQL counts a row as affected only if it changed.
func (s *Sender) insertIfMissing(cells *Cells, row Row, args []driver.NamedValue) error {
	st := row.Statement
	key := session.Values(args[len(st.columns):])
	found := false
	query := "SELECT TRUE FROM " + dialect.TableName(st.dialect, st.table) + " WHERE " + st.keyCondition(st.newParams())
	if err := s.Conn.Each(query, key, []any{&found}, nil); err != nil || found {
		return err
	}
	insert := *st
	insert.op, insert.name, insert.params, insert.arrays = opInsert, "insert "+st.name, st.columns, st.dialect.Features().Arrays
	row.Statement = &insert
	return s.sendStatement(cells, []Row{row})
}

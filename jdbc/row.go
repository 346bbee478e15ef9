package jdbc

import (
	"errors"
	"fmt"
)

// A Row is the row that a writer's function fills for one item. It is valid
// only during that call.
//
// A column that is not set takes its default in a new row, and is left alone in
// an existing one. The first value that a column refuses makes the item a bad
// record, so the setters return nothing.
type Row struct {
	table  *Table
	round  bool
	values []value // by column
	text   []byte  // what the values point into
	delete bool
	skip   bool
	err    error
}

// A value is a converted cell. It holds no pointer, so that batches of them
// cost the collector nothing.
type value struct {
	form   form
	absent bool   // the row left the column out, and this is its default
	size   uint32 // of text or bytes
	bits   uint64 // the number, or where the text starts
}

type form uint8

const (
	formUnset   form = iota
	formDefault      // set, but left to the database
	formNull
	formInt
	formUint
	formFloat
	formBool
	formText
	formBytes
)

func (v value) in(text []byte) []byte { return text[v.bits : v.bits+uint64(v.size)] }

// NewRow returns a row to check values against, outside any writer.
func (t *Table) NewRow() *Row { return &Row{table: t, values: make([]value, len(t.Columns))} }

// Reset empties the row.
func (r *Row) Reset() {
	clear(r.values)
	r.text, r.delete, r.skip, r.err = r.text[:0], false, false, nil
}

// Table returns the table that the row is for.
func (r *Row) Table() *Table { return r.table }

// At returns the cell of the table's i-th column.
func (r *Row) At(i int) Cell { return Cell{r, &r.table.Columns[i], &r.values[i]} }

// Col returns the cell of the named column, in any letter case. A name that the
// table lacks ends the run.
func (r *Row) Col(name string) Cell {
	if i, ok := r.table.Index(name); ok {
		return r.At(i)
	}
	r.fail(Stop(fmt.Errorf("table %q has no column %q", r.table.Name, name)))
	return Cell{r, &Column{}, &value{}}
}

// Delete makes the item delete the row with this primary key, if there is one.
// Columns outside the key are ignored.
func (r *Row) Delete() { r.delete = true }

// Skip makes the item write nothing. It counts as filtered.
func (r *Row) Skip() { r.skip = true }

// Err returns the first refusal, which is a [*ValueError] if it is a value's fault.
func (r *Row) Err() error { return r.err }

func (r *Row) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// A ValueError says why a column cannot hold a value.
type ValueError struct {
	Column *Column
	Cause  error
}

func (e *ValueError) Error() string {
	return fmt.Sprintf("column %q (%s): %v", e.Column.Name, e.Column.Type, e.Cause)
}

func (e *ValueError) Unwrap() error { return e.Cause }

// ErrInexact is the cause of a [ValueError] that [RoundNumbers] would avoid.
var ErrInexact = errors.New("cannot be stored exactly")

// Stop marks an error of a row function as one that ends the run, where any
// other would make the item a bad record.
func Stop(err error) error {
	if err == nil {
		return nil
	}
	return stopError{err}
}

type stopError struct{ error }

func (e stopError) Unwrap() error { return e.error }

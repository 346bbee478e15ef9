package jdbc

import (
	"fmt"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/value"
	"github.com/sluice/sluice/jdbc/internal/writer"
)

// A Row is the row that a writer's function fills for one item. It is valid
// only during that call.
//
// A column that is not set takes its default in a new row, and is left alone in
// an existing one. The first value that a column refuses makes the item a bad
// record, so the setters return nothing.
type Row struct {
	table  *Table
	values *value.Row
}

// NewRow returns a row to check values against, outside any writer.
func (t *Table) NewRow() *Row { return &Row{table: t, values: value.NewRow(t.schema)} }

// Reset empties the row.
func (r *Row) Reset() { r.values.Reset() }

// Table returns the table that the row is for, as it is now. After an ALTER TABLE it is a new
// description, in which each column keeps its index.
func (r *Row) Table() *Table { return r.table }

// At returns the cell of the table's i-th column.
func (r *Row) At(i int) Cell { return Cell{r.values.At(i)} }

// Col returns the cell of the named column, as [Table.Index] finds it. A name
// that the table lacks ends the run.
func (r *Row) Col(name string) Cell {
	if i, ok := r.table.Index(name); ok {
		return r.At(i)
	}
	r.values.Fail(Stop(fmt.Errorf("table %q has no column %q", r.table.Name, name)))
	return Cell{r.values.Nowhere()}
}

// Delete makes the item delete the row with this primary key, if there is one.
// Columns outside the key are ignored.
func (r *Row) Delete() { r.values.Delete = true }

// Skip makes the item write nothing. It counts as filtered.
func (r *Row) Skip() { r.values.Skip = true }

// Ignore notes that the item has a field which is left out. Once the row is stored, the
// writer counts the field, and logs its name if that is new. A row notes up to 1,000.
func (r *Row) Ignore(field string) {
	if len(r.values.Ignored) < writer.MaxIgnoredNames {
		r.values.Ignored = append(r.values.Ignored, field)
	}
}

// SameKey reports whether r and another row of its table set the whole primary key to the same values.
func (r *Row) SameKey(other *Row) bool { return r.values.SameKey(other.values) }

// Err returns the first refusal, which is a [*ValueError] if it is a value's fault.
func (r *Row) Err() error { return r.values.Err }

// A ValueError says why its Column cannot hold a value, and wraps that Cause.
type ValueError = value.Error

// ErrInexact is the cause of a [ValueError] that [RoundNumbers] would avoid.
var ErrInexact = value.ErrInexact

// Stop marks an error of a row function as one that ends the run, where any
// other would make the item a bad record.
func Stop(err error) error { return dialect.Stop(err) }

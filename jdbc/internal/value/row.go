package value

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/jdbc/internal/schema"
)

// A Row is the values of one item, as its row function sets them.
type Row struct {
	Table  *schema.Table
	Round  bool    // a number that does not fit exactly is rounded
	Values []Value // by column
	Text   []byte  // what the values point into
	Delete bool
	Skip   bool
	Err    error // the first refusal

	RefusedBytes int      // of the values that are not in Text, as they did not fit
	Ignored      []string // the names of fields that were left out

	unquoted []byte
	scratch  *scratch
}

// NewRow returns an empty row of a table.
func NewRow(t *schema.Table) *Row { return &Row{Table: t, Values: make([]Value, len(t.Columns))} }

// Reset empties the row.
func (r *Row) Reset() {
	clear(r.Values)
	r.Text, r.Delete, r.Skip, r.Err = r.Text[:0], false, false, nil
	r.RefusedBytes, r.Ignored = 0, r.Ignored[:0]
}

// At returns the cell of the table's i-th column.
func (r *Row) At(i int) Cell { return Cell{r, &r.Table.Columns[i], &r.Values[i]} }

// Nowhere returns a cell that belongs to no column.
func (r *Row) Nowhere() Cell { return Cell{r, &schema.Column{}, &Value{}} }

// HasKey reports whether the table has a primary key, and the row sets all of it.
func (r *Row) HasKey() bool {
	return len(r.Table.Key) > 0 && !slices.ContainsFunc(r.Table.Key, func(column int) bool { return !r.At(column).IsSet() })
}

// SameKey reports whether two rows of one table set the whole primary key to the same values.
func (r *Row) SameKey(other *Row) bool {
	return r.HasKey() && !slices.ContainsFunc(r.Table.Key, func(column int) bool {
		switch own, its := r.Values[column], other.Values[column]; {
		case own.Form != its.Form:
			return true
		case own.Form < FormText:
			return own.Bits != its.Bits
		case r.Table.Columns[column].UUID:
			return !bytes.EqualFold(hexDigits(own.In(r.Text)), hexDigits(its.In(other.Text)))
		default:
			return !bytes.Equal(own.In(r.Text), its.In(other.Text))
		}
	})
}

func hexDigits(uuid []byte) []byte {
	return slices.DeleteFunc(slices.Clone(uuid), func(c byte) bool { return c == '-' || c == '{' || c == '}' })
}

// Fail refuses the row, unless it has been refused before.
func (r *Row) Fail(err error) {
	if r.Err == nil {
		r.Err = err
	}
}

// An Error says why a column cannot hold a value.
type Error struct {
	Column *schema.Definition
	Cause  error
}

func (e *Error) Error() string {
	return fmt.Sprintf("column %q (%s): %v", e.Column.Name, e.Column.Type, e.Cause)
}

func (e *Error) Unwrap() error { return e.Cause }

// ErrInexact is the cause of an [Error] that rounding would avoid.
var ErrInexact = errors.New("cannot be stored exactly")

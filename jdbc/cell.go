package jdbc

import (
	"time"

	"github.com/sluice/sluice/jdbc/internal/value"
)

// A Cell is one column of a [Row]. Set it at most once. Each setter converts to
// the column's type, and refuses what that type cannot hold as it is. Setters
// copy their bytes, and allocate nothing for a value that fits.
type Cell struct{ cell value.Cell }

// Null sets NULL. In a generated key it asks for the next number.
func (c Cell) Null() { c.cell.Null() }

// Int sets an integer.
func (c Cell) Int(n int64) { c.cell.Int(n) }

// Uint sets an integer.
func (c Cell) Uint(n uint64) { c.cell.Uint(n) }

// Float sets a float. An exact column takes it as its shortest decimal
// spelling, so 0.1 fits DECIMAL(2,1), and 0.30000000000000004 does not.
func (c Cell) Float(f float64) { c.cell.Float(f) }

// Number sets a number from its decimal text, as in JSON, keeping every digit.
func (c Cell) Number(text []byte) { c.cell.Number(text) }

// Bool sets a boolean. A numeric column takes it as 1 or 0.
func (c Cell) Bool(b bool) { c.cell.Bool(b) }

// Time sets an instant, stored in UTC and cut to the column's precision. A DATE
// takes a midnight's own date, and else the date in UTC. A TIME takes t's clock.
func (c Cell) Time(t time.Time) { c.cell.Time(t) }

// Text is [Cell.String] for bytes.
func (c Cell) Text(text []byte) { c.cell.Text(text) }

// String sets text, which a column of another kind reads as its own type: as a
// number, a boolean, an RFC 3339 or SQL timestamp (UTC if it has no zone), or JSON.
func (c Cell) String(s string) { c.cell.String(s) }

// Bytes sets binary data, or NULL if b is nil.
func (c Cell) Bytes(b []byte) { c.cell.Bytes(b) }

// JSON sets a JSON value as it is spelled, in a column that holds JSON or text.
// A column of arrays, composites, hstore, sets or vectors takes its elements.
func (c Cell) JSON(raw []byte) { c.cell.JSON(raw) }

// FromJSON sets what one JSON value stands for, with no space around it: null is NULL,
// a string is its text, and a number keeps every digit. A JSON column takes any
// value but null as it is spelled, and an array column takes an array.
func (c Cell) FromJSON(raw []byte) { c.cell.FromJSON(raw) }

// Value sets any value that database/sql takes. Maps, slices and structs go in as
// JSON, except that a slice is an array to an array column.
func (c Cell) Value(v any) { c.cell.Value(v) }

// IsSet reports whether the cell has been given a value, which may be NULL.
func (c Cell) IsSet() bool { return c.cell.IsSet() }

package jdbc

import (
	"database/sql/driver"
	"math"
	"slices"
)

// A binder turns values into a driver's arguments.
type binder struct {
	args  []driver.NamedValue
	array []byte
}

// bind returns the arguments of rows, valid until the next call.
func (b *binder) bind(c *cells, rows []batchRow) []driver.NamedValue {
	width := len(rows[0].shape.params)
	b.args = slices.Grow(b.args[:0], width*len(rows))[:width*len(rows)]
	n := 0
	for _, row := range rows {
		for _, v := range c.values[row.first : row.first+width] {
			arg := &b.args[n]
			n++
			switch arg.Ordinal = n; v.form {
			case formInt:
				arg.Value = int64(v.bits)
			case formUint:
				arg.Value = v.bits
			case formFloat:
				arg.Value = math.Float64frombits(v.bits)
			case formBool:
				arg.Value = v.bits == 1
			case formText:
				arg.Value = view(v.in(c.text))
			case formBytes:
				if arg.Value = noBytes; v.size > 0 { // a nil slice would be NULL
					arg.Value = v.in(c.text)
				}
			default:
				arg.Value = nil
			}
		}
	}
	return b.args
}

var noBytes driver.Value = []byte{}

// forget lets go of a batch's text, which the arguments would keep alive.
func (b *binder) forget() { clear(b.args[:cap(b.args)]) }

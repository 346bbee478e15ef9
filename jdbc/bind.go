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

// A slab boxes many values for one allocation.
type slab[V int64 | uint64 | float64 | string | []byte] []V

func (s *slab[V]) box(v V, rows int) any {
	if len(*s) == cap(*s) {
		*s = make([]V, 0, max(rows, 8))
	}
	*s = append(*s, v)
	return box(&(*s)[len(*s)-1])
}

// bind returns the arguments of rows, valid until the next call.
func (b *binder) bind(c *cells, rows []batchRow) []driver.NamedValue {
	var (
		ints   slab[int64]
		uints  slab[uint64]
		floats slab[float64]
		texts  slab[string]
		blobs  slab[[]byte]
	)
	width := len(rows[0].shape.params)
	b.args = slices.Grow(b.args[:0], width*len(rows))[:width*len(rows)]
	n := 0
	for _, row := range rows {
		for _, v := range c.values[row.first : row.first+width] {
			arg := &b.args[n]
			n++
			switch arg.Ordinal = n; v.form {
			case formInt:
				arg.Value = ints.box(int64(v.bits), len(rows))
			case formUint:
				arg.Value = uints.box(v.bits, len(rows))
			case formFloat:
				arg.Value = floats.box(math.Float64frombits(v.bits), len(rows))
			case formBool:
				arg.Value = v.bits == 1
			case formText:
				arg.Value = texts.box(view(v.in(c.text)), len(rows))
			case formBytes:
				if arg.Value = noBytes; v.size > 0 { // a nil slice would be NULL
					arg.Value = blobs.box(v.in(c.text), len(rows))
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

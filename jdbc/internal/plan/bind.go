package plan

import (
	"database/sql/driver"
	"slices"
)

// A binder turns values into a driver's arguments, which are valid until its next call.
type binder struct {
	args  []driver.NamedValue
	array []byte
}

// bind returns the arguments of rows: one for each value, or else an array for each column.
func (b *binder) bind(c *Cells, rows []Row) []driver.NamedValue {
	s := rows[0].Statement
	if s.arrays {
		return b.bindArrays(c, rows)
	}
	b.args = slices.Grow(b.args[:0], len(s.params)*len(rows))[:len(s.params)*len(rows)]
	n := 0
	for _, row := range rows {
		for _, v := range c.of(row) {
			arg := &b.args[n]
			n++
			arg.Ordinal, arg.Value = n, v.Arg(c.text)
		}
	}
	return b.args
}

func (b *binder) bindArrays(c *Cells, rows []Row) []driver.NamedValue {
	b.args = b.args[:0]
	for i := range rows[0].Statement.params {
		b.array = append(b.array[:0], '{')
		for _, row := range rows {
			b.array = append(c.values[row.first+i].AppendElement(b.array, c.text), ',')
		}
		b.array[len(b.array)-1] = '}'
		b.args = append(b.args, driver.NamedValue{Ordinal: i + 1, Value: string(b.array)})
	}
	return b.args
}

// forget lets go of a batch's text, which the arguments would keep alive.
func (b *binder) forget() { clear(b.args[:cap(b.args)]) }

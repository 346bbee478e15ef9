package jdbc

import (
	"database/sql/driver"
	"encoding/hex"
	"math"
	"strconv"
	"strings"
)

// PostgreSQL gets an insert's rows as one array for each column. One statement
// then serves any number of rows, and neither the driver nor the server pays
// for thousands of parameters.

// unnest returns the query that turns the shape's arrays back into rows. The
// casts name no length or precision, since a cast would cut what does not fit.
func (s *shape) unnest() string {
	var values, arrays, names []string
	for i, column := range s.columns {
		c, name := &s.table.Columns[column], "c"+strconv.Itoa(i)
		element, value := c.baseType, name
		if c.Kind == Other { // it may be an array itself, or have no array type
			element, value = "text", name+"::"+c.baseType
		}
		values, names = append(values, value), append(names, name)
		arrays = append(arrays, "$"+strconv.Itoa(i+1)+"::"+element+"[]")
	}
	return "SELECT " + strings.Join(values, ",") + " FROM unnest(" + strings.Join(arrays, ",") + ") AS u(" + strings.Join(names, ",") + ")"
}

// bindArrays returns the arguments of unnest, valid until the next call.
func (b *binder) bindArrays(c *cells, rows []batchRow) []driver.NamedValue {
	b.args = b.args[:0]
	for i := range rows[0].shape.params {
		b.array = append(b.array[:0], '{')
		for _, row := range rows {
			b.array = append(appendElement(b.array, c.values[row.first+i], c.text), ',')
		}
		b.array[len(b.array)-1] = '}'
		b.args = append(b.args, driver.NamedValue{Ordinal: i + 1, Value: string(b.array)})
	}
	return b.args
}

func appendElement(array []byte, v value, text []byte) []byte {
	switch v.form {
	case formInt, formBool:
		return strconv.AppendInt(array, int64(v.bits), 10)
	case formFloat:
		return strconv.AppendFloat(array, math.Float64frombits(v.bits), 'g', -1, 64)
	case formBytes:
		return append(hex.AppendEncode(append(array, `"\\x`...), v.in(text)), '"')
	case formText:
		array = append(array, '"')
		rest := v.in(text)
		for i := 0; i < len(rest); i++ {
			if rest[i] == '"' || rest[i] == '\\' {
				array, rest, i = append(append(array, rest[:i]...), '\\'), rest[i:], 0
			}
		}
		return append(append(array, rest...), '"')
	}
	return append(array, "NULL"...)
}

package plan

import "github.com/sluice/sluice/jdbc/internal/value"

// A Row is a row of a batch, whose values are in the batch's [Cells].
type Row struct {
	Statement *Statement
	Key       uint64 // hash of the primary key, if the statement is keyed
	first     int    // index of the first of its values
}

// Cells are a batch's values, one for each placeholder.
type Cells struct {
	values   []value.Value
	text     []byte // never reused, as a driver may keep the strings that point into it
	lastText int    // the size of the text before the last Reset
}

// Add copies the values of a planned row, and returns the row that refers to them.
func (c *Cells) Add(planned Row, from *value.Row) Row {
	if c.text == nil {
		c.text = make([]byte, 0, c.lastText+c.lastText/16)
	}
	planned.first = len(c.values)
	for _, column := range planned.Statement.params {
		v := from.Values[column]
		if v.Form >= value.FormText {
			v.Bits += uint64(len(c.text))
		}
		c.values = append(c.values, v)
	}
	c.text = append(c.text, from.Text...)
	return planned
}

// Reset empties the cells for the next batch.
func (c *Cells) Reset() { c.values, c.text, c.lastText = c.values[:0], nil, len(c.text) }

func (c *Cells) of(row Row) []value.Value { return c.values[row.first:][:len(row.Statement.params)] }

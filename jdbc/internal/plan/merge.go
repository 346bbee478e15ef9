package plan

import (
	"database/sql/driver"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/jdbc/internal/schema"
	"github.com/sluice/sluice/jdbc/internal/value"
)

// A merging upsert takes rows that set different columns. An optional column
// comes with the list of the keys whose rows set it:
//
//	c = CASE WHEN key IN (list) THEN the new value ELSE c END
//
// Any other row spells out the column's default, in case it is new.

const (
	// maxMergedRows keeps a list quick to search where the server does not sort it.
	maxMergedRows = 256
	// maxKeyBytes is the most that InnoDB indexes.
	maxKeyBytes = 3072
)

// canMerge reports whether a list can carry the keys exactly, and nothing reacts
// to a column being named.
func canMerge(t *schema.Table) bool {
	return !t.Watched && !t.Prefixed && !slices.ContainsFunc(t.Key, func(column int) bool { return !t.Columns[column].Listable || t.Columns[column].Computed })
}

// merge lets an upsert's rows leave out each of its columns that has a blank.
func (s *Statement) merge(blanks []value.Value) {
	s.merged = slices.DeleteFunc(slices.Clone(s.columns), func(column int) bool { return blanks[column].Form == value.FormUnset })
	if len(s.merged) > 0 {
		s.maxRows = s.mergedRows()
	}
}

// mergedRows returns how many rows fit a statement, with their keys in every list.
func (s *Statement) mergedRows() int {
	t := s.table
	keyBytes := 0
	for _, column := range t.Key {
		size := 32
		if c := &t.Columns[column]; c.Kind == schema.Text || c.Kind == schema.Binary {
			if size = maxKeyBytes; c.Length > 0 {
				size = min(4*c.Length, size)
			}
		}
		keyBytes += size + bytesPerValue
	}
	rows := min(s.maxRows, t.MaxPacket/4/(len(s.merged)*keyBytes+len(s.columns)*bytesPerValue))
	if !s.arrays {
		rows = min(rows, maxMergedRows, s.dialect.Features().MaxParams/(len(s.columns)+len(s.merged)*len(t.Key)))
	}
	return max(rows, 1)
}

// withLists returns the arguments of rows, followed by their lists of keys.
func (b *binder) withLists(c *Cells, rows []Row) []driver.NamedValue {
	s := rows[0].Statement
	ofKeys, keys := &Statement{params: s.table.Key, arrays: s.arrays}, &Cells{text: c.text}
	for _, row := range rows {
		for _, column := range s.table.Key {
			keys.values = append(keys.values, c.values[row.first+slices.Index(s.params, column)])
		}
	}
	nullKey := Row{Statement: ofKeys, first: len(keys.values)}
	keys.values = append(keys.values, make([]value.Value, len(s.table.Key))...)

	args := slices.Clone(b.bind(c, rows))
	list := make([]Row, 0, len(rows))
	for _, column := range s.merged {
		param := slices.Index(s.params, column)
		list = list[:0]
		for j, row := range rows {
			if !c.values[row.first+param].Absent {
				list = append(list, Row{Statement: ofKeys, first: j * len(s.table.Key)})
			}
		}
		if len(list) == 0 {
			list = append(list, nullKey)
		}
		for !s.arrays && len(list) < len(rows) { // so that the statement is the same
			list = append(list, list[0])
		}
		args = append(args, b.bind(keys, list)...)
	}
	return renumbered(args)
}

func renumbered(args []driver.NamedValue) []driver.NamedValue {
	for i := range args {
		args[i].Ordinal = i + 1
	}
	return args
}

// blank returns what a new row that leaves out the column has there, if that is
// NULL, a boolean or a whole number, and else an unset value.
func blank(t *schema.Table, column int) value.Value {
	c := &t.Columns[column]
	switch {
	case t.DefaultsToNull(column):
		return value.Value{Form: value.FormNull, Absent: true}
	case c.Generated || c.Computed || c.Fragile || t.View || slices.Contains(t.Key, column):
	case c.Kind == schema.Bool:
		if i := slices.Index([]string{"false", "true", "0", "1"}, strings.ToLower(c.Default)); i >= 0 {
			return value.Value{Form: value.FormBool, Bits: uint64(i % 2), Absent: true}
		}
	case c.Kind == schema.Integer || c.Kind == schema.Decimal && c.Precision > 0 || c.Kind == schema.Float:
		whole, fraction, _ := strings.Cut(c.Default, ".")
		if n, err := strconv.ParseInt(whole, 10, 24); err == nil && strings.Trim(fraction, "0") == "" {
			return value.Value{Form: value.FormInt, Bits: uint64(n), Absent: true}
		}
	}
	return value.Value{}
}

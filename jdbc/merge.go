package jdbc

import (
	"database/sql/driver"
	"slices"
	"strconv"
	"strings"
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

// canMerge reports whether a list can carry the keys exactly, and
// nothing reacts to a column being named.
func (t *Table) canMerge() bool {
	return !t.watched && !t.prefixed && !slices.ContainsFunc(t.Key, func(column int) bool {
		c := &t.Columns[column]
		switch c.Kind {
		case Integer, Text, Binary:
			return c.fragile || c.members != nil
		case Date, Timestamp:
			return false
		case Decimal: // which SQLite keeps as a float, and MySQL may compare as one
			return t.Dialect != PostgreSQL
		}
		return c.baseType != "pg_catalog.uuid"
	})
}

// merge lets an upsert's rows leave out each of its columns that has a blank.
func (s *shape) merge(blanks []value) {
	s.merged = slices.DeleteFunc(slices.Clone(s.columns), func(column int) bool { return blanks[column].form == formUnset })
	if len(s.merged) > 0 {
		s.maxRows = s.mergedRows()
	}
}

// mergedRows returns how many rows fit a statement, with their keys in every list.
func (s *shape) mergedRows() int {
	t := s.table
	keyBytes := 0
	for _, column := range t.Key {
		size := 32
		if c := &t.Columns[column]; c.Kind == Text || c.Kind == Binary {
			if size = maxKeyBytes; c.Length > 0 {
				size = min(4*c.Length, size)
			}
		}
		keyBytes += size + bytesPerValue
	}
	rows := min(s.maxRows, t.maxPacket/4/(len(s.merged)*keyBytes+len(s.columns)*bytesPerValue))
	if !s.arrays {
		rows = min(rows, maxMergedRows, t.dialect.maxParams/(len(s.columns)+len(s.merged)*len(t.Key)))
	}
	return max(rows, 1)
}

// listed returns the condition that the new row's key is in the next list.
func (s *shape) listed(n *numbering, rows int) string {
	t := s.table
	key := "(" + joinEach(t.quotedColumns(t.Key), ",", t.dialect.proposed) + ") IN ("
	if s.arrays {
		return key + "SELECT * FROM unnest(" + joinEach(t.Key, ",", func(column int) string {
			return n.next() + "::" + t.Columns[column].baseType + "[]"
		}) + "))"
	}
	one := "(" + joinEach(t.Key, ",", func(int) string { return "?" }) + ")"
	if t.Dialect == MySQL {
		key = "(" + joinEach(t.Key, ",", func(column int) string {
			own := t.dialect.proposed(t.dialect.quote(t.Columns[column].Name))
			if t.Columns[column].Kind == Text {
				return mysqlBytes(own)
			}
			return own
		}) + ") IN ("
	} else if len(t.Key) > 1 {
		key += "VALUES "
	}
	return key + one + strings.Repeat(","+one, rows-1) + ")"
}

// assignments returns what an upsert does to a row that exists.
func (s *shape) assignments(rows int) (all []string) {
	t := s.table
	n := &numbering{dialect: t.dialect, used: len(s.params)}
	for _, column := range s.columns {
		name := t.dialect.quote(t.Columns[column].Name)
		switch value, i := t.dialect.proposed(name), slices.Index(s.merged, column); {
		case i >= 0:
			all = append(all, name+"=CASE WHEN "+s.listed(n, rows)+" THEN "+value+" ELSE "+t.dialect.quote(t.name)+"."+name+" END")
		case !slices.Contains(t.Key, column):
			all = append(all, name+"="+value)
		}
	}
	return all
}

// withLists returns the arguments of rows, followed by their lists of keys.
func withLists(bind func(*cells, []batchRow) []driver.NamedValue, c *cells, rows []batchRow) []driver.NamedValue {
	s := rows[0].shape
	keyShape, keys := &shape{params: s.table.Key}, &cells{text: c.text}
	for _, row := range rows {
		for _, column := range s.table.Key {
			keys.values = append(keys.values, c.values[row.first+slices.Index(s.params, column)])
		}
	}
	nullKey := batchRow{shape: keyShape, first: len(keys.values)}
	keys.values = append(keys.values, make([]value, len(s.table.Key))...)

	args := slices.Clone(bind(c, rows))
	list := make([]batchRow, 0, len(rows))
	for _, column := range s.merged {
		param := slices.Index(s.params, column)
		list = list[:0]
		for j, row := range rows {
			if !c.values[row.first+param].absent {
				list = append(list, batchRow{shape: keyShape, first: j * len(s.table.Key)})
			}
		}
		if len(list) == 0 {
			list = append(list, nullKey)
		}
		for !s.arrays && len(list) < len(rows) { // so that the statement is the same
			list = append(list, list[0])
		}
		args = append(args, bind(keys, list)...)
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
func (t *Table) blank(column int) value {
	c := &t.Columns[column]
	switch {
	case t.defaultsToNull(column):
		return value{form: formNull, absent: true}
	case c.Generated || c.Computed || c.fragile || t.view || slices.Contains(t.Key, column):
	case c.Kind == Float && c.Precision == 32 && t.Dialect == MySQL && c.fallback != "0": // it shows only six digits
	case c.Kind == Bool:
		if i := slices.Index([]string{"false", "true", "0", "1"}, strings.ToLower(c.fallback)); i >= 0 {
			return value{form: formBool, bits: uint64(i % 2), absent: true}
		}
	case c.Kind == Integer || c.Kind == Decimal && c.Precision > 0 || c.Kind == Float:
		whole, fraction, _ := strings.Cut(c.fallback, ".")
		if n, err := strconv.ParseInt(whole, 10, 24); err == nil && strings.Trim(fraction, "0") == "" {
			return value{form: formInt, bits: uint64(n), absent: true}
		}
	}
	return value{}
}

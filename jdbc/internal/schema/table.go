package schema

import (
	"slices"
	"strings"
)

// A Table is the description of a table at one time. Once made, it never changes.
type Table struct {
	Label  string // the name as the user gave it, for messages
	Schema string // empty for the connection's own
	Name   string // without the schema

	Columns []Column
	Key     []int            // the primary key, as indexes into Columns
	Unique  [][]int          // the other unique keys, without their expressions
	Indexes map[string][]int // all unique keys, by the names that the server's errors use

	Transactional bool   // it can roll back
	Volatile      bool   // a crash of the server empties it
	View          bool   // its columns may have defaults that cannot be seen
	Spread        bool   // its rows lie in other tables, such as partitions
	OwnTypes      bool   // a column has a type that can itself be altered
	Recursive     bool   // it has a foreign key to itself
	Prefixed      bool   // its primary key indexes only the start of a column
	Triggered     bool   // it has a trigger or rule, or the server would not show one
	Watched       bool   // a trigger, rule or history would tell a merging upsert from single ones
	NoUpsert      bool   // the server refuses its upsert statement on this table, or would miss rows
	Unwritable    string // why it takes no rows, if it does not
	MaxPacket     int    // bytes in one statement

	Stamp string // differs once the table's definition does; only its dialect can read it

	byName map[string]int
}

// NewTable returns a table with no columns yet, named as "table" or "schema.table".
func NewTable(label string) *Table {
	t := &Table{Label: label, Name: label, Transactional: true, MaxPacket: 1e9, Indexes: map[string][]int{}, byName: map[string]int{}}
	if schema, name, ok := strings.Cut(label, "."); ok {
		t.Schema, t.Name = schema, name
	}
	return t
}

// Add appends a column.
func (t *Table) Add(c Column) {
	t.byName[c.Name] = len(t.Columns)
	t.Columns = append(t.Columns, c)
}

// Index returns the position of the column that a name stands for: the one with just
// that name, or else the only one that differs from it in letter case, or else
// the only one that is [Alike].
func (t *Table) Index(name string) (int, bool) {
	if i, ok := t.byName[name]; ok {
		return i, true
	}
	if i, ok := OnlyMatch(t.Columns, func(c Column) bool { return !c.Dropped && strings.EqualFold(c.Name, name) }); i >= 0 {
		return i, ok
	}
	return OnlyMatch(t.Columns, func(c Column) bool { return !c.Dropped && Alike(name, c.Name) })
}

// Alike reports whether a field's name is a column's but for letter case and underscores.
// A field such as _id is marked as apart from the data, and is not like id.
func Alike(field, column string) bool {
	return strings.EqualFold(strings.ReplaceAll(field, "_", ""), strings.ReplaceAll(column, "_", "")) &&
		(!strings.HasPrefix(field, "_") || strings.HasPrefix(column, "_"))
}

// Following returns t with its columns at the indexes that they have in an earlier
// description, since users keep those indexes. New columns come last.
func (t *Table) Following(earlier *Table) *Table {
	next := *t
	next.Label, next.Columns, next.byName = earlier.Label, nil, map[string]int{}
	for _, was := range earlier.Columns {
		if i, ok := t.byName[was.Name]; ok {
			next.Add(t.Columns[i])
		} else {
			next.Columns = append(next.Columns, Column{Name: was.Name, Type: was.Type, Nullable: true, Dropped: true})
		}
	}
	for _, c := range t.Columns {
		if _, ok := next.byName[c.Name]; !ok {
			next.Add(c)
		}
	}
	moved := func(columns []int) (at []int) {
		for _, i := range columns {
			at = append(at, next.byName[t.Columns[i].Name])
		}
		return at
	}
	next.Key, next.Unique, next.Indexes = moved(t.Key), nil, map[string][]int{}
	for _, key := range t.Unique {
		next.Unique = append(next.Unique, moved(key))
	}
	for name, key := range t.Indexes {
		next.Indexes[name] = moved(key)
	}
	return &next
}

// OnlyMatch returns the index of the one element that matches, if there is just one.
func OnlyMatch[E any](list []E, matches func(E) bool) (int, bool) {
	i := slices.IndexFunc(list, matches)
	return i, i >= 0 && !slices.ContainsFunc(list[i+1:], matches)
}

// KeysCanClash reports whether a row can clash with one that has another primary key.
func (t *Table) KeysCanClash() bool { return len(t.Unique) > 0 || t.Prefixed }

// OpaqueKey reports whether only the server can tell if two rows have the same
// primary key: that 0 is -0, say, or that the address ::1 is 0:0:0:0:0:0:0:1.
func (t *Table) OpaqueKey() bool {
	return slices.ContainsFunc(t.Key, func(column int) bool {
		c := &t.Columns[column]
		return c.Opaque || c.Computed || c.Kind == Float || c.Kind == JSON
	})
}

// DefaultsToNull reports whether a new row that leaves out the column has NULL there.
func (t *Table) DefaultsToNull(column int) bool {
	c := &t.Columns[column]
	return c.Nullable && !c.HasDefault && !c.Generated && !c.Computed && !c.Dropped && !t.View
}

package jdbc

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

type operation uint8

const (
	opInsert operation = iota
	opUpsert
	// An upsert that leaves out a required column fails even if its row exists,
	// so such a row is updated, on its own, and inserted if that finds nothing.
	opUpdate
	opDelete
)

// A shape is what rows must share to go into one statement: the operation, and
// the columns that are set.
type shape struct {
	table     *Table
	exactKeys bool
	name      string // the same for equal shapes
	op        operation
	columns   []int // those that are set
	params    []int // the column of each placeholder of one row
	merged    []int // the columns that only some of its rows set; see merge.go
	keyed     bool  // the whole primary key is set
	arrays    bool  // it is sent as arrays, and its statement is the same for any number of rows
	maxRows   int   // in one statement
	err       error // why no row can have this shape
}

// repeatsKeys reports whether one statement may have a key twice.
func (s *shape) repeatsKeys() bool {
	return s.op != opUpsert || s.table.dialect.repeatsKeys && len(s.merged) == 0
}

// maxShapes bounds the cache, since n optional columns allow 2^n shapes.
const maxShapes = 4096

type shapes struct {
	table  *Table
	config config
	seed   maphash.Seed
	mask   []byte  // a byte for each column, one for a delete, and one for insertOnly
	blanks []value // if its upserts merge
	folded []byte
	last   *shape
	known  map[string]*shape
}

func newShapes(table *Table, c config) *shapes {
	return &shapes{
		table: table, config: c, seed: maphash.MakeSeed(),
		mask: append(make([]byte, len(table.Columns)+1), bit(c.insertOnly)), last: &shape{}, known: map[string]*shape{},
	}
}

// bytesPerValue is about what a value adds to a packet, beside its text.
const bytesPerValue = 12

// finish gives a filled row its shape, key and size.
func (s *shapes) finish(d *draft) error {
	if before := s.last; s.of(d.Row) != before && s.last.op == opInsert && before.op == opInsert {
		s.widen(d.Row, before)
	}
	shape := s.last
	if shape.err != nil {
		return shape.err
	}
	size := len(d.text) + bytesPerValue*max(len(shape.params), 1)
	if size > s.table.maxPacket-256 {
		return fmt.Errorf("the row has %d bytes, and the server takes %d in a statement", size, s.table.maxPacket)
	}
	d.shape, d.size, d.key = shape, size, 0
	if shape.keyed {
		for _, column := range s.table.Key {
			v := d.values[column]
			switch v.form {
			case formText:
				v.bits = maphash.Bytes(s.seed, s.fold(&s.table.Columns[column], v.in(d.text)))
			case formBytes:
				v.bits = maphash.Bytes(s.seed, v.in(d.text))
			}
			d.key = maphash.Comparable(s.seed, d.key^v.bits)
		}
	}
	return nil
}

// foldsKeys reports whether fold finds all spellings of the table's keys. It does
// not know that 0 is -0, or that the address ::1 is 0:0:0:0:0:0:0:1.
func (t *Table) foldsKeys() bool {
	return !slices.ContainsFunc(t.Key, func(column int) bool {
		c := &t.Columns[column]
		uuid := c.Type == "uuid" || c.baseType == "pg_catalog.uuid"
		return c.Kind == Float || c.Kind == JSON || c.Kind == Other && !uuid && !c.isEnum || c.isSet || c.inexact
	})
}

// fold returns what all spellings of a key have in common, since a database may
// take several for one: a UUID in any case, text under a collation, or text that
// a trigger tidies. Different keys that fold alike only keep their order too.
func (s *shapes) fold(c *Column, key []byte) []byte {
	switch {
	case c.collated && s.config.mergeKeys:
		return nil // only the server knows its collation
	case c.Kind == Decimal && c.Precision == 0:
		return bytes.TrimRight(key, ".0")
	case c.Kind != Text && c.Kind != Other:
		return key
	}
	s.folded = s.folded[:0]
	for _, r := range view(key) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			s.folded = utf8.AppendRune(s.folded, unicode.ToLower(r))
		}
	}
	return s.folded
}

// of returns the row's shape, and remembers it as the last.
func (s *shapes) of(row *Row) *shape {
	for i := range row.values {
		s.mask[i] = bit(row.values[i].form > formDefault)
	}
	s.mask[len(row.values)] = bit(row.delete)
	if s.last.name != string(s.mask) {
		if s.last = s.known[string(s.mask)]; s.last == nil {
			if len(s.known) >= maxShapes {
				clear(s.known)
			}
			s.last = s.build()
			s.known[s.last.name] = s.last
		}
	}
	return s.last
}

// widen spells out the NULLs that a new row would get anyway, in the columns
// that the row before it set. Sparse rows so come to share one shape.
func (s *shapes) widen(row *Row, before *shape) {
	for _, i := range before.columns {
		if row.values[i].form == formUnset && s.table.defaultsToNull(i) {
			row.values[i].form = formNull
		}
	}
	s.of(row)
}

// defaultsToNull reports whether a new row that leaves out the column has NULL there.
func (t *Table) defaultsToNull(column int) bool {
	c := &t.Columns[column]
	return c.Nullable && !c.HasDefault && !c.Generated && !c.Computed && !t.view
}

func bit(set bool) byte {
	if set {
		return 1
	}
	return 0
}

// maxDeletes keeps the chain of ORs within what SQLite parses and planners look up by index.
const maxDeletes = 128

func (s *shapes) build() *shape {
	t := s.table
	sh := &shape{table: t, exactKeys: !s.config.mergeKeys, name: string(s.mask), keyed: len(t.Key) > 0}
	deletes, complete := s.mask[len(t.Columns)] == 1, true
	for i := range t.Columns {
		c := &t.Columns[i]
		switch {
		case s.mask[i] == 1:
			sh.columns = append(sh.columns, i)
		case slices.Contains(t.Key, i):
			sh.keyed = false
			if deletes || !c.Generated && !c.Computed {
				sh.err = &ValueError{c, errors.New("is in the primary key, and has no value")}
			}
		case c.required():
			complete = false
		}
	}
	switch {
	case deletes:
		sh.op, sh.params, sh.maxRows = opDelete, sh.keyParams(), maxDeletes
		if len(t.Key) == 0 {
			sh.err = fmt.Errorf("a delete needs a primary key, and table %q has none", t.Name)
		}
	case len(sh.columns) == 0:
		sh.maxRows = 1
	case sh.keyed && !s.config.insertOnly && !complete:
		sh.op, sh.params, sh.maxRows = opUpdate, append(slices.Clone(sh.columns), sh.keyParams()...), 1
	default:
		// Beyond 1,000 rows a statement gets no faster.
		sh.params, sh.maxRows = sh.columns, min(s.config.batchRows, 1000, t.dialect.maxParams/len(sh.columns))
		if sh.keyed && !s.config.insertOnly {
			sh.op = opUpsert
		}
		if sh.arrays = t.dialect.arrays; sh.arrays {
			sh.maxRows = s.config.batchRows
		}
		if sh.op == opUpsert && s.blanks != nil {
			sh.merge(s.blanks)
		}
	}
	return sh
}

// keyParams returns the columns of the placeholders in keyCondition.
func (s *shape) keyParams() (params []int) {
	for _, column := range s.table.Key {
		params = append(params, column)
		if s.exactKeys && s.table.Columns[column].collated {
			params = append(params, column)
		}
	}
	return params
}

// A numbering hands out the placeholders of one statement.
type numbering struct {
	dialect *dialect
	used    int
}

func (n *numbering) next() string {
	n.used++
	return n.dialect.placeholder(n.used)
}

func (s *shape) keyCondition(n *numbering) string {
	return joinEach(s.table.Key, " AND ", func(column int) string {
		c := &s.table.Columns[column]
		name := n.dialect.quote(c.Name)
		switch {
		case s.exactKeys && c.collated:
			return name + "=? AND " + mysqlBytes(name) + "=CAST(? AS BINARY)"
		case c.Kind == Decimal && s.table.Dialect == MySQL: // which may compare text with it as floats
			return fmt.Sprintf("%s=CAST(? AS DECIMAL(%d,%d))", name, c.Precision, c.Scale)
		}
		return name + "=" + n.next()
	})
}

// statement returns the shape's SQL for so many rows.
func (s *shape) statement(rows int) string {
	t := s.table
	n := &numbering{dialect: t.dialect}
	switch s.op {
	case opDelete:
		return "DELETE FROM " + t.quoted() + " WHERE " +
			joinEach(make([]struct{}, rows), " OR ", func(struct{}) string { return "(" + s.keyCondition(n) + ")" })
	case opUpdate:
		assignments := joinEach(t.quotedColumns(s.columns), ",", func(name string) string { return name + "=" + n.next() })
		return t.dialect.update + t.quoted() + " SET " + assignments + " WHERE " + s.keyCondition(n)
	case opUpsert:
		return s.insert(rows) + t.dialect.onConflict(t, s.assignments(rows), s.exactKeys)
	}
	return s.insert(rows)
}

func (s *shape) insert(rows int) string {
	t := s.table
	if len(s.columns) == 0 {
		return t.dialect.insert + t.quoted() + t.dialect.allDefaults
	}
	n := &numbering{dialect: t.dialect}
	into := t.dialect.insert + t.quoted() + " (" + strings.Join(t.quotedColumns(s.columns), ",") + ") "
	if s.arrays {
		return into + s.unnest()
	}
	return into + "VALUES " +
		joinEach(make([]struct{}, rows), ",", func(struct{}) string {
			return "(" + joinEach(s.columns, ",", func(int) string { return n.next() }) + ")"
		})
}

package jdbc

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// ErrNoTable reports a table that does not exist, or that the user may not see.
var ErrNoTable = errors.New("jdbc: no such table")

// A Kind is the family of a column's type, which decides the values it takes.
type Kind uint8

// The kinds of column.
const (
	Other Kind = iota // such as UUID or an array: the server reads the value's text
	Integer
	Decimal
	Float
	Bool
	Text
	Binary
	JSON
	Date
	Time // of day
	Timestamp
)

// A Column describes one column of a [Table].
type Column struct {
	Name string
	Type string // as the database spells it
	Kind Kind

	Precision int // digits of a Decimal, bits of a Float; 0 if not limited
	Scale     int // digits after the point, or after the seconds
	Length    int // characters of Text, bytes of Binary; 0 if not limited

	Nullable   bool
	HasDefault bool
	Generated  bool // the database makes up a value for a row that leaves it out
	Computed   bool // derived from other columns, and cannot be set

	baseType string // in PostgreSQL, quoted, without a domain or modifiers
	fallback string // the default, as the database spells it
	min      int64  // of an Integer
	max      uint64 // of an Integer
	maxBytes int    // of Text, in UTF-8
	fixed    bool   // values are padded to Length
	collated bool   // the server's comparison may ignore case and accents
	inexact  bool   // likewise in PostgreSQL, under a collation that is not deterministic
	fragile  bool   // assigning it to itself through an expression could change the row
	members  []string
	isSet    bool // takes several members, with commas between
	isEnum   bool // in PostgreSQL
	doubles  bool // the server keeps numbers as 64-bit integers or floats
}

// required reports whether a new row must set the column.
func (c *Column) required() bool {
	return !c.Nullable && !c.HasDefault && !c.Generated && !c.Computed
}

func (c *Column) setIntegerBits(bits int, unsigned bool) {
	c.Kind, c.max = Integer, ^uint64(0)>>(64-bits)
	if !unsigned {
		c.max >>= 1
		c.min = -int64(c.max) - 1
	}
}

// A Table is the description of a table at the time of [Describe]. Do not change it.
type Table struct {
	Name          string
	Dialect       Dialect
	Columns       []Column
	Key           []int   // the primary key, as indexes into Columns
	Unique        [][]int // the other unique keys, without their expressions
	Transactional bool    // whether it can roll back

	db        *sql.DB
	dialect   *dialect
	schema    string // empty for the connection's own
	name      string // without the schema
	volatile  bool   // a crash of the server empties it
	view      bool   // its columns may have defaults that cannot be seen
	recursive bool   // it has a foreign key to itself
	prefixed  bool   // its primary key indexes only the start of a column
	triggered bool   // it has a trigger or rule, or the server would not show one
	watched   bool   // a trigger, rule or history would tell a merging upsert from single ones
	maxPacket int    // bytes in one statement
	byName    map[string]int
}

// keysCanClash reports whether a row can clash with one that has another primary key.
func (t *Table) keysCanClash() bool { return len(t.Unique) > 0 || t.prefixed }

func newTable(db *sql.DB, d *dialect, name string) *Table {
	t := &Table{Name: name, Dialect: d.name, Transactional: true, db: db, dialect: d, name: name, maxPacket: 1e9}
	if schema, table, ok := strings.Cut(name, "."); ok {
		t.schema, t.name = schema, table
	}
	return t
}

// Describe reads the columns and keys of a table, named as "table" or
// "schema.table", without quotes.
func Describe(ctx context.Context, db *sql.DB, name string) (*Table, error) {
	d, err := detect(ctx, db)
	if err != nil {
		return nil, err
	}
	t := newTable(db, d, name)
	s, err := openSession(ctx, db, d)
	if err == nil {
		defer s.close(ctx)
		err = d.describe(ctx, s.conn, t)
	}
	if err != nil {
		return nil, fmt.Errorf("jdbc: describe table %q: %w", name, err)
	}
	if len(t.Columns) == 0 {
		return nil, fmt.Errorf("%w: %q does not exist, or this user may not see it", ErrNoTable, name)
	}
	for _, i := range t.Key {
		c := &t.Columns[i]
		c.Nullable = false // SQLite would allow it, and never find the row again
		c.Generated = c.Generated || callsFunction.MatchString(c.fallback)
	}
	return t, nil
}

var callsFunction = regexp.MustCompile(`(?i)^\(*(current_|[\w.]+\()`)

// Index returns the position of the column with this name, or else of the only
// one that differs from it in letter case alone.
func (t *Table) Index(name string) (int, bool) {
	if i, ok := t.byName[name]; ok {
		return i, true
	}
	return onlyMatch(t.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

func onlyMatch[E any](list []E, matches func(E) bool) (int, bool) {
	i := slices.IndexFunc(list, matches)
	return i, i >= 0 && !slices.ContainsFunc(list[i+1:], matches)
}

func (t *Table) addColumn(c Column) {
	if t.byName == nil {
		t.byName = map[string]int{}
	}
	t.byName[c.Name] = len(t.Columns)
	t.Columns = append(t.Columns, c)
}

// readKeys runs a query for the unique keys' columns in order: the key's name,
// whether it is the primary one, and the column's name or NULL.
func (t *Table) readKeys(ctx context.Context, conn *sql.Conn, query string, args ...any) error {
	var key, current string
	var primary bool
	var column sql.NullString
	return eachRow(ctx, conn, query, args, []any{&key, &primary, &column}, func() {
		columns := &t.Key
		if !primary {
			if key != current {
				t.Unique, current = append(t.Unique, nil), key
			}
			columns = &t.Unique[len(t.Unique)-1]
		}
		if i, ok := t.Index(column.String); ok {
			*columns = append(*columns, i)
		}
	})
}

// quoted returns the table's name for a statement.
func (t *Table) quoted() string {
	if t.schema == "" {
		return t.dialect.quote(t.name)
	}
	return t.dialect.quote(t.schema) + "." + t.dialect.quote(t.name)
}

// eachRow scans each row of a query into dest, and calls fn.
func eachRow(ctx context.Context, conn *sql.Conn, query string, args, dest []any, fn func()) error {
	rows, err := conn.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		fn()
	}
	return rows.Err()
}

package jdbc

import (
	"context"
	"database/sql"

	"github.com/sluice/sluice/jdbc/internal/schema"
	"github.com/sluice/sluice/jdbc/internal/session"
)

// ErrNoTable reports a table that does not exist, or that the user may not see.
var ErrNoTable = session.ErrNoTable

// A Dialect names a family of databases.
type Dialect string

// The supported databases. MariaDB counts as MySQL.
const (
	MySQL      Dialect = "MySQL"
	PostgreSQL Dialect = "PostgreSQL"
	SQLite     Dialect = "SQLite"
)

// A Kind is the family of a column's type, which decides the values it takes.
type Kind = schema.Kind

// The kinds of column.
const (
	Other     = schema.Other // such as UUID or an array: the server reads the value's text
	Integer   = schema.Integer
	Decimal   = schema.Decimal
	Float     = schema.Float
	Bool      = schema.Bool
	Text      = schema.Text
	Binary    = schema.Binary
	JSON      = schema.JSON
	Date      = schema.Date
	Time      = schema.Time // of day
	Timestamp = schema.Timestamp
)

// A Column describes one column of a [Table]: its Name, its Type as the database
// spells it, its Kind, its Precision, Scale and Length, and whether it is Nullable,
// HasDefault, is Generated where a row leaves it out, or is Computed from others.
// A column that is Dropped has left the table since an earlier description.
type Column = schema.Definition

// A Table is the description of a table at the time of [Describe]. Do not change it.
type Table struct {
	Name          string
	Dialect       Dialect
	Columns       []Column
	Key           []int   // the primary key, as indexes into Columns
	Unique        [][]int // the other unique keys, without their expressions
	Transactional bool    // whether it can roll back

	target *session.Target
	schema *schema.Table
}

func newTable(target *session.Target, s *schema.Table) *Table {
	t := &Table{Name: s.Label, Dialect: Dialect(target.Pool.Dialect.Name()), Key: s.Key, Unique: s.Unique, Transactional: s.Transactional, target: target, schema: s}
	for i := range s.Columns {
		t.Columns = append(t.Columns, s.Columns[i].Definition)
	}
	return t
}

// Describe reads the columns and keys of a table, named as "table" or
// "schema.table", without quotes.
func Describe(ctx context.Context, db *sql.DB, name string) (*Table, error) {
	pool, err := session.Detect(ctx, db)
	if err != nil {
		return nil, err
	}
	described, err := pool.Describe(ctx, name)
	if err != nil {
		return nil, err
	}
	return newTable(session.NewTarget(pool, described), described), nil
}

// Index returns the position of the column with this name, or else of the only one
// that differs from it in letter case, or else in underscores too: userId finds user_id.
// A column keeps its position for a writer of this table, however the table is altered.
func (t *Table) Index(name string) (int, bool) { return t.schema.Index(name) }

package jdbc

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
)

// A Dialect names a family of databases.
type Dialect string

// The supported databases. MariaDB counts as MySQL.
const (
	MySQL      Dialect = "MySQL"
	PostgreSQL Dialect = "PostgreSQL"
	SQLite     Dialect = "SQLite"
)

// A dialect is all that differs between the databases.
type dialect struct {
	name      Dialect
	quoteMark string
	numbered  bool // placeholders are $1, $2 and so on
	arrays    bool // an insert takes an array for each column
	maxParams int

	enter, leave string // set up a borrowed connection, and put it back as it was
	begin        string
	beginLasts   bool   // for all later transactions of the session, which saves them a round trip
	takeTurn     string // waits for other processes' transactions on the table $1, where a deadlock is slow to be found
	insert       string // up to the table's name
	update       string // likewise
	allDefaults  string // follows the table's name when no column is set
	onConflict   func(t *Table, assignments []string, exactKeys bool) string
	repeatsKeys  bool // one upsert may touch a key twice
	refusesNUL   bool // in text

	nameType     string // of a name in the offset table
	tableOptions string // of the offset table
	describe     func(context.Context, *sql.Conn, *Table) error
}

// detect asks the database what it is, which also works through a wrapped driver.
func detect(ctx context.Context, db Querier) (*dialect, error) {
	var version string
	err := reading[string]{db: db, query: "SELECT version()"}.each(ctx, func(v string) bool { version = v; return true })
	switch {
	case err == nil && strings.Contains(version, "PostgreSQL"):
		return postgresDialect(), nil
	case err == nil:
		return mysqlDialect(), nil
	case strings.Contains(err.Error(), "no such function"):
		return sqliteDialect(), nil
	}
	return nil, fmt.Errorf("jdbc: connect: %w", err)
}

func (d *dialect) quote(name string) string {
	return d.quoteMark + strings.ReplaceAll(name, d.quoteMark, d.quoteMark+d.quoteMark) + d.quoteMark
}

// placeholder returns the n-th placeholder, counted from 1.
func (d *dialect) placeholder(n int) string {
	if d.numbered {
		return "$" + strconv.Itoa(n)
	}
	return "?"
}

// proposed returns, within an upsert, the new value of a quoted column.
func (d *dialect) proposed(column string) string {
	if d.name == MySQL {
		return "VALUES(" + column + ")"
	}
	return "excluded." + column
}

// standardUpsert is the clause of PostgreSQL and SQLite, which name the key to upsert by.
func standardUpsert(t *Table, assignments []string, _ bool) string {
	clause := " ON CONFLICT (" + strings.Join(t.quotedColumns(t.Key), ",") + ") DO "
	if len(assignments) == 0 {
		return clause + "NOTHING"
	}
	return clause + "UPDATE SET " + strings.Join(assignments, ",")
}

func (t *Table) quotedColumns(columns []int) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = t.dialect.quote(t.Columns[column].Name)
	}
	return names
}

func joinEach[E any](list []E, separator string, text func(E) string) string {
	parts := make([]string, len(list))
	for i, e := range list {
		parts[i] = text(e)
	}
	return strings.Join(parts, separator)
}

// typeArguments returns the numbers in a type such as DECIMAL(10,2), and how many there are.
func typeArguments(declared string) (first, second, count int) {
	_, arguments, _ := strings.Cut(strings.ReplaceAll(declared, " ", ""), "(")
	count, _ = fmt.Sscanf(arguments, "%d,%d", &first, &second)
	return first, second, count
}

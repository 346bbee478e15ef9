package dialect

import (
	"database/sql/driver"
	"strings"

	"github.com/sluice/sluice/jdbc/internal/schema"
)

// Standard is what most databases share. A dialect embeds it, and
// replaces what differs.
type Standard struct{}

// Quote implements [Syntax].
func (Standard) Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Placeholder implements [Syntax].
func (Standard) Placeholder(int) string { return "?" }

// OnConflict implements [Syntax].
func (s Standard) OnConflict(t *schema.Table, assignments []string, _ bool) string {
	clause := " ON CONFLICT (" + strings.Join(ColumnNames(s, t, t.Key), ",") + ") DO "
	if len(assignments) == 0 {
		return clause + "NOTHING"
	}
	return clause + "UPDATE SET " + strings.Join(assignments, ",")
}

// Proposed implements [Syntax].
func (Standard) Proposed(column string) string { return "excluded." + column }

// KeyIn implements [Syntax].
func (Standard) KeyIn(p *Params, t *schema.Table, keys int, exact bool) string {
	return Repeat(keys, " OR ", func() string { return "(" + AllEqual(p, t, t.Key, exact) + ")" })
}

// Equals implements [Syntax].
func (s Standard) Equals(p *Params, c *schema.Column, _ bool) string {
	return s.Quote(c.Name) + "=" + p.Next()
}

// After implements [Syntax].
func (Standard) After(p *Params, columns []string, orEqual bool) (condition string, order []int) {
	for i := range columns {
		order = append(order, i)
	}
	return "(" + strings.Join(columns, ",") + ")" + Greater(orEqual) + p.Tuples(1, len(columns)), order
}

// Unconverted implements [Syntax].
func (Standard) Unconverted(column string) string { return column }

// Pageable implements [Syntax].
func (Standard) Pageable(string) bool { return true }

// LeadingArgs implements [Dialect].
func (Standard) LeadingArgs(driver.Conn) []any { return nil }

// Params hands out the placeholders of one statement.
type Params struct {
	Syntax Syntax
	Used   int
}

// Next returns one placeholder.
func (p *Params) Next() string {
	p.Used++
	return p.Syntax.Placeholder(p.Used)
}

// Tuples returns placeholders for so many rows, as in (?,?),(?,?).
func (p *Params) Tuples(rows, width int) string {
	return Repeat(rows, ",", func() string { return "(" + Repeat(width, ",", p.Next) + ")" })
}

// Greater returns the operator for [Syntax.After].
func Greater(orEqual bool) string {
	if orEqual {
		return ">="
	}
	return ">"
}

// A Quoter is the part of [Syntax] that spells names.
type Quoter interface{ Quote(name string) string }

// TableName returns a table's name for a statement.
func TableName(q Quoter, t *schema.Table) string {
	if t.Schema == "" {
		return q.Quote(t.Name)
	}
	return q.Quote(t.Schema) + "." + q.Quote(t.Name)
}

// ColumnNames returns the names of columns for a statement.
func ColumnNames(q Quoter, t *schema.Table, columns []int) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = q.Quote(t.Columns[column].Name)
	}
	return names
}

// Target returns a table's name with a list of its columns, as an INSERT has it.
func Target(q Quoter, t *schema.Table, columns []int) string {
	return TableName(q, t) + " (" + strings.Join(ColumnNames(q, t, columns), ",") + ")"
}

// Join returns the text of each element, with separator between them.
func Join[E any](list []E, separator string, text func(E) string) string {
	parts := make([]string, len(list))
	for i, e := range list {
		parts[i] = text(e)
	}
	return strings.Join(parts, separator)
}

// Repeat returns the results of n calls of text, with separator between them.
func Repeat(n int, separator string, text func() string) string {
	return Join(make([]struct{}, n), separator, func(struct{}) string { return text() })
}

// AllEqual returns the condition that a row has a value in each of the columns.
func AllEqual(p *Params, t *schema.Table, columns []int, exact bool) string {
	return Join(columns, " AND ", func(column int) string { return p.Syntax.Equals(p, &t.Columns[column], exact) })
}

package sqlite

import (
	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

// Insert has OR ABORT, which overrides a table's own ON CONFLICT REPLACE or IGNORE.
func (d Dialect) Insert(p *dialect.Params, t *schema.Table, columns []int, rows int) string {
	if len(columns) == 0 {
		return "INSERT OR ABORT INTO " + dialect.TableName(d, t) + " DEFAULT VALUES"
	}
	return "INSERT OR ABORT INTO " + dialect.Target(d, t, columns) + " VALUES " + p.Tuples(rows, len(columns))
}

// ProposedKeyIn implements [dialect.Syntax].
func (d Dialect) ProposedKeyIn(p *dialect.Params, t *schema.Table, keys int) string {
	list := p.Tuples(keys, len(t.Key))
	if len(t.Key) > 1 {
		list = "VALUES " + list
	}
	return "(" + dialect.Join(dialect.ColumnNames(d, t, t.Key), ",", d.Proposed) + ") IN (" + list + ")"
}

// Update implements [dialect.Syntax].
func (d Dialect) Update(t *schema.Table) string { return "UPDATE OR ABORT " + dialect.TableName(d, t) }

// Unconverted makes the column an expression, whose text the driver does not turn into a time.
func (Dialect) Unconverted(column string) string { return "+" + column }

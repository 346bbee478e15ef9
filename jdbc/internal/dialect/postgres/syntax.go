package postgres

import (
	"strconv"
	"strings"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

// Placeholder implements [dialect.Syntax].
func (Dialect) Placeholder(n int) string { return "$" + strconv.Itoa(n) }

// Insert takes one array for each column. One statement then serves any number of
// rows, and neither the driver nor the server pays for thousands of parameters.
// A value that is given counts, also for an identity that is GENERATED ALWAYS.
func (d Dialect) Insert(p *dialect.Params, t *schema.Table, columns []int, _ int) string {
	if len(columns) == 0 {
		return "INSERT INTO " + dialect.TableName(d, t) + " DEFAULT VALUES"
	}
	return "INSERT INTO " + dialect.Target(d, t, columns) + " OVERRIDING SYSTEM VALUE " + unnest(p, t, columns)
}

// unnest returns the query that turns arrays back into rows. The casts name no
// length or precision, since a cast would cut what does not fit.
func unnest(p *dialect.Params, t *schema.Table, columns []int) string {
	var values, arrays, names []string
	for i, column := range columns {
		c, name := &t.Columns[column], "c"+strconv.Itoa(i)
		element, value := c.BaseType, name
		if c.Kind == schema.Other { // it may be an array itself, or have no array type
			element, value = "text", name+"::"+c.BaseType
		}
		values, names = append(values, value), append(names, name)
		arrays = append(arrays, p.Next()+"::"+element+"[]")
	}
	return "SELECT " + strings.Join(values, ",") + " FROM unnest(" + strings.Join(arrays, ",") + ") AS u(" + strings.Join(names, ",") + ")"
}

// ProposedKeyIn implements [dialect.Syntax].
func (d Dialect) ProposedKeyIn(p *dialect.Params, t *schema.Table, _ int) string {
	return "(" + dialect.Join(dialect.ColumnNames(d, t, t.Key), ",", d.Proposed) + ") IN (" + unnest(p, t, t.Key) + ")"
}

// KeyIn implements [dialect.Syntax].
func (d Dialect) KeyIn(p *dialect.Params, t *schema.Table, _ int, _ bool) string {
	return "(" + strings.Join(dialect.ColumnNames(d, t, t.Key), ",") + ") IN (" + unnest(p, t, t.Key) + ")"
}

// Update implements [dialect.Syntax].
func (d Dialect) Update(t *schema.Table) string { return "UPDATE " + dialect.TableName(d, t) }

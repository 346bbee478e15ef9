package mysql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

// Quote implements [dialect.Syntax].
func (Dialect) Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// Insert implements [dialect.Syntax].
func (d Dialect) Insert(p *dialect.Params, t *schema.Table, columns []int, rows int) string {
	return "INSERT INTO " + dialect.Target(d, t, columns) + " VALUES " + p.Tuples(rows, len(columns))
}

// errOtherRow is the number of the error that OnConflict provokes.
const errOtherRow = 1242

// OnConflict guards ON DUPLICATE KEY UPDATE, which fires on any unique key and
// compares by collation. If the row that it found has another primary key, it fails.
func (d Dialect) OnConflict(t *schema.Table, assignments []string, exactKeys bool) string {
	keys := dialect.ColumnNames(d, t, t.Key)
	var same []string
	for i, key := range keys {
		if exactKeys && t.Columns[t.Key[i]].Collated {
			same = append(same, "CAST("+key+" AS BINARY)=CAST("+d.Proposed(key)+" AS BINARY)")
		} else if t.KeysCanClash() {
			same = append(same, key+"="+d.Proposed(key))
		}
	}
	if len(same) > 0 {
		assignments = slices.Insert(assignments, 0, failUnless(strings.Join(same, " AND "), keys[0]))
	} else if len(assignments) == 0 {
		assignments = []string{keys[0] + "=" + keys[0]}
	}
	return " ON DUPLICATE KEY UPDATE " + strings.Join(assignments, ",")
}

// failUnless returns an assignment that changes nothing, and fails unless
// condition holds. Plain SQL has no way to raise but a subquery with two rows. As a
// value for a column in UTF-16, MySQL would run that ahead of time, to convert it.
func failUnless(condition, column string) string {
	return column + "=IF(IF(" + condition + ",1,(SELECT 1 UNION ALL SELECT 1))," + column + "," + column + ")"
}

// Proposed implements [dialect.Syntax].
func (Dialect) Proposed(column string) string { return "VALUES(" + column + ")" }

// ProposedKeyIn implements [dialect.Syntax].
func (d Dialect) ProposedKeyIn(p *dialect.Params, t *schema.Table, keys int) string {
	return "(" + dialect.Join(t.Key, ",", func(column int) string {
		proposed := d.Proposed(d.Quote(t.Columns[column].Name))
		if t.Columns[column].Kind == schema.Text { // MariaDB converts no character set in a list of rows
			return inUTF8(proposed)
		}
		return proposed
	}) + ") IN (" + p.Tuples(keys, len(t.Key)) + ")"
}

// inUTF8 returns a text expression's bytes in UTF-8, which compare exactly.
func inUTF8(text string) string { return "CAST(CONVERT(" + text + " USING utf8mb4) AS BINARY)" }

// Update implements [dialect.Syntax].
func (d Dialect) Update(t *schema.Table) string { return "UPDATE " + dialect.TableName(d, t) }

// Equals implements [dialect.Syntax].
func (d Dialect) Equals(p *dialect.Params, c *schema.Column, exact bool) string {
	switch name := d.Quote(c.Name); {
	case exact && c.Collated: // the first comparison is for the index
		return name + "=" + p.Next() + " AND " + inUTF8(name) + "=CAST(" + p.Next() + " AS BINARY)"
	case c.Kind == schema.Decimal: // or it may be compared with text as floats
		return fmt.Sprintf("%s=CAST(%s AS DECIMAL(%d,%d))", name, p.Next(), c.Precision, c.Scale)
	default:
		return name + "=" + p.Next()
	}
}

// After spells the comparison out, as MySQL uses no index for one of rows.
func (Dialect) After(p *dialect.Params, columns []string, orEqual bool) (condition string, order []int) {
	last := len(columns) - 1
	for i, column := range columns[:last] {
		condition += column + ">" + p.Next() + " OR " + column + "=" + p.Next() + " AND ("
		order = append(order, i, i)
	}
	return condition + columns[last] + dialect.Greater(orEqual) + p.Next() + strings.Repeat(")", last), append(order, last)
}

// Pageable implements [dialect.Syntax].
func (Dialect) Pageable(typeName string) bool {
	return !slices.Contains([]string{"ENUM", "SET", "BIT", "FLOAT"}, typeName)
}

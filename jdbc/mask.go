package jdbc

import (
	"database/sql/driver"
	"slices"
	"strconv"
	"strings"
)

// On MySQL, a row of a merge leaves its key in variables, and a mask with a digit
// for each merged column that tells its update which of them it sets:
//
//	VALUES (IF((@sluice_mask:='01') IS NULL, NULL, @sluice_key0:=the key), ...), ...
//	ON DUPLICATE KEY UPDATE c = CASE WHEN MID(@sluice_mask,2,1)='1' THEN the new value ELSE c END
//
// MySQL does not promise to write a row before it evaluates the next. So no key
// comes twice in a statement, and an update fails unless it finds its own key.

func keyVariable(i int) string { return "@sluice_key" + strconv.Itoa(i) }

// maskedKey returns the value of the key's i-th column. The first takes the mask too.
// Without the cast, MySQL would take the key's UTF-8 for the column's character set.
func (t *Table) maskedKey(i int) string {
	as := "CHAR"
	if t.Columns[t.Key[i]].Kind == Binary {
		as = "BINARY"
	}
	value := "(" + keyVariable(i) + ":=CAST(? AS " + as + "))"
	if i > 0 {
		return value
	}
	return "IF((@sluice_mask:=?) IS NULL,NULL," + value + ")"
}

// requireOwnMask returns an assignment that fails if the variables are another row's.
// Without the casts, MySQL would compare numbers as floats, and text by collation.
func (t *Table) requireOwnMask() string {
	same := make([]string, len(t.Key))
	for i, column := range t.Key {
		c := &t.Columns[column]
		own, as := t.dialect.proposed(t.dialect.quote(c.Name)), "BINARY"
		switch c.Kind {
		case Text:
			own = mysqlBytes(own)
		case Integer, Decimal:
			as = "DECIMAL(65," + strconv.Itoa(c.Scale) + ")"
		case Date, Timestamp:
			as = "DATETIME(6)"
		}
		same[i] = own + "=CAST(" + keyVariable(i) + " AS " + as + ")"
	}
	return mysqlRequire(t, strings.Join(same, " AND "))
}

func (s *shape) masked() bool { return len(s.merged) > 0 && s.table.Dialect == MySQL }

// maskHas returns the condition that the new row sets the i-th merged column.
func maskHas(i int) string { return "MID(@sluice_mask," + strconv.Itoa(i+1) + ",1)='1'" }

// withMasks returns the arguments of rows, with each one's mask before its key.
func withMasks(args []driver.NamedValue, c *cells, rows []batchRow) []driver.NamedValue {
	s := rows[0].shape
	width, key := len(s.params), slices.Index(s.params, s.table.Key[0])
	all, mask := make([]driver.NamedValue, 0, len(args)+len(rows)), make([]byte, len(s.merged))
	for i, row := range rows {
		for j, column := range s.merged {
			param, _ := slices.BinarySearch(s.params, column)
			mask[j] = '1' - bit(c.values[row.first+param].absent)
		}
		own := args[i*width:][:width]
		all = append(append(append(all, own[:key]...), driver.NamedValue{Value: string(mask)}), own[key:]...)
	}
	return renumbered(all)
}

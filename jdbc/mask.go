package jdbc

import (
	"database/sql/driver"
	"slices"
	"strconv"
)

// MySQL evaluates a row of an upsert, fires its triggers and writes it before it
// goes on to the next. So a row can leave a mask in a variable, with a digit for
// each merged column, that tells its own update which of them it sets:
//
//	VALUES (IF((@sluice_mask:='01') IS NULL, NULL, the key), ...), ...
//	ON DUPLICATE KEY UPDATE c = CASE WHEN MID(@sluice_mask,2,1)='1' THEN the new value ELSE c END

// maskedKey returns the placeholders of a row's mask and of its key's first column.
// Without the cast, MySQL would take the key's UTF-8 for the column's character set.
func maskedKey(c *Column) string {
	as := "CHAR"
	if c.Kind == Binary {
		as = "BINARY"
	}
	return "IF((@sluice_mask:=?) IS NULL,NULL,CAST(? AS " + as + "))"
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

package mysql

import (
	"errors"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/sluice/sluice/jdbc/internal/schema"
)

// The name of the key or column comes last in these errors, before a row's number at most.
const errDuplicate, errDuplicateNamed, errOutOfRange = 1062, 1586, 1264

// Culprits implements [dialect.Dialect].
func (Dialect) Culprits(err error, t *schema.Table) []int {
	e, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return nil
	}
	switch e.Number {
	case errDuplicate, errDuplicateNamed:
		for name, columns := range t.Indexes {
			if strings.HasSuffix(e.Message, "'"+name+"'") || strings.HasSuffix(e.Message, "'"+t.Name+"."+name+"'") {
				return columns
			}
		}
	case errOutOfRange:
		for i := range t.Columns {
			if strings.Contains(e.Message, "'"+t.Columns[i].Name+"'") {
				return []int{i}
			}
		}
	}
	return nil
}

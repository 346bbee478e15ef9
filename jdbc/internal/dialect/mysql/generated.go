package mysql

import (
	"database/sql"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

const errDuplicate, errDuplicateNamed, errOutOfRange = 1062, 1586, 1264

// At the end of its type, MySQL's counter gives the same value again.
var lastOfItsType = regexp.MustCompile(`'(127|255|32767|65535|8388607|16777215|2147483647|4294967295|9223372036854775807|18446744073709551615)'`)

// BlameGenerated implements [dialect.Dialect].
func (d Dialect) BlameGenerated(q dialect.Querier, err error, t *schema.Table, omitted []int) (string, error) {
	e, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return "", nil
	}
	switch e.Number {
	case errDuplicate, errDuplicateNamed: // which end with the key's name
		for name, columns := range t.Indexes {
			if strings.HasSuffix(e.Message, "'"+name+"'") || strings.HasSuffix(e.Message, "'"+t.Name+"."+name+"'") {
				return dialect.FirstGenerated(t, columns, omitted), nil
			}
		}
		if lastOfItsType.MatchString(e.Message) {
			return "AUTO_INCREMENT", nil
		}
	case errOutOfRange:
		named := slices.DeleteFunc(slices.Clone(omitted), func(column int) bool { return !strings.Contains(e.Message, "'"+t.Columns[column].Name+"'") })
		return dialect.FirstGenerated(t, named, omitted), nil
	case errOtherRow: // which names nothing
		for _, column := range omitted {
			if c := &t.Columns[column]; c.Generated && c.Kind == schema.Integer {
				var last sql.Null[string]
				err := q.Each("SELECT MAX("+d.Quote(c.Name)+") FROM "+dialect.TableName(d, t), nil, []any{&last}, nil)
				if err != nil || last.V == strconv.FormatUint(c.Max, 10) {
					return c.Name, err
				}
			}
		}
	}
	return "", nil
}

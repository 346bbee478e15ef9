package dialect

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/jdbc/internal/schema"
)

// ReadKeys runs a query for the unique keys' columns in order: the key's name,
// whether it is the primary one, and the column's name or NULL.
func ReadKeys(q Querier, t *schema.Table, query string, args ...any) error {
	var key, current string
	var primary bool
	var column sql.NullString
	return q.Each(query, args, []any{&key, &primary, &column}, func() {
		columns := &t.Key
		if !primary {
			if key != current {
				t.Unique, current = append(t.Unique, nil), key
			}
			columns = &t.Unique[len(t.Unique)-1]
		}
		if i, ok := t.Index(column.String); ok {
			*columns, t.Indexes[key] = append(*columns, i), append(t.Indexes[key], i)
		}
	})
}

// TypeArguments returns the numbers in a type such as DECIMAL(10,2), and how many there are.
func TypeArguments(declared string) (first, second, count int) {
	_, arguments, _ := strings.Cut(strings.ReplaceAll(declared, " ", ""), "(")
	count, _ = fmt.Sscanf(arguments, "%d,%d", &first, &second)
	return first, second, count
}

// FirstGenerated returns the name of a generated column that is among both the suspects and the omitted, or "".
func FirstGenerated(t *schema.Table, suspects, omitted []int) string {
	for _, column := range suspects {
		if t.Columns[column].Generated && slices.Contains(omitted, column) {
			return t.Columns[column].Name
		}
	}
	return ""
}

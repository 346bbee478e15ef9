package postgres

import (
	"errors"
	"math"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sluice/sluice/jdbc/internal/schema"
)

// Culprits implements [dialect.Dialect].
func (Dialect) Culprits(err error, t *schema.Table) (columns []int) {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		if e.Code == "23505" {
			return t.Indexes[e.ConstraintName]
		}
		// A sequence gives a bigint, and these routines cut that down to its column.
		if e.Code == "22003" && (e.Routine == "int84" || e.Routine == "int82") {
			for i := range t.Columns {
				if c := &t.Columns[i]; c.Kind == schema.Integer && c.Max < math.MaxInt64 {
					columns = append(columns, i)
				}
			}
		}
		return columns
	}
	for name, key := range t.Indexes { // another driver gives only the message
		if strings.Contains(err.Error(), `unique constraint "`+name+`"`) {
			return key
		}
	}
	return nil
}

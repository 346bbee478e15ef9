package postgres

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

// sequenced lists the columns of an index that take their values from a sequence, and
// whether the index is on a table that holds the rows of the table $3.
const sequenced = `SELECT attname, indrelid IN (SELECT s.* FROM pg_class c, LATERAL (` + storage + ` SELECT id FROM tree) s WHERE c.oid=to_regclass($3))
	FROM pg_index JOIN pg_class i ON i.oid=indexrelid JOIN pg_namespace n ON n.oid=relnamespace
	JOIN pg_attribute ON attrelid=indrelid AND attnum=ANY(indkey) LEFT JOIN pg_attrdef ON adrelid=attrelid AND adnum=attnum
	WHERE nspname=$1 AND relname=$2 AND (attidentity<>'' OR pg_get_expr(adbin,adrelid) LIKE 'nextval(%')`

// BlameGenerated implements [dialect.Dialect].
func (d Dialect) BlameGenerated(q dialect.Querier, err error, t *schema.Table, omitted []int) (blamed string, _ error) {
	e, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case !ok: // another driver gives only the message
		for name, key := range t.Indexes {
			if strings.Contains(err.Error(), `unique constraint "`+name+`"`) {
				return dialect.FirstGenerated(t, key, omitted), nil
			}
		}
	case e.Code == "22003" && (e.Routine == "int84" || e.Routine == "int82"): // these cut a sequence's bigint down to its column
		narrow := slices.DeleteFunc(slices.Clone(omitted), func(column int) bool {
			return t.Columns[column].Kind != schema.Integer || t.Columns[column].Max == math.MaxInt64
		})
		return dialect.FirstGenerated(t, narrow, omitted), nil
	case e.Code == "23505":
		if key, own := t.Indexes[e.ConstraintName]; own && e.SchemaName == t.Schema {
			return dialect.FirstGenerated(t, key, omitted), nil
		}
		var name string
		var holdsRows bool
		err = q.Each(sequenced, []any{e.SchemaName, e.ConstraintName, dialect.TableName(d, t)}, []any{&name, &holdsRows}, func() {
			if column, visible := t.Index(name); !holdsRows || !visible || slices.Contains(omitted, column) {
				blamed = e.TableName + "." + name
			}
		})
		return blamed, err
	}
	return "", nil
}

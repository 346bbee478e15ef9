package postgres

import (
	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

// A stamp names the transactions that wrote the table's rows in the catalogue. The
// query is planned anew each time, so it has few joins and asks about other tables only
// where there are any.
const (
	ownStamp = `SELECT concat_ws(';', c.oid, relpersistence, relhassubclass, relhasrules,
		ARRAY(SELECT xmin FROM pg_attribute WHERE attrelid=c.oid AND attnum>0 ORDER BY attnum),
		ARRAY(SELECT xmin FROM pg_index WHERE indrelid=c.oid ORDER BY indexrelid),
		CASE WHEN relhasrules THEN ARRAY(SELECT xmin FROM pg_rewrite WHERE ev_class=c.oid ORDER BY rulename) END,
		ARRAY(SELECT xmin FROM pg_trigger WHERE tgrelid=c.oid ORDER BY tgname)`
	// A domain or a composite type, or an array of one.
	ownType    = `y.oid=(SELECT COALESCE(NULLIF(typelem,0),oid) FROM pg_type WHERE oid=atttypid) AND y.typtype IN ('d','c')`
	typesStamp = `, ARRAY(SELECT (y.xmin, ARRAY(SELECT xmin FROM pg_attribute WHERE attrelid=typrelid ORDER BY attnum))
		FROM pg_attribute JOIN pg_type y ON ` + ownType + ` WHERE attrelid=c.oid ORDER BY attnum, y.oid)`
	storageStamp = `, (` + storage + ` SELECT (SUM(id::int8), bool_or(relpersistence<>'p'), SUM(g.xmin::text::int8))
		FROM tree JOIN pg_class s ON s.oid=id LEFT JOIN pg_trigger g ON tgrelid=id)`
)

func (d Dialect) stamp(q dialect.Querier, t *schema.Table) (stamp string, err error) {
	query := ownStamp
	if t.OwnTypes {
		query += typesStamp
	}
	if t.Spread {
		query += storageStamp
	}
	err = q.Each(query+") FROM pg_class c WHERE c.oid=to_regclass($1)", []any{dialect.TableName(d, t)}, []any{&stamp}, nil)
	return stamp, err
}

// Unchanged implements [dialect.Dialect].
func (d Dialect) Unchanged(q dialect.Querier, t *schema.Table, _ bool) (bool, error) {
	stamp, err := d.stamp(q, t)
	return stamp == t.Stamp, err
}

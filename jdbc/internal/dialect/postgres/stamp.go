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
	// The types of its columns, and those that they are made of.
	typesStamp = `, ARRAY(WITH RECURSIVE used(id) AS (SELECT c.reltype UNION SELECT part FROM used JOIN pg_type ON oid=id,
			unnest(ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid=typrelid AND attnum>0) || typelem || typbasetype) part)
		SELECT (y.xmin, ARRAY(SELECT xmin FROM pg_attribute WHERE attrelid=typrelid AND attnum>0 ORDER BY attnum))
		FROM used JOIN pg_type y ON y.oid=id ORDER BY id)`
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

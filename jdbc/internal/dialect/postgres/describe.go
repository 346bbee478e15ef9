package postgres

import (
	"strings"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

// Describe implements [dialect.Dialect].
func (d Dialect) Describe(q dialect.Querier, t *schema.Table) error {
	// The name as given comes first, then as the server folds an unquoted one.
	var id int64
	err := q.Each(`SELECT c.oid::int8, n.nspname, c.relname, c.relkind<>'f', c.relpersistence<>'p', c.relkind='v',
			EXISTS (SELECT 1 FROM pg_constraint WHERE conrelid=c.oid AND confrelid=c.oid),
			c.relhasrules OR g.present, c.relhasrules OR g.watching
		FROM pg_class c JOIN pg_namespace n ON n.oid=c.relnamespace, LATERAL (SELECT COUNT(*)>0 AS present,
			COUNT(*) FILTER (WHERE tgattr::text<>'' OR tgtype&7=7)>0 AS watching -- for UPDATE OF a column, or BEFORE INSERT of a row
			FROM pg_trigger WHERE NOT tgisinternal AND (tgrelid=c.oid OR tgrelid IN (SELECT relid FROM pg_partition_tree(c.oid)))) g
		WHERE c.oid=COALESCE(to_regclass($1),to_regclass($2)) AND c.relkind IN ('r','p','v','f')`,
		[]any{dialect.TableName(d, t), strings.ToLower(dialect.TableName(d, t))},
		[]any{&id, &t.Schema, &t.Name, &t.Transactional, &t.Volatile, &t.View, &t.Recursive, &t.Triggered, &t.Watched}, nil)
	if err != nil || id == 0 {
		return err
	}

	var c schema.Column
	var base, declared string
	var isEnum bool
	err = q.Each(`WITH RECURSIVE under(number, type, modifier, fallback) AS (
			SELECT attnum, atttypid, atttypmod, false FROM pg_attribute
			WHERE attrelid=$1::int8::oid AND attnum>0 AND NOT attisdropped
			UNION ALL SELECT number, typbasetype, typtypmod, fallback OR typdefault IS NOT NULL
			FROM under JOIN pg_type ON oid=type AND typtype='d')
		SELECT attname, format_type(atttypid,atttypmod), typname, format_type(type,modifier),
			typnamespace::regnamespace::text || '.' || quote_ident(typname),
			NOT attnotnull, atthasdef OR fallback, COALESCE(pg_get_expr(adbin,adrelid),''),
			attidentity<>'' OR COALESCE(pg_get_expr(adbin,adrelid) LIKE 'nextval(%',false), attgenerated<>'',
			typtype='e', EXISTS (SELECT 1 FROM pg_collation WHERE oid=attcollation AND NOT collisdeterministic)
		FROM under JOIN pg_type t ON t.oid=type AND typtype<>'d'
		JOIN pg_attribute ON attrelid=$1::int8::oid AND attnum=number
		LEFT JOIN pg_attrdef ON adrelid=attrelid AND adnum=attnum ORDER BY attnum`, []any{id},
		[]any{&c.Name, &c.Type, &base, &declared, &c.BaseType,
			&c.Nullable, &c.HasDefault, &c.Default, &c.Generated, &c.Computed, &isEnum, &c.Opaque}, func() {
			c := c
			SetType(&c, base, declared)
			c.Opaque = c.Opaque || c.Kind == schema.Other && base != "uuid" && !isEnum
			t.Add(c)
		})
	if err != nil {
		return err
	}
	return dialect.ReadKeys(q, t, `SELECT indexrelid::text, indisprimary, attname
		FROM pg_index CROSS JOIN unnest(indkey::int2[]) WITH ORDINALITY k(number, place)
		LEFT JOIN pg_attribute ON attrelid=indrelid AND attnum=number
		WHERE indrelid=$1::int8::oid AND indisunique AND place<=indnkeyatts ORDER BY indexrelid, place`, id)
}

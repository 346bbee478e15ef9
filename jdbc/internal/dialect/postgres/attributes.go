package postgres

import (
	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

// A typeRef leads to the attributes of a table or composite type, or else to the element of an array or range.
type typeRef struct{ relation, element, modifier int64 }

// attributes goes down from each attribute's type to the one that is no domain.
const attributes = `WITH RECURSIVE under(number, type, modifier, fallback) AS (
		(SELECT attnum, atttypid, atttypmod, false FROM pg_attribute WHERE attrelid=$1::int8::oid AND attnum>0 AND NOT attisdropped
		UNION ALL SELECT 0::int2, $2::int8::oid, $3::int8::int4, false)
		UNION ALL SELECT number, typbasetype, typtypmod, fallback OR typdefault IS NOT NULL
		FROM under JOIN pg_type ON oid=type AND typtype='d')
	SELECT COALESCE(attname,''), format_type(COALESCE(atttypid,type),COALESCE(atttypmod,modifier)), typname, format_type(type,modifier),
		typnamespace::regnamespace::text || '.' || quote_ident(typname),
		attnotnull IS NOT TRUE, atthasdef IS TRUE OR fallback, COALESCE(pg_get_expr(adbin,adrelid),''),
		(attidentity<>'' OR pg_get_expr(adbin,adrelid) LIKE 'nextval(%') IS TRUE, (attidentity='a') IS TRUE, (attgenerated<>'') IS TRUE,
		typtype, EXISTS (SELECT 1 FROM pg_collation WHERE oid=attcollation AND NOT collisdeterministic),
		typrelid::int8, CASE WHEN typinput='array_in'::regproc AND typdelim=',' THEN typelem::int8
			ELSE COALESCE((SELECT rngsubtype::int8 FROM pg_range r WHERE type::text IN (rngtypid::text, to_jsonb(r)->>'rngmultitypid')),0) END,
		modifier::int8
	FROM under JOIN pg_type t ON t.oid=type AND typtype<>'d'
	LEFT JOIN pg_attribute ON attrelid=$1::int8::oid AND attnum=number
	LEFT JOIN pg_attrdef ON adrelid=attrelid AND adnum=attnum ORDER BY number`

// readAttributes returns the columns that of leads to, each with its parts.
func readAttributes(q dialect.Querier, of typeRef) (columns []schema.Column, err error) {
	var c schema.Column
	var base, declared string
	var class string // of its type
	var inner typeRef
	var inners []typeRef
	err = q.Each(attributes, []any{of.relation, of.element, of.modifier}, []any{
		&c.Name, &c.Type, &base, &declared, &c.BaseType, &c.Nullable, &c.HasDefault, &c.Default, &c.Generated, &c.Immutable, &c.Computed,
		&class, &c.Opaque, &inner.relation, &inner.element, &inner.modifier,
	}, func() {
		c := c
		SetType(&c, base, declared)
		c.Opaque = c.Opaque || c.Kind == schema.Other && base != "uuid" && class != "e"
		if class == "r" || class == "m" {
			c.Structure = schema.Range
		}
		columns, inners = append(columns, c), append(inners, inner)
	})
	for i := 0; i < len(columns) && err == nil; i++ {
		switch c := &columns[i]; {
		case c.Structure == schema.Range:
		case inners[i].element != 0:
			c.Structure = schema.Array
		case inners[i].relation != 0:
			c.Structure = schema.Composite
		default:
			continue
		}
		columns[i].Parts, err = readAttributes(q, inners[i])
	}
	return columns, err
}

package jdbc

import (
	"context"
	"database/sql"
	"strings"
)

func postgresDialect() *dialect {
	return &dialect{
		name: PostgreSQL, quoteMark: `"`, numbered: true, arrays: true, maxParams: 65535,
		// The timeout frees the locks of a writer that froze inside a transaction.
		begin: "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL client_encoding='UTF8'; " +
			"SET LOCAL TIME ZONE 'UTC'; SET LOCAL idle_in_transaction_session_timeout='30s'",
		// The first number spells "slui", to stay clear of an application's own locks.
		takeTurn: "SELECT pg_advisory_xact_lock(1936487785, $1::text::regclass::oid::int4)",
		insert:   "INSERT INTO ", update: "UPDATE ", allDefaults: " DEFAULT VALUES",
		onConflict: standardUpsert, refusesNUL: true, nameType: "TEXT", describe: describePostgres,
	}
}

func describePostgres(ctx context.Context, conn *sql.Conn, t *Table) error {
	// The name as given comes first, then as the server folds an unquoted one.
	var id int64
	err := eachRow(ctx, conn, `SELECT c.oid::int8, n.nspname, c.relname, c.relkind<>'f', c.relpersistence<>'p', c.relkind='v',
			EXISTS (SELECT 1 FROM pg_constraint WHERE conrelid=c.oid AND confrelid=c.oid),
			c.relhasrules OR g.present, c.relhasrules OR g.watching
		FROM pg_class c JOIN pg_namespace n ON n.oid=c.relnamespace, LATERAL (SELECT COUNT(*)>0 AS present,
			COUNT(*) FILTER (WHERE tgattr::text<>'' OR tgtype&7=7)>0 AS watching -- for UPDATE OF a column, or BEFORE INSERT of a row
			FROM pg_trigger WHERE NOT tgisinternal AND (tgrelid=c.oid OR tgrelid IN (SELECT relid FROM pg_partition_tree(c.oid)))) g
		WHERE c.oid=COALESCE(to_regclass($1),to_regclass($2)) AND c.relkind IN ('r','p','v','f')`,
		[]any{t.quoted(), strings.ToLower(t.quoted())},
		[]any{&id, &t.schema, &t.name, &t.Transactional, &t.volatile, &t.view, &t.recursive, &t.triggered, &t.watched}, func() {})
	if err != nil || id == 0 {
		return err
	}

	var c Column
	var base, declared string
	err = eachRow(ctx, conn, `WITH RECURSIVE under(number, type, modifier, fallback) AS (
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
		[]any{&c.Name, &c.Type, &base, &declared, &c.baseType,
			&c.Nullable, &c.HasDefault, &c.fallback, &c.Generated, &c.Computed, &c.isEnum, &c.inexact}, func() {
			c := c
			c.setPostgresType(base, declared)
			t.addColumn(c)
		})
	if err != nil {
		return err
	}
	return t.readKeys(ctx, conn, `SELECT indexrelid::text, indisprimary, attname
		FROM pg_index CROSS JOIN unnest(indkey::int2[]) WITH ORDINALITY k(number, place)
		LEFT JOIN pg_attribute ON attrelid=indrelid AND attnum=number
		WHERE indrelid=$1::int8::oid AND indisunique AND place<=indnkeyatts ORDER BY indexrelid, place`, id)
}

func (c *Column) setPostgresType(base, declared string) {
	first, second, count := typeArguments(declared)
	switch base {
	case "int2", "int4", "int8":
		c.setIntegerBits(8*int(base[3]-'0'), false)
	case "numeric":
		c.Kind, c.Precision, c.Scale = Decimal, first, second
	case "money":
		c.Kind, c.Precision, c.Scale = Decimal, 19, 2
	case "float4", "float8":
		c.Kind, c.Precision = Float, 8*int(base[5]-'0')
	case "bool":
		c.Kind = Bool
	case "text", "varchar", "bpchar", "citext":
		c.Kind, c.Length, c.fixed = Text, first, base == "bpchar"
	case "name": // this and "char" are cut without an error
		c.Kind, c.maxBytes = Text, 63
	case "char":
		c.Kind, c.maxBytes = Text, 1
	case "bytea":
		c.Kind = Binary
	case "json", "jsonb":
		c.Kind = JSON
	case "date":
		c.Kind = Date
	case "time", "timestamp", "timestamptz":
		c.Kind, c.Scale = Timestamp, first
		if base == "time" {
			c.Kind = Time
		}
		if count == 0 {
			c.Scale = 6
		}
	}
}

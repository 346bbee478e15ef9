package jdbc

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"
)

func sqliteDialect() *dialect {
	// OR ABORT overrides a table's own ON CONFLICT REPLACE or IGNORE.
	return &dialect{
		name: SQLite, quoteMark: `"`, maxParams: 32766,
		begin: "BEGIN IMMEDIATE", insert: "INSERT OR ABORT INTO ", update: "UPDATE OR ABORT ",
		allDefaults: " DEFAULT VALUES", onConflict: standardUpsert, repeatsKeys: true,
		nameType: "TEXT", describe: describeSQLite,
	}
}

func describeSQLite(ctx context.Context, conn *sql.Conn, t *Table) error {
	args := []any{t.name, cmp.Or(t.schema, "main")}
	var c Column
	// A primary key with no index of its own is the row id.
	err := eachRow(ctx, conn, `SELECT name, type, NOT "notnull", dflt_value IS NOT NULL, COALESCE(dflt_value,''), hidden IN (2,3),
		pk>0 AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1,?2) WHERE origin='pk')
		FROM pragma_table_xinfo(?1,?2) WHERE hidden<>1 ORDER BY cid`, args,
		[]any{&c.Name, &c.Type, &c.Nullable, &c.HasDefault, &c.fallback, &c.Computed, &c.Generated}, func() {
			c := c
			c.setSQLiteType()
			t.addColumn(c)
		})
	if err == nil {
		err = conn.QueryRowContext(ctx, `SELECT COUNT(*)>0 FROM pragma_foreign_key_list(?1,?2) WHERE "table"=?1 COLLATE NOCASE`, args...).Scan(&t.recursive)
	}
	if err == nil {
		err = conn.QueryRowContext(ctx, "SELECT COUNT(*)>0 FROM "+t.dialect.quote(cmp.Or(t.schema, "main"))+
			".sqlite_master WHERE type='trigger' AND tbl_name=? COLLATE NOCASE", t.name).Scan(&t.triggered)
		t.watched = t.triggered
	}
	if err != nil {
		return err
	}
	return t.readKeys(ctx, conn, `SELECT key, key='', name FROM (
		SELECT '' AS key, pk AS place, name FROM pragma_table_xinfo(?1,?2) WHERE pk>0
		UNION ALL SELECT l.name, i.seqno, i.name FROM pragma_index_list(?1,?2) l, pragma_index_info(l.name,?2) i
		WHERE l."unique" AND l.origin<>'pk') ORDER BY key, place`, args...)
}

// setSQLiteType holds a column to its declared type, which SQLite itself does
// not. The first cases follow its rules of affinity, in their order.
func (c *Column) setSQLiteType() {
	declared := strings.ToUpper(c.Type)
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(declared, word) })
	}
	first, second, count := typeArguments(declared)
	switch {
	case has("INT"):
		c.setIntegerBits(64, false)
	case has("CHAR", "CLOB", "TEXT"):
		c.Kind, c.Length = Text, first
	case has("BLOB", "BINARY", "BYTEA"):
		c.Kind, c.Length = Binary, first
	case declared == "" || declared == "ANY":
	case has("REAL", "FLOA", "DOUBLE"):
		c.Kind, c.Precision = Float, 64
	case has("BOOL"):
		c.Kind = Bool
	case has("DEC", "NUM"):
		c.Kind, c.Precision, c.Scale, c.doubles = Decimal, first, second, true
	case has("TIME"):
		c.Kind, c.Scale = Time, 9
		if has("DATE", "STAMP") {
			c.Kind = Timestamp
		}
		if count > 0 {
			c.Scale = min(max(first, 0), 9)
		}
	case has("DATE"):
		c.Kind = Date
	case has("JSON"):
		c.Kind, c.doubles = JSON, true
	default:
		c.doubles = true // text that looks like a number becomes one
	}
}

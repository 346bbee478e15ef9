package mysql

import (
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

const ownGrants = ` WHERE CAST(REPLACE(grantee,'''','') AS BINARY)=CURRENT_USER()`

// showsTriggers holds if the user has the TRIGGER privilege on the table t. It misses
// one that comes by a role, which costs only speed. A grant on a database is a pattern,
// unless partial_revokes is on, and of several that match the server heeds only one.
const showsTriggers = `(EXISTS (SELECT 1 FROM information_schema.user_privileges` + ownGrants + `
		AND privilege_type='TRIGGER' /*!80016 AND NOT @@partial_revokes */)
	OR EXISTS (SELECT 1 FROM information_schema.table_privileges p` + ownGrants + ` AND privilege_type='TRIGGER'
		AND CAST(p.table_schema AS BINARY)=t.table_schema AND CAST(p.table_name AS BINARY)=t.table_name)
	OR (SELECT COUNT(DISTINCT CAST(p.table_schema AS BINARY))=1 AND MAX(privilege_type='TRIGGER')
		FROM information_schema.schema_privileges p` + ownGrants + ` AND CAST(t.table_schema AS BINARY) LIKE p.table_schema
		/*!80016 AND (NOT @@partial_revokes OR CAST(p.table_schema AS BINARY)=t.table_schema) */))`

const (
	where     = " WHERE table_schema=COALESCE(NULLIF(?,''),DATABASE()) AND table_name=?"
	onMariaDB = "version() LIKE '%MariaDB%'"
	triggers  = "SELECT 1 FROM information_schema.triggers WHERE event_object_schema=COALESCE(NULLIF(?,''),DATABASE()) AND event_object_table=?"
)

// Describe implements [dialect.Dialect].
func (d Dialect) Describe(q dialect.Querier, t *schema.Table) error {
	if found, err := findTable(q, t); !found {
		return err
	}
	// The stamp comes first, so that a change from here on makes it stale.
	if err := d.setStamp(q, t); err != nil {
		return err
	}
	args := []any{t.Schema, t.Name}

	// Which of MariaDB's views shows a foreign key depends on whether a privilege is on the table or on columns.
	var version, engine string
	var readOnlyView bool
	err := q.Each(`SELECT version(), COALESCE(engine,''),
		table_type='VIEW' AND EXISTS (SELECT 1 FROM information_schema.views`+where+` AND is_updatable='NO'), @@max_allowed_packet,
		COALESCE((SELECT transactions='YES' FROM information_schema.engines e WHERE e.engine=t.engine),0), table_type='VIEW',
		EXISTS (`+triggers+`) OR NOT `+showsTriggers+`,
		table_type='SYSTEM VERSIONED',
		EXISTS (SELECT 1 FROM information_schema.key_column_usage`+where+` AND referenced_table_name=table_name)
		OR EXISTS (SELECT 1 FROM information_schema.referential_constraints
			WHERE constraint_schema=COALESCE(NULLIF(?,''),DATABASE()) AND table_name=? AND referenced_table_name=table_name),
		EXISTS (SELECT 1 FROM information_schema.statistics`+where+` AND index_name='PRIMARY' AND sub_part IS NOT NULL)
		FROM information_schema.tables t`+where, slices.Repeat(args, 6),
		[]any{&version, &engine, &readOnlyView, &t.MaxPacket, &t.Transactional, &t.View, &t.Triggered, &t.Watched, &t.Recursive, &t.Prefixed}, nil)
	if err != nil {
		return err
	}

	t.Watched = t.Watched || t.Triggered // a trigger may change the keys that a merge lists
	t.NoUpsert = strings.Contains(t.Stamp, " WITHOUT OVERLAPS)")
	switch {
	case readOnlyView:
		t.Unwritable = "the view takes no inserts: write to its table"
	case engine == "BLACKHOLE":
		t.Unwritable = "the engine BLACKHOLE keeps no rows"
	}

	var c schema.Column
	var base, extra, charset, expression string
	rowEnd := -1
	var bytes int64
	// A default spelled NULL is none to MariaDB, which quotes text, and that very text to MySQL.
	err = q.Each(`SELECT column_name, column_type, data_type, is_nullable='YES',
		column_default IS NOT NULL AND NOT (column_default='NULL' AND `+onMariaDB+`), COALESCE(column_default,''), extra,
		COALESCE(character_set_name,''), COALESCE(character_octet_length,0), COALESCE(generation_expression,'')
		FROM information_schema.columns`+where+" ORDER BY ordinal_position", args,
		[]any{&c.Name, &c.Type, &base, &c.Nullable, &c.HasDefault, &c.Default, &extra, &charset, &bytes, &expression}, func() {
			if expression == "ROW END" {
				rowEnd = len(t.Columns)
			}
			c := c
			c.Generated = strings.Contains(extra, "auto_increment")
			c.Computed = strings.Contains(extra, " GENERATED") && !strings.Contains(extra, "DEFAULT_GENERATED")
			SetType(&c, base, charset, int(min(bytes, 1<<30)))
			c.Fragile = c.Fragile || strings.Contains(strings.ToLower(extra), "on update")
			c.Listable = c.Listable && !c.Fragile
			t.Add(c)
		})
	if err == nil && strings.Contains(version, "MariaDB") {
		err = d.markJSON(q, t)
	}
	if err != nil {
		return err
	}
	err = dialect.ReadKeys(q, t, `SELECT index_name, index_name='PRIMARY', column_name
		FROM information_schema.statistics`+where+" AND non_unique=0 ORDER BY index_name, seq_in_index", args...)
	// System versioning adds the end of a row's life to each key. All current rows have the same.
	without := func(key []int) []int {
		return slices.DeleteFunc(key, func(column int) bool { return column == rowEnd })
	}
	t.Key = without(t.Key)
	for i, key := range t.Unique {
		t.Unique[i] = without(key)
	}
	return err
}

// findTable corrects the letter case of the table's name, if that is unambiguous.
func findTable(q dialect.Querier, t *schema.Table) (found bool, err error) {
	var name, kind string
	var matches int
	err = q.Each(`SELECT table_name, table_type FROM information_schema.tables
		WHERE table_schema=COALESCE(NULLIF(?,''),DATABASE()) AND LOWER(table_name)=LOWER(?)`,
		[]any{t.Schema, t.Name}, []any{&name, &kind}, func() {
			if matches++; name == t.Name {
				found, t.View = true, kind == "VIEW"
			}
		})
	if matches == 1 && strings.EqualFold(name, t.Name) {
		found, t.Name, t.View = true, name, kind == "VIEW"
	}
	if err != nil || found || t.Schema != "" {
		return found && err == nil, err
	}
	var database sql.NullString
	if err := q.Each("SELECT DATABASE()", nil, []any{&database}, nil); err != nil || database.Valid {
		return false, err
	}
	return false, errors.New("the DSN names no database: add it after the slash, or write database.table")
}

// markJSON finds the JSON columns, which MariaDB keeps as text with a check.
// Its check_constraints are empty to a user whose privileges are on the table alone.
func (d Dialect) markJSON(q dialect.Querier, t *schema.Table) error {
	if t.View || !slices.ContainsFunc(t.Columns, func(c schema.Column) bool { return c.Type == "longtext" }) {
		return nil
	}
	const show = "SET STATEMENT sql_quote_show_create=1 FOR SHOW CREATE TABLE "
	var definition string
	if err := q.Each(show+dialect.TableName(d, t), nil, []any{new(string), &definition}, nil); err != nil {
		return fmt.Errorf("tell JSON from LONGTEXT, which takes a privilege on the whole table: %w", err)
	}
	definition = nameOrText.ReplaceAllString(definition, "$1") // a comment may look like a check
	for i := range t.Columns {
		if c := &t.Columns[i]; c.Kind == schema.Text && strings.Contains(definition, "CHECK (json_valid("+d.Quote(c.Name)+"))") {
			c.Kind = schema.JSON
		}
	}
	return nil
}

var nameOrText = regexp.MustCompile("(`[^`]*`)|" + `(?s)'(?:[^'\\]|\\.)*'`)

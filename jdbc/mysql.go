package jdbc

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// mysqlMode refuses what the server would truncate or clamp, and keeps an id of 0.
const mysqlMode = "STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION"

func mysqlDialect() *dialect {
	// wait_timeout frees the locks of a writer that froze inside a transaction.
	settings := [][2]string{
		{"sql_mode", "'" + mysqlMode + "'"}, {"time_zone", "'+00:00'"}, {"autocommit", "1"},
		{"wait_timeout", "30"}, {"character_set_client", "'utf8mb4'"},
		{"character_set_results", "'utf8mb4'"}, {"collation_connection", "'utf8mb4_general_ci'"},
	}
	return &dialect{
		name: MySQL, quoteMark: "`", maxParams: 65535,
		enter: "SET " + joinEach(settings, ",", func(s [2]string) string {
			return "@sluice_" + s[0] + "=@@" + s[0] + "," + s[0] + "=" + s[1]
		}),
		leave: "SET " + joinEach(settings, ",", func(s [2]string) string { return s[0] + "=@sluice_" + s[0] }),
		begin: "SET autocommit=0", beginLasts: true,
		insert: "INSERT INTO ", update: "UPDATE ", allDefaults: " () VALUES ()",
		onConflict: mysqlUpsert, repeatsKeys: true,
		nameType: "VARBINARY(255)", tableOptions: " ENGINE=InnoDB", describe: describeMySQL,
	}
}

// errMySQLOtherRow is the number of the error that mysqlRequire provokes.
const errMySQLOtherRow = 1242

// mysqlUpsert guards ON DUPLICATE KEY UPDATE, which fires on any unique key and
// compares by collation. If the row that it found has another primary key, it fails.
func mysqlUpsert(t *Table, assignments []string, exactKeys bool) string {
	keys := t.quotedColumns(t.Key)
	var same []string
	for i, key := range keys {
		if exactKeys && t.Columns[t.Key[i]].collated {
			same = append(same, "CAST("+key+" AS BINARY)=CAST(VALUES("+key+") AS BINARY)")
		} else if t.keysCanClash() {
			same = append(same, key+"=VALUES("+key+")")
		}
	}
	if len(same) > 0 {
		assignments = slices.Insert(assignments, 0, mysqlRequire(t, strings.Join(same, " AND ")))
	} else if len(assignments) == 0 {
		assignments = []string{keys[0] + "=" + keys[0]}
	}
	return " ON DUPLICATE KEY UPDATE " + strings.Join(assignments, ",")
}

// mysqlRequire returns an assignment that changes nothing, and fails unless
// condition holds. Plain SQL has no way to raise but a subquery with two rows. As a
// value for a key in UTF-16, MySQL would run that ahead of time, to convert it.
func mysqlRequire(t *Table, condition string) string {
	key := t.dialect.quote(t.Columns[t.Key[0]].Name)
	return key + "=IF(IF(" + condition + ",1,(SELECT 1 UNION ALL SELECT 1))," + key + "," + key + ")"
}

// mysqlBytes returns a text expression's bytes in UTF-8, which compare exactly.
func mysqlBytes(text string) string { return "CAST(CONVERT(" + text + " USING utf8mb4) AS BINARY)" }

const mysqlOwnGrants = ` WHERE CAST(REPLACE(grantee,'''','') AS BINARY)=CURRENT_USER()`

// mysqlShowsTriggers holds if the user has the TRIGGER privilege on the table t. It misses
// one that comes by a role, which costs only speed. A grant on a database is a pattern,
// unless partial_revokes is on, and of several that match the server heeds only one.
const mysqlShowsTriggers = `(EXISTS (SELECT 1 FROM information_schema.user_privileges` + mysqlOwnGrants + `
		AND privilege_type='TRIGGER' /*!80016 AND NOT @@partial_revokes */)
	OR EXISTS (SELECT 1 FROM information_schema.table_privileges p` + mysqlOwnGrants + ` AND privilege_type='TRIGGER'
		AND CAST(p.table_schema AS BINARY)=t.table_schema AND CAST(p.table_name AS BINARY)=t.table_name)
	OR (SELECT COUNT(DISTINCT CAST(p.table_schema AS BINARY))=1 AND MAX(privilege_type='TRIGGER')
		FROM information_schema.schema_privileges p` + mysqlOwnGrants + ` AND CAST(t.table_schema AS BINARY) LIKE p.table_schema
		/*!80016 AND (NOT @@partial_revokes OR CAST(p.table_schema AS BINARY)=t.table_schema) */))`

func describeMySQL(ctx context.Context, conn *sql.Conn, t *Table) error {
	const where = " WHERE table_schema=COALESCE(NULLIF(?,''),DATABASE()) AND table_name=?"
	const onMariaDB = "version() LIKE '%MariaDB%'"
	if err := findMySQLTable(ctx, conn, t); err != nil {
		return err
	}
	args := []any{t.schema, t.name}

	// Which of MariaDB's views shows a foreign key depends on whether a privilege is on the table or on columns.
	const triggers = "SELECT 1 FROM information_schema.triggers WHERE event_object_schema=COALESCE(NULLIF(?,''),DATABASE()) AND event_object_table=?"
	var version string
	err := eachRow(ctx, conn, `SELECT version(), @@max_allowed_packet,
		COALESCE((SELECT transactions='YES' FROM information_schema.engines e WHERE e.engine=t.engine),0), table_type='VIEW',
		EXISTS (`+triggers+`) OR NOT `+mysqlShowsTriggers+`,
		table_type='SYSTEM VERSIONED',
		EXISTS (SELECT 1 FROM information_schema.key_column_usage`+where+` AND referenced_table_name=table_name)
		OR EXISTS (SELECT 1 FROM information_schema.referential_constraints
			WHERE constraint_schema=COALESCE(NULLIF(?,''),DATABASE()) AND table_name=? AND referenced_table_name=table_name),
		EXISTS (SELECT 1 FROM information_schema.statistics`+where+` AND index_name='PRIMARY' AND sub_part IS NOT NULL)
		FROM information_schema.tables t`+where, slices.Repeat(args, 5),
		[]any{&version, &t.maxPacket, &t.Transactional, &t.view, &t.triggered, &t.watched, &t.recursive, &t.prefixed}, func() {})
	if err != nil {
		return err
	}

	t.watched = t.watched || t.triggered // a trigger may change the keys that a merge lists

	var c Column
	var base, extra, charset string
	var bytes int64
	// A default spelled NULL is none to MariaDB, which quotes text, and that very text to MySQL.
	err = eachRow(ctx, conn, `SELECT column_name, column_type, data_type, is_nullable='YES',
		column_default IS NOT NULL AND NOT (column_default='NULL' AND `+onMariaDB+`), COALESCE(column_default,''), extra,
		COALESCE(character_set_name,''), COALESCE(character_octet_length,0)
		FROM information_schema.columns`+where+" ORDER BY ordinal_position", args,
		[]any{&c.Name, &c.Type, &base, &c.Nullable, &c.HasDefault, &c.fallback, &extra, &charset, &bytes}, func() {
			c := c
			c.Generated = strings.Contains(extra, "auto_increment")
			c.Computed = strings.Contains(extra, " GENERATED") && !strings.Contains(extra, "DEFAULT_GENERATED")
			c.setMySQLType(base, charset, int(min(bytes, 1<<30)))
			c.fragile = c.Kind == Other || base == "bit" || base == "year" || strings.Contains(strings.ToLower(extra), "on update")
			t.addColumn(c)
		})
	if err == nil && strings.Contains(version, "MariaDB") {
		err = markMariaDBJSON(ctx, conn, t)
	}
	if err != nil {
		return err
	}
	return t.readKeys(ctx, conn, `SELECT index_name, index_name='PRIMARY', column_name
		FROM information_schema.statistics`+where+" AND non_unique=0 ORDER BY index_name, seq_in_index", args...)
}

// findMySQLTable corrects the letter case of the table's name, if that is unambiguous.
func findMySQLTable(ctx context.Context, conn *sql.Conn, t *Table) error {
	var name string
	var names []string
	err := eachRow(ctx, conn, `SELECT table_name FROM information_schema.tables
		WHERE table_schema=COALESCE(NULLIF(?,''),DATABASE()) AND LOWER(table_name)=LOWER(?)`,
		[]any{t.schema, t.name}, []any{&name}, func() { names = append(names, name) })
	if len(names) == 1 && strings.EqualFold(name, t.name) {
		t.name = name
	}
	if err != nil || len(names) > 0 || t.schema != "" {
		return err
	}
	var database sql.NullString
	if err := conn.QueryRowContext(ctx, "SELECT DATABASE()").Scan(&database); err != nil || database.Valid {
		return err
	}
	return errors.New("the DSN names no database: add it after the slash, or write database.table")
}

// markMariaDBJSON finds the JSON columns, which MariaDB keeps as text with a check.
// Its check_constraints are empty to a user whose privileges are on the table alone.
func markMariaDBJSON(ctx context.Context, conn *sql.Conn, t *Table) error {
	if t.view || !slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Type == "longtext" }) {
		return nil
	}
	const show = "SET STATEMENT sql_quote_show_create=1 FOR SHOW CREATE TABLE "
	var definition string
	if err := conn.QueryRowContext(ctx, show+t.quoted()).Scan(new(string), &definition); err != nil {
		return fmt.Errorf("tell JSON from LONGTEXT, which takes a privilege on the whole table: %w", err)
	}
	definition = mysqlNameOrText.ReplaceAllString(definition, "$1") // a comment may look like a check
	for i := range t.Columns {
		if c := &t.Columns[i]; c.Kind == Text && strings.Contains(definition, "CHECK (json_valid("+t.dialect.quote(c.Name)+"))") {
			c.Kind = JSON
		}
	}
	return nil
}

var (
	mysqlNameOrText = regexp.MustCompile("(`[^`]*`)|" + `(?s)'(?:[^'\\]|\\.)*'`)
	mysqlMember     = regexp.MustCompile(`'((?:[^']|'')*)'`)
)

func (c *Column) setMySQLType(base, charset string, bytes int) {
	first, second, count := typeArguments(c.Type)
	switch base {
	case "tinyint", "smallint", "mediumint", "int", "bigint":
		bits := map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}[base]
		c.setIntegerBits(bits, strings.Contains(c.Type, "unsigned"))
	case "bit":
		c.setIntegerBits(first, true)
	case "year": // the server would read 24 as 2024
		c.Kind, c.min, c.max = Integer, 1901, 2155
	case "decimal", "float", "double":
		c.Kind, c.Precision = Float, map[string]int{"float": 32, "double": 64}[base]
		if count == 2 { // FLOAT(7,2) rounds as a DECIMAL does
			c.Kind, c.Precision, c.Scale = Decimal, first, second
		}
	case "char", "varchar":
		c.Kind, c.Length, c.fixed, c.collated = Text, first, base == "char", true
	case "tinytext", "text", "mediumtext", "longtext":
		c.Kind, c.Length, c.collated = Text, bytes, true
		if strings.HasPrefix(charset, "utf8") {
			c.maxBytes = bytes
		}
	case "enum", "set":
		c.Kind, c.isSet = Text, base == "set"
		for _, match := range mysqlMember.FindAllStringSubmatch(c.Type, -1) {
			c.members = append(c.members, strings.NewReplacer("''", "'", `\\`, `\`).Replace(match[1]))
		}
	case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob":
		c.Kind, c.Length, c.fixed = Binary, bytes, base == "binary"
	case "json":
		c.Kind, c.doubles = JSON, true
	case "date":
		c.Kind = Date
	case "time":
		c.Kind, c.Scale = Time, first
	case "datetime", "timestamp":
		c.Kind, c.Scale = Timestamp, first
	}
}

package postgres

import (
	"errors"
	"slices"
	"strings"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

// storage lists the relation c, and all that may hold its rows: its partitions and
// children, and what a view is made of.
const storage = `WITH RECURSIVE tree(id) AS (SELECT c.oid UNION SELECT below FROM tree, LATERAL (
		SELECT inhrelid FROM pg_inherits WHERE inhparent=id
		UNION ALL SELECT refobjid FROM pg_rewrite r JOIN pg_depend ON classid='pg_rewrite'::regclass AND objid=r.oid
			AND refclassid='pg_class'::regclass WHERE ev_class=id AND ev_type='1') b(below))`

// ownType joins a column to its type if that is a domain or a composite type, or an array of one.
const ownType = `y.oid=(SELECT COALESCE(NULLIF(typelem,0),oid) FROM pg_type WHERE oid=atttypid) AND y.typtype IN ('d','c')`

// Describe implements [dialect.Dialect].
func (d Dialect) Describe(q dialect.Querier, t *schema.Table) error {
	// The name as given comes first, then as the server folds an unquoted one.
	var id, version int64
	var kind string
	var hasChildren bool
	name := dialect.TableName(d, t)
	err := q.Each(`SELECT c.oid::int8, nspname, relname, relkind, relhassubclass, current_setting('server_version_num')::int8,
			EXISTS (SELECT 1 FROM pg_attribute JOIN pg_type y ON `+ownType+` WHERE attrelid=c.oid)
		FROM pg_class c JOIN pg_namespace n ON n.oid=relnamespace WHERE c.oid=COALESCE(to_regclass($1),to_regclass($2))`,
		[]any{name, strings.ToLower(name)}, []any{&id, &t.Schema, &t.Name, &kind, &hasChildren, &version, &t.OwnTypes}, nil)
	switch {
	case err != nil || id == 0:
		return err
	case version < 120000:
		return errors.New("the server is older than PostgreSQL 12")
	case kind == "m":
		return errors.New("it is a materialized view, which takes no rows: write to the table that it is made from")
	case !slices.Contains([]string{"r", "p", "v", "f"}, kind): // plain, partitioned, view, foreign
		return nil
	}
	// The stamp comes first, so that a change from here on makes it stale.
	t.View, t.Spread = kind == "v", kind == "v" || kind == "p" || hasChildren
	if t.Stamp, err = d.stamp(q, t); err != nil {
		return err
	}
	for _, read := range []func(dialect.Querier, *schema.Table, int64) error{readBehaviour, readColumns, readKeys} {
		if err := read(q, t, id); err != nil {
			return err
		}
	}
	return nil
}

func readBehaviour(q dialect.Querier, t *schema.Table, id int64) error {
	var hasRules, insertable bool
	err := q.Each(`SELECT s.*, relhasrules, EXISTS (SELECT 1 FROM pg_constraint WHERE conrelid=c.oid AND confrelid=c.oid),
			relkind<>'v' OR pg_relation_is_updatable(c.oid,true)&8=8,
			-- ON CONFLICT takes no rule, no deferrable or temporal key, and sees no row of a child table
			EXISTS (SELECT 1 FROM pg_rewrite WHERE ev_class=c.oid AND ev_type IN ('2','3'))
			OR EXISTS (SELECT 1 FROM pg_index WHERE indrelid=c.oid AND indisprimary AND (NOT indimmediate OR indisexclusion))
			OR relkind='r' AND EXISTS (SELECT 1 FROM pg_inherits WHERE inhparent=c.oid)
		FROM pg_class c, LATERAL (`+storage+` SELECT bool_and(relkind<>'f'), bool_or(relpersistence<>'p'), COUNT(tgrelid)>0,
			COUNT(*) FILTER (WHERE tgattr::text<>'' OR tgtype&7=7)>0 -- for UPDATE OF a column, or BEFORE INSERT of a row
			FROM tree JOIN pg_class s ON s.oid=id LEFT JOIN pg_trigger ON tgrelid=id AND NOT tgisinternal) s
		WHERE c.oid=$1::int8::oid`, []any{id},
		[]any{&t.Transactional, &t.Volatile, &t.Triggered, &t.Watched, &hasRules, &t.Recursive, &insertable, &t.NoUpsert}, nil)
	if !insertable {
		t.Unwritable = "the view takes no inserts: write to its table, or give it an INSTEAD OF trigger"
	}
	t.Triggered, t.Watched = t.Triggered || hasRules, t.Watched || hasRules
	return err
}

func readColumns(q dialect.Querier, t *schema.Table, id int64) error {
	columns, err := readAttributes(q, typeRef{relation: id})
	for _, c := range columns {
		t.Add(c)
	}
	return err
}

func readKeys(q dialect.Querier, t *schema.Table, id int64) error {
	return dialect.ReadKeys(q, t, `SELECT relname, indisprimary, attname
		FROM pg_index JOIN pg_class ON oid=indexrelid CROSS JOIN unnest(indkey::int2[]) WITH ORDINALITY k(number, place)
		LEFT JOIN pg_attribute ON attrelid=indrelid AND attnum=number
		WHERE indrelid=$1::int8::oid AND (indisunique OR indisexclusion) AND place<=indnkeyatts ORDER BY indexrelid, place`, id)
}

// Identify knows a server by the id that it shares with its standbys, where the user may see that.
func (Dialect) Identify(q dialect.Querier, t *schema.Table) (id dialect.Identity, err error) {
	var shown bool
	err = q.Each(`SELECT current_database(), concat_ws(':',host(inet_server_addr()),current_setting('port')),
		COALESCE(has_function_privilege(to_regprocedure('pg_control_system()'),'EXECUTE'),false)`, nil, []any{&id.Table, &id.Place, &shown}, nil)
	id.Table, id.Server = id.Table+"."+t.Schema+"."+t.Name, id.Place
	if err == nil && shown {
		err = q.Each("SELECT system_identifier::text FROM pg_control_system()", nil, []any{&id.Server}, nil)
	}
	return id, err
}

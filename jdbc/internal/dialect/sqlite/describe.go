package sqlite

import (
	"cmp"
	"errors"
	"strings"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

// Describe implements [dialect.Dialect].
func (d Dialect) Describe(q dialect.Querier, t *schema.Table) error {
	args := []any{t.Name, cmp.Or(t.Schema, "main")}
	// The stamp comes first, so that a change from here on makes it stale.
	var err error
	if t.Stamp, err = d.stamp(q, t); err != nil {
		return err
	}
	var c schema.Column
	var strict bool
	// A primary key with no index of its own is the row id.
	err = q.Each(`SELECT name, type, NOT "notnull", dflt_value IS NOT NULL, COALESCE(dflt_value,''), hidden IN (2,3),
		pk>0 AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1,?2) WHERE origin='pk'),
		EXISTS (SELECT 1 FROM pragma_table_list(?1) WHERE strict AND schema=?2 COLLATE NOCASE)
		FROM pragma_table_xinfo(?1,?2) WHERE hidden<>1 ORDER BY cid`, args,
		[]any{&c.Name, &c.Type, &c.Nullable, &c.HasDefault, &c.Default, &c.Computed, &c.Generated, &strict}, func() {
			c := c
			SetType(&c)
			c.Doubles = c.Doubles || strings.EqualFold(c.Type, "ANY") && !strict
			t.Add(c)
		})
	if err == nil {
		err = q.Each(`SELECT COUNT(*)>0 FROM pragma_foreign_key_list(?1,?2) WHERE "table"=?1 COLLATE NOCASE`, args, []any{&t.Recursive}, nil)
	}
	if err == nil {
		err = q.Each("SELECT COALESCE(MAX(type='trigger'),0), COALESCE(MAX(type='view'),0) FROM "+d.catalogue(t)+" WHERE tbl_name=? COLLATE NOCASE",
			[]any{t.Name}, []any{&t.Triggered, &t.View}, nil)
		if t.View && !t.Triggered {
			t.Unwritable = "the view takes no inserts: write to its table, or give it an INSTEAD OF trigger"
		}
		t.Watched = t.Triggered
	}
	if err != nil {
		return err
	}
	return dialect.ReadKeys(q, t, `SELECT key, key='', name FROM (
		SELECT '' AS key, pk AS place, name FROM pragma_table_xinfo(?1,?2) WHERE pk>0
		UNION ALL SELECT l.name, i.seqno, i.name FROM pragma_index_list(?1,?2) l, pragma_index_info(l.name,?2) i
		WHERE l."unique" AND l.origin<>'pk') ORDER BY key, place`, args...)
}

func (d Dialect) catalogue(t *schema.Table) string {
	return d.Quote(cmp.Or(t.Schema, "main")) + ".sqlite_master"
}

// stamp returns the statements that made the table, its indexes and its triggers.
// A view may depend on any table.
func (d Dialect) stamp(q dialect.Querier, t *schema.Table) (stamp string, err error) {
	err = q.Each("SELECT COALESCE(group_concat(sql,';'),'') FROM "+d.catalogue(t)+" WHERE tbl_name=?1 COLLATE NOCASE "+
		"OR EXISTS (SELECT 1 FROM "+d.catalogue(t)+" WHERE type='view' AND name=?1 COLLATE NOCASE)", []any{t.Name}, []any{&stamp}, nil)
	return stamp, err
}

// Unchanged implements [dialect.Dialect].
func (d Dialect) Unchanged(q dialect.Querier, t *schema.Table, _ bool) (bool, error) {
	stamp, err := d.stamp(q, t)
	return stamp == t.Stamp, err
}

// BlameGenerated knows only the primary key. Its number is beyond all that are there, but its default may be a clock.
func (Dialect) BlameGenerated(_ dialect.Querier, err error, t *schema.Table, omitted []int) (string, error) {
	const duplicateKey = 1555
	if e, ok := errors.AsType[driverError](err); ok && e.Code() == duplicateKey && strings.Contains(e.Error(), ": "+t.Name+".") {
		return dialect.FirstGenerated(t, t.Key, omitted), nil
	}
	return "", nil
}

// Identify knows a database by its file.
func (Dialect) Identify(q dialect.Querier, t *schema.Table) (id dialect.Identity, err error) {
	err = q.Each("SELECT file FROM pragma_database_list WHERE name=? COLLATE NOCASE", []any{cmp.Or(t.Schema, "main")}, []any{&id.Server}, nil)
	id.Table, id.Place = strings.ToLower(t.Name), id.Server
	return id, err
}

package sqlite

import (
	"cmp"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

// Describe implements [dialect.Dialect].
func (d Dialect) Describe(q dialect.Querier, t *schema.Table) error {
	args := []any{t.Name, cmp.Or(t.Schema, "main")}
	var c schema.Column
	// A primary key with no index of its own is the row id.
	err := q.Each(`SELECT name, type, NOT "notnull", dflt_value IS NOT NULL, COALESCE(dflt_value,''), hidden IN (2,3),
		pk>0 AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1,?2) WHERE origin='pk')
		FROM pragma_table_xinfo(?1,?2) WHERE hidden<>1 ORDER BY cid`, args,
		[]any{&c.Name, &c.Type, &c.Nullable, &c.HasDefault, &c.Default, &c.Computed, &c.Generated}, func() {
			c := c
			SetType(&c)
			t.Add(c)
		})
	if err == nil {
		err = q.Each(`SELECT COUNT(*)>0 FROM pragma_foreign_key_list(?1,?2) WHERE "table"=?1 COLLATE NOCASE`, args, []any{&t.Recursive}, nil)
	}
	if err == nil {
		err = q.Each("SELECT COUNT(*)>0 FROM "+d.Quote(cmp.Or(t.Schema, "main"))+
			".sqlite_master WHERE type='trigger' AND tbl_name=? COLLATE NOCASE", []any{t.Name}, []any{&t.Triggered}, nil)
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

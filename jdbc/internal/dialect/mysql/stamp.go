package mysql

import (
	"errors"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

// A stamp is the table's CREATE statement, which takes a few microseconds to ask for.
// Where that is not shown, or would not show a change, it is the catalogue's rows.
const ofCatalogue = "catalogue:"

const errTableAccess = 1142

func (d Dialect) setStamp(q dialect.Querier, t *schema.Table) (err error) {
	if !t.View {
		t.Stamp, err = d.createStatement(q, t)
		if e, ok := errors.AsType[*mysql.MySQLError](err); !ok || e.Number != errTableAccess {
			return err
		}
	}
	t.Stamp, err = catalogueRows(q, t)
	return err
}

// Unchanged implements [dialect.Dialect].
func (d Dialect) Unchanged(q dialect.Querier, t *schema.Table, withTriggers bool) (bool, error) {
	read := d.createStatement
	if strings.HasPrefix(t.Stamp, ofCatalogue) {
		read = catalogueRows
	}
	stamp, err := read(q, t)
	created := false
	if err == nil && withTriggers && !t.Triggered {
		err = q.Each(triggers, []any{t.Schema, t.Name}, []any{&created}, nil)
	}
	return stamp == t.Stamp && !created, err
}

// nextID is the one part of a CREATE statement that rows change.
var nextID = regexp.MustCompile(` AUTO_INCREMENT=\d+`)

func (d Dialect) createStatement(q dialect.Querier, t *schema.Table) (statement string, err error) {
	err = q.Each("SHOW CREATE TABLE "+dialect.TableName(d, t), nil, []any{new(string), &statement}, nil)
	return nextID.ReplaceAllString(statement, ""), err
}

func catalogueRows(q dialect.Querier, t *schema.Table) (string, error) {
	stamp := ofCatalogue
	for _, query := range []string{
		"SELECT CONCAT_WS(' ',column_name,column_type,is_nullable,QUOTE(column_default),extra,collation_name) " +
			"FROM information_schema.columns" + where + " ORDER BY ordinal_position",
		"SELECT CONCAT_WS(' ',index_name,column_name,sub_part) FROM information_schema.statistics" + where +
			" AND non_unique=0 ORDER BY index_name, seq_in_index",
		"SELECT CONCAT_WS(' ',table_type,engine) FROM information_schema.tables" + where,
	} {
		var row string
		if err := q.Each(query, []any{t.Schema, t.Name}, []any{&row}, func() { stamp += row + "\n" }); err != nil {
			return "", err
		}
	}
	return stamp, nil
}

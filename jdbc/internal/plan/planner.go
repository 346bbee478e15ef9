package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/schema"
	"github.com/sluice/sluice/jdbc/internal/value"
)

// Options say how rows become statements.
type Options struct {
	BatchRows  int
	InsertOnly bool
	MergeKeys  bool
	Ordered    bool // the rows keep the stream's order, where else only those of one key do
}

// maxPlans bounds the cache, since n optional columns allow 2^n plans.
const maxPlans = 4096

// A Planner finds the statement of each row. It is not safe for concurrent use.
type Planner struct {
	dialect dialect.Dialect
	table   *schema.Table
	options Options
	mask    []byte        // a byte for each column, one for a delete, and one for InsertOnly
	blanks  []value.Value // if its upserts merge
	folded  []byte
	last    *Statement
	known   map[string]*Statement
}

// NewPlanner returns a planner for the rows of a table.
func NewPlanner(d dialect.Dialect, t *schema.Table, options Options) *Planner {
	return &Planner{
		dialect: d, table: t, options: options,
		mask: append(make([]byte, len(t.Columns)+1), bit(options.InsertOnly)), last: &Statement{}, known: map[string]*Statement{},
	}
}

// bytesPerValue is about what a value adds to a packet, beside its text.
const bytesPerValue = 12

// Plan returns a filled row's statement and key, and about how many bytes it takes to send.
func (p *Planner) Plan(row *value.Row) (planned Row, size int, err error) {
	if before := p.last; p.of(row) != before && p.last.op == opInsert && before.op == opInsert {
		p.widen(row, before)
	}
	if p.last.err != nil {
		return Row{}, 0, p.last.err
	}
	size = len(row.Text) + bytesPerValue*max(len(p.last.params), 1)
	if size > p.table.MaxPacket-256 {
		return Row{}, 0, fmt.Errorf("the row has %d bytes, and the server takes %d in a statement", size, p.table.MaxPacket)
	}
	if planned.Statement = p.last; p.last.Keyed {
		planned.Key = p.Key(row)
	}
	return planned, size, nil
}

// of returns the row's statement, and remembers it as the last.
func (p *Planner) of(row *value.Row) *Statement {
	for i := range row.Values {
		p.mask[i] = bit(row.Values[i].Form > value.FormDefault)
	}
	p.mask[len(row.Values)] = bit(row.Delete)
	if p.last.name != string(p.mask) {
		if p.last = p.known[string(p.mask)]; p.last == nil {
			if len(p.known) >= maxPlans {
				clear(p.known)
			}
			p.last = p.build()
			p.known[p.last.name] = p.last
		}
	}
	return p.last
}

// widen spells out the NULLs that a new row would get anyway, in the columns
// that the row before it set. Sparse rows so come to share one statement.
func (p *Planner) widen(row *value.Row, before *Statement) {
	for _, i := range before.columns {
		if row.Values[i].Form == value.FormUnset && p.table.DefaultsToNull(i) {
			row.Values[i].Form = value.FormNull
		}
	}
	p.of(row)
}

func bit(set bool) byte {
	if set {
		return 1
	}
	return 0
}

// maxDeletes keeps the chain of ORs within what SQLite parses and planners look up by index.
const maxDeletes = 128

// maxInserts is the number of rows beyond which a statement gets no faster.
const maxInserts = 1000

func (p *Planner) build() *Statement {
	t, features := p.table, p.dialect.Features()
	st := &Statement{
		dialect: p.dialect, table: t, name: string(p.mask), Keyed: len(t.Key) > 0,
		exactKeys: !p.options.MergeKeys, repeats: features.RepeatsKeys, arrays: features.Arrays, maxRows: p.options.BatchRows,
	}
	deletes, canUpsert, hasKey := p.mask[len(t.Columns)] == 1, !t.NoUpsert, true
	for i := range t.Columns {
		switch c, inKey := &t.Columns[i], slices.Contains(t.Key, i); {
		case p.mask[i] == 1:
			st.columns = append(st.columns, i)
			canUpsert = canUpsert && (inKey || !c.Immutable)
		case inKey && c.Computed && !deletes: // the server works the key out, and can upsert by it
			hasKey = false
		case inKey:
			st.Keyed = false
			if deletes || !c.Generated {
				st.err = &value.Error{Column: &c.Definition, Cause: errors.New("is in the primary key, and has no value")}
			}
		case c.Required():
			canUpsert = false
		}
	}
	switch upserts := st.Keyed && !p.options.InsertOnly; {
	case deletes:
		if st.op, st.params = opDelete, st.equalsParams(t.Key); !st.arrays {
			st.maxRows = maxDeletes
		}
		if len(t.Key) == 0 {
			st.err = fmt.Errorf("a delete needs a primary key, and table %q has none", t.Label)
		}
	case len(st.columns) == 0:
		st.maxRows, st.arrays = 1, false
	case upserts && !canUpsert && hasKey:
		assigned, matched := st.updateColumns()
		st.op, st.params, st.maxRows, st.arrays = opUpdate, slices.Concat(assigned, st.equalsParams(matched)), 1, false
	default:
		if st.params = st.columns; !st.arrays {
			st.maxRows = min(st.maxRows, maxInserts, features.MaxParams/len(st.columns))
		}
		if upserts {
			st.op = opUpsert
		}
		if upserts && p.blanks != nil {
			st.merge(p.blanks)
		}
	}
	return st
}

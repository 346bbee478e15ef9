package plan

import (
	"bytes"
	"hash/maphash"
	"unicode"
	"unicode/utf8"

	"github.com/sluice/sluice/jdbc/internal/literal"
	"github.com/sluice/sluice/jdbc/internal/schema"
	"github.com/sluice/sluice/jdbc/internal/value"
)

// seed is the same for all planners, so that a key always has one hash.
var seed = maphash.MakeSeed()

// Key returns a hash that all spellings of the row's primary key share.
func (p *Planner) Key(row *value.Row) (hash uint64) {
	for _, column := range p.table.Key {
		v := row.Values[column]
		switch v.Form {
		case value.FormText:
			v.Bits = maphash.Bytes(seed, p.fold(&p.table.Columns[column], v.In(row.Text)))
		case value.FormBytes:
			v.Bits = maphash.Bytes(seed, v.In(row.Text))
		}
		hash = maphash.Comparable(seed, hash^v.Bits)
	}
	return hash
}

// fold returns what all spellings of a key have in common, since a database may
// take several for one: a UUID in any case, text under a collation, or text that
// a trigger tidies. Different keys that fold alike only keep their order too.
func (p *Planner) fold(c *schema.Column, key []byte) []byte {
	switch {
	case c.Collated && p.options.MergeKeys:
		return nil // only the server knows its collation
	case c.Kind == schema.Decimal && c.Precision == 0:
		return bytes.TrimRight(key, ".0")
	case c.Kind != schema.Text && c.Kind != schema.Other:
		return key
	}
	p.folded = p.folded[:0]
	for _, r := range literal.View(key) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			p.folded = utf8.AppendRune(p.folded, unicode.ToLower(r))
		}
	}
	return p.folded
}

package value

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/jdbc/internal/literal"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

// setListText converts the parts of an array, a composite or a range as SQL spells it,
// since the server would round them, or drop a zone. It leaves the syntax to the server.
func (c Cell) setListText(s string) {
	structure := c.column.Structure
	punctuation := map[schema.Structure]string{schema.Array: "{},", schema.Composite: "(),", schema.Range: "{}[](),"}[structure]
	start := strings.IndexAny(s, punctuation) // an array may begin with its bounds
	if !utf8.ValidString(s) || strings.IndexByte(s, 0) >= 0 || start < 0 {
		c.setText(s)
		return
	}
	out := literal.RewriteList(append(c.row.Text, s[:start]...), s[start:], punctuation, func(out []byte, commas int, written string) []byte {
		if structure != schema.Composite {
			commas = 0
		}
		bare := strings.TrimSpace(written)
		if commas >= len(c.column.Parts) || bare == "" || structure == schema.Array && strings.EqualFold(bare, "NULL") {
			return append(out, written...)
		}
		column := &c.column.Parts[commas]
		if column.Parts == nil && !slices.Contains([]schema.Kind{schema.Decimal, schema.Text, schema.Date, schema.Time, schema.Timestamp}, column.Kind) {
			return append(out, written...)
		}
		if structure == schema.Array { // where spaces around an element do not count
			written = bare
		}
		v, text := c.part(column, func(part Cell) { part.String(literal.Unquote(written)) })
		return v.AppendElement(out, text)
	})
	c.setAppended(FormText, out)
}

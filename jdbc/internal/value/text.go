package value

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/jdbc/internal/literal"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

// setText checks lengths itself: even a strict server cuts trailing spaces
// without an error, and SQLite checks nothing.
func (c Cell) setText(s string) {
	column := c.column
	if column.Padded {
		s = strings.TrimRight(s, " ") // padding, to a CHAR
	}
	switch {
	case !utf8.ValidString(s):
		c.refuseValue(s, "is not valid UTF-8")
	case column.Length > 0 && len(s) > column.Length && utf8.RuneCountInString(s) > column.Length:
		c.refuseValue(s, fmt.Sprintf("is too long: %d characters, and %d fit", utf8.RuneCountInString(s), column.Length))
	case column.MaxBytes > 0 && len(s) > column.MaxBytes:
		c.refuseValue(s, fmt.Sprintf("is too long: %d bytes, and %d fit", len(s), column.MaxBytes))
	case column.NoNUL && strings.IndexByte(s, 0) >= 0:
		c.refuseValue(s, "has a NUL character, which the database cannot store")
	case column.Members != nil && !hasMembers(column, s):
		c.refuseValue(s, "is not among the column's values")
	default:
		c.setAppended(FormText, append(c.row.Text, s...))
	}
}

// hasMembers checks a value of an ENUM or SET, where MySQL would take "2" for the second member.
func hasMembers(c *schema.Column, s string) bool {
	has := func(s string) bool {
		s = strings.TrimRight(s, " ")
		return slices.ContainsFunc(c.Members, func(member string) bool {
			// The server's catalogue shows a ? for each character beyond 16 bits.
			return strings.EqualFold(member, s) || strings.Contains(member, "?") && len(s) > len(member)
		})
	}
	if !c.IsSet {
		return has(s)
	}
	for member := range strings.SplitSeq(s, ",") {
		if !has(member) {
			return s == ""
		}
	}
	return true
}

func (c Cell) untypedText(s string) {
	if c.column.RoundsSeconds {
		s = cutSeconds(s, c.column.Scale)
	}
	if c.column.Structure != schema.Scalar {
		c.structureText(s)
		return
	}
	if c.column.Doubles {
		n, isNumber := literal.ParseNumber(strings.TrimSpace(s))
		if _, whole := asInt64(n); isNumber && (!whole || string(n.Append(nil, 0)) != s) {
			c.refuseValue(s, "would be stored as a number and lose its spelling: declare the column as TEXT")
			return
		}
	}
	c.setText(s)
}

func (c Cell) setBinary(s string) {
	if limit := c.column.Length; limit > 0 && (len(s) > limit || c.column.Padded && len(s) < limit) {
		c.refuseValue(s, fmt.Sprintf("has %d bytes, and the column %d", len(s), limit))
		return
	}
	c.setAppended(FormBytes, append(c.row.Text, s...))
}

func (c Cell) setJSON(s string) {
	if !json.Valid(literal.ViewBytes(s)) {
		c.refuseValue(s, "is not JSON")
		return
	}
	if c.column.Structure != schema.Scalar {
		c.structureText(s)
		return
	}
	if c.column.IsSet && c.setStructure(literal.ViewBytes(s)) {
		return
	}
	if (c.column.Doubles || c.column.NestedDoubles) && !c.row.Round {
		if number := c.lostJSONNumber(s); number != "" {
			c.refuseInexact(number, "this JSON type keeps it as a float, and a text column keeps all its digits")
			return
		}
	}
	if c.column.Kind == schema.Binary {
		c.setBinary(s)
	} else {
		c.setText(s)
	}
}

// lostJSONNumber returns a number in s that the column would round.
func (c Cell) lostJSONNumber(s string) string {
	if !c.column.NestedDoubles { // it converts only a number that stands alone
		n, isNumber := literal.ParseNumber(strings.TrimSpace(s))
		if _, whole := asInt64(n); isNumber && !fitsDouble(n) && (!whole || strings.ContainsAny(s, ".eE")) {
			return s
		}
		return ""
	}
	for {
		var number string
		if number, s = literal.NextJSONNumber(s); number == "" || !survivesAsDouble(number) {
			return number
		}
	}
}

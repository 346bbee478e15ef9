package jdbc

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sluice/sluice/jdbc/internal/literal"
)

// setText checks lengths itself: even a strict server cuts trailing spaces
// without an error, and SQLite checks nothing.
func (c Cell) setText(s string) {
	column := c.column
	if column.fixed {
		s = strings.TrimRight(s, " ") // padding, to a CHAR
	}
	switch {
	case !utf8.ValidString(s):
		c.refuseValue(s, "is not valid UTF-8")
	case column.Length > 0 && len(s) > column.Length && utf8.RuneCountInString(s) > column.Length:
		c.refuseValue(s, fmt.Sprintf("is too long: %d characters, and %d fit", utf8.RuneCountInString(s), column.Length))
	case column.maxBytes > 0 && len(s) > column.maxBytes:
		c.refuseValue(s, fmt.Sprintf("is too long: %d bytes, and %d fit", len(s), column.maxBytes))
	case c.row.table.dialect.refusesNUL && strings.IndexByte(s, 0) >= 0:
		c.refuseValue(s, "has a NUL character, which PostgreSQL cannot store")
	case column.members != nil && !column.hasMembers(s):
		c.refuseValue(s, "is not among the column's values")
	default:
		c.setAppended(formText, append(c.row.text, s...))
	}
}

// hasMembers checks a value of an ENUM or SET, where MySQL would take "2" for the second member.
func (c *Column) hasMembers(s string) bool {
	has := func(s string) bool {
		s = strings.TrimRight(s, " ")
		return slices.ContainsFunc(c.members, func(member string) bool {
			// The server's catalogue shows a ? for each character beyond 16 bits.
			return strings.EqualFold(member, s) || strings.Contains(member, "?") && len(s) > len(member)
		})
	}
	if !c.isSet {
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
	if c.column.doubles {
		n, isNumber := literal.ParseNumber(strings.TrimSpace(s))
		if _, whole := asInt64(n); isNumber && (!whole || string(n.Append(nil, 0)) != s) {
			c.refuseValue(s, "would be stored as a number and lose its spelling: declare the column as TEXT")
			return
		}
	}
	c.setText(s)
}

func (c Cell) setBinary(s string) {
	if limit := c.column.Length; limit > 0 && (len(s) > limit || c.column.fixed && len(s) < limit) {
		c.refuseValue(s, fmt.Sprintf("has %d bytes, and the column %d", len(s), limit))
		return
	}
	c.setAppended(formBytes, append(c.row.text, s...))
}

func (c Cell) setJSON(s string) {
	if !json.Valid(viewBytes(s)) {
		c.refuseValue(s, "is not JSON")
		return
	}
	if c.column.doubles && !c.row.round {
		if number := c.lostJSONNumber(s); number != "" {
			c.refuseInexact(number, "this JSON type keeps it as a float, and a text column keeps all its digits")
			return
		}
	}
	if c.column.Kind == Binary {
		c.setBinary(s)
	} else {
		c.setText(s)
	}
}

// lostJSONNumber returns a number in s that the column would round.
func (c Cell) lostJSONNumber(s string) string {
	if c.row.table.Dialect == SQLite { // which converts only a number that stands alone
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

func (c Cell) parseTimestamp(s string) {
	if c.column.Kind == Timestamp {
		if text, ok := literal.AppendUTC(c.row.text, s, c.column.Scale); ok {
			c.setAppended(formText, text)
			return
		}
	}
	wall, offset, ok := literal.ParseTimestamp(strings.TrimSpace(s))
	if !ok {
		wall, offset, ok = literal.ParseSpelledDate(strings.TrimSpace(s))
	}
	if !ok {
		c.refuseValue(s, "is not a date or timestamp such as 2006-01-02 or 2006-01-02T15:04:05Z")
		return
	}
	c.setTimestamp(wall, offset)
}

// setTimestamp cuts the fraction itself, since MySQL and PostgreSQL would round
// the last instant of a day into the next.
func (c Cell) setTimestamp(wall time.Time, offset time.Duration) {
	t := wall
	if c.column.Kind == Timestamp || sinceMidnight(wall) != 0 {
		t = wall.Add(-offset)
	}
	year, month, day := t.Date()
	if year < 1 || year > 9999 {
		c.refuseValue(t.Format(time.RFC3339), "is outside the years 1 to 9999")
		return
	}
	text := literal.AppendDate(c.row.text, year, month, day)
	if c.column.Kind == Timestamp {
		text = literal.AppendClock(append(text, ' '), sinceMidnight(t), c.column.Scale)
	}
	c.setAppended(formText, text)
}

func sinceMidnight(t time.Time) time.Duration {
	const day = 24 * 60 * 60
	return time.Duration((t.Unix()%day+day)%day)*time.Second + time.Duration(t.Nanosecond())
}

func (c Cell) parseClock(s string) {
	clock, ok := literal.ParseClock(strings.TrimSpace(s))
	// MySQL's TIME is also a duration, and the server checks its range.
	if !ok || c.row.table.Dialect != MySQL && (clock < 0 || clock > 24*time.Hour) {
		c.refuseValue(s, "is not a time of day such as 15:04:05")
		return
	}
	c.setClock(clock)
}

func (c Cell) setClock(clock time.Duration) {
	c.setAppended(formText, literal.AppendClock(c.row.text, clock, c.column.Scale))
}

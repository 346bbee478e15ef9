package sqlite

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

// SetType holds a column to its declared type, which SQLite itself does
// not. The first cases follow its rules of affinity, in their order.
func SetType(c *schema.Column) {
	declared := strings.ToUpper(c.Type)
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(declared, word) })
	}
	first, second, count := dialect.TypeArguments(declared)
	switch {
	case has("INT"):
		c.SetInteger(64, false)
	case has("CHAR", "CLOB", "TEXT"):
		c.Kind, c.Length = schema.Text, first
	case has("BLOB", "BINARY", "BYTEA"):
		c.Kind, c.Length = schema.Binary, first
	case declared == "" || declared == "ANY":
	case has("REAL", "FLOA", "DOUBLE"):
		c.Kind, c.Precision = schema.Float, 64
	case has("BOOL"):
		c.Kind = schema.Bool
	case has("DEC", "NUM"):
		c.Kind, c.Precision, c.Scale, c.Doubles = schema.Decimal, first, second, true
	case has("TIME"):
		c.Kind, c.Scale = schema.Time, 9
		if has("DATE", "STAMP") {
			c.Kind = schema.Timestamp
		}
		if count > 0 {
			c.Scale = min(max(first, 0), 9)
		}
	case has("DATE"):
		c.Kind = schema.Date
	case has("JSON"):
		c.Kind, c.Doubles = schema.JSON, true
	default:
		c.Doubles = true // text that looks like a number becomes one
	}
	if c.Kind == schema.Other {
		c.Untyped, c.RawBytes, c.Opaque = true, true, c.Type != "uuid"
	}
	c.Listable = slices.Contains([]schema.Kind{schema.Integer, schema.Text, schema.Binary, schema.Date, schema.Timestamp}, c.Kind)
}

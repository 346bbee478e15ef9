package postgres

import (
	"slices"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

// SetType says what a column takes, from the name of its type.
func SetType(c *schema.Column, base, declared string) {
	first, second, count := dialect.TypeArguments(declared)
	switch base {
	case "int2", "int4", "int8":
		c.SetInteger(8*int(base[3]-'0'), false)
	case "numeric":
		c.Kind, c.Precision, c.Scale = schema.Decimal, first, second
	case "money":
		c.Kind, c.Precision, c.Scale = schema.Decimal, 19, 2
		c.BaseType = "pg_catalog.numeric" // whose text means the same in every locale
	case "float4", "float8":
		c.Kind, c.Precision = schema.Float, 8*int(base[5]-'0')
	case "bool":
		c.Kind = schema.Bool
	case "text", "varchar", "bpchar", "citext":
		c.Kind, c.Length, c.Padded = schema.Text, first, base == "bpchar"
	case "name": // this and "char" are cut without an error
		c.Kind, c.MaxBytes = schema.Text, 63
	case "char":
		c.Kind, c.MaxBytes = schema.Text, 1
	case "bytea":
		c.Kind = schema.Binary
	case "json", "jsonb":
		c.Kind = schema.JSON
	case "hstore":
		c.Structure = schema.Pairs
	case "interval":
		c.Structure, c.Scale, c.RoundsSeconds = schema.Interval, first, count > 0
	case "timetz":
		if c.Scale, c.RoundsSeconds = first, true; count == 0 {
			c.Scale = 6
		}
	case "uuid":
		c.UUID = true
	case "date":
		c.Kind = schema.Date
	case "time", "timestamp", "timestamptz":
		c.Kind, c.Scale = schema.Timestamp, first
		if base == "time" {
			c.Kind = schema.Time
		}
		if count == 0 {
			c.Scale = 6
		}
	}
	c.NoNUL, c.NonFinite = true, true
	c.Listable = base == "uuid" ||
		slices.Contains([]schema.Kind{schema.Integer, schema.Decimal, schema.Text, schema.Binary, schema.Date, schema.Timestamp}, c.Kind)
}

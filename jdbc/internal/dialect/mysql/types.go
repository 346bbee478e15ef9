package mysql

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

var spatial = regexp.MustCompile(`^(geom|(multi)?(point|linestring|polygon))`)

var member = regexp.MustCompile(`'((?:[^']|'')*)'`)

// SetType says what a column takes, from the name of its type.
func SetType(c *schema.Column, base, charset string, bytes int) {
	first, second, count := dialect.TypeArguments(c.Type)
	switch base {
	case "tinyint", "smallint", "mediumint", "int", "bigint":
		bits := map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}[base]
		c.SetInteger(bits, strings.Contains(c.Type, "unsigned"))
	case "bit":
		c.SetInteger(first, true)
	case "year": // the server would read 24 as 2024
		c.Kind, c.Min, c.Max = schema.Integer, 1901, 2155
	case "decimal", "float", "double":
		c.Kind, c.Precision = schema.Float, map[string]int{"float": 32, "double": 64}[base]
		if count == 2 { // FLOAT(7,2) rounds as a DECIMAL does
			c.Kind, c.Precision, c.Scale = schema.Decimal, first, second
		}
	case "char", "varchar":
		c.Kind, c.Length, c.Padded, c.Collated = schema.Text, first, base == "char", true
	case "tinytext", "text", "mediumtext", "longtext":
		c.Kind, c.Length, c.Collated = schema.Text, bytes, true
		if strings.HasPrefix(charset, "utf8") {
			c.MaxBytes = bytes
		}
	case "enum", "set":
		c.Kind, c.IsSet = schema.Text, base == "set"
		for _, match := range member.FindAllStringSubmatch(c.Type, -1) {
			c.Members = append(c.Members, strings.NewReplacer("''", "'", `\\`, `\`).Replace(match[1]))
		}
	case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob":
		c.Kind, c.Length, c.Padded = schema.Binary, bytes, base == "binary"
	case "json":
		c.Kind, c.NestedDoubles = schema.JSON, true
	case "date":
		c.Kind = schema.Date
	case "time":
		c.Kind, c.Scale, c.Duration = schema.Time, first, true
	case "datetime", "timestamp":
		c.Kind, c.Scale = schema.Timestamp, first
	default:
		c.RawBytes, c.UUID, c.Opaque = true, base == "uuid", base != "uuid"
		if base == "vector" {
			c.Structure = schema.Vector
		} else if spatial.MatchString(base) {
			c.Structure = schema.Geometry
		}
	}
	c.Opaque = c.Opaque || c.IsSet
	c.Fragile = c.Kind == schema.Other || base == "bit" || base == "year"
	c.Listable = c.Members == nil && slices.Contains([]schema.Kind{schema.Integer, schema.Text, schema.Binary, schema.Date, schema.Timestamp}, c.Kind)
	if base == "float" && c.Default != "0" {
		c.Default = "" // the catalogue shows only six digits
	}
}

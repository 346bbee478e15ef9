package value

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/sluice/sluice/jdbc/internal/literal"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

// PostgreSQL's limits on a NUMERIC with no precision.
const (
	maxWholeDigits    = 131072
	maxFractionDigits = 16383
)

// doubleDigits is how many digits SQLite shows of a float, and so keeps.
const doubleDigits = 15

// exactNumber reads a number with at most scale digits after the point.
func (c Cell) exactNumber(s string, scale int) (literal.Number, bool) {
	n, ok := literal.ParseNumber(strings.TrimSpace(s))
	switch {
	case !ok:
		c.refuseValue(s, "is not a number")
	case n.Exact(scale):
	case c.row.Round:
		n = n.Round(scale)
	default:
		c.refuseInexact(s, fmt.Sprintf("the column keeps %d digits after the point", scale))
		ok = false
	}
	return n, ok
}

func (c Cell) parseInteger(s string) {
	column := c.column
	if n, ok := literal.SmallInteger(s); ok && n >= column.Min && (n < 0 || uint64(n) <= column.Max) {
		c.set(Value{Form: FormInt, Bits: uint64(n)})
		return
	}
	if word := strings.TrimSpace(s); strings.EqualFold(word, "true") || strings.EqualFold(word, "false") {
		c.parseBool(word) // MySQL's BOOLEAN is an integer
		return
	}
	n, ok := c.exactNumber(s, 0)
	if !ok {
		return
	}
	if v, ok := asInt64(n); ok && v >= column.Min && (v < 0 || uint64(v) <= column.Max) {
		c.set(Value{Form: FormInt, Bits: uint64(v)})
	} else if size, fits := n.Magnitude(); !ok && fits && !n.Negative && size <= column.Max {
		c.set(Value{Form: FormUint, Bits: size})
	} else {
		c.refuseValue(s, fmt.Sprintf("is out of range: %d to %d", column.Min, column.Max))
	}
}

func asInt64(n literal.Number) (int64, bool) {
	size, ok := n.Magnitude()
	if n.Negative {
		return -int64(size), ok && n.Exact(0) && size <= -math.MinInt64
	}
	return int64(size), ok && n.Exact(0) && size <= math.MaxInt64
}

func (c Cell) parseDecimal(s string) {
	whole, scale := c.column.Precision-c.column.Scale, c.column.Scale
	if c.column.Precision == 0 {
		whole, scale = maxWholeDigits, maxFractionDigits
	} else if short, before, after, ok := literal.SmallDecimal(s); ok && before <= whole && after <= scale && !c.column.Doubles {
		c.setAppended(FormText, append(c.row.Text, short...))
		return
	}
	n, ok := c.exactNumber(s, scale)
	switch {
	case !ok:
	case !n.Fits(whole):
		c.refuseValue(s, fmt.Sprintf("is out of range: the column keeps %d digits before the point", whole))
	case c.column.Doubles:
		c.setDouble(s, n)
	case c.column.Precision == 0:
		c.setAppended(FormText, n.Append(c.row.Text, min(n.Written, scale)))
	default:
		c.setAppended(FormText, n.Append(c.row.Text, 0))
	}
}

// setDouble sets n as an integer or a float, for a column that has no decimals.
func (c Cell) setDouble(s string, n literal.Number) {
	if v, ok := asInt64(n); ok {
		c.set(Value{Form: FormInt, Bits: uint64(v)})
	} else if fitsDouble(n) || c.row.Round {
		c.parseFloat(literal.View(n.Append(c.row.Text[len(c.row.Text):], 0)))
	} else {
		c.refuseInexact(s, "the column keeps 15 digits of such a number, and a TEXT column keeps all")
	}
}

func fitsDouble(n literal.Number) bool {
	return n.Digits() <= doubleDigits && n.Fits(308) && n.Exact(307)
}

// untypedNumber sets a number in a column whose type says nothing of numbers.
func (c Cell) untypedNumber(s string) {
	switch n, ok := literal.ParseNumber(s); {
	case c.column.Structure == schema.Interval:
		c.refuseCount(s, "PT1H30M or 90 minutes")
	case !ok || !c.column.Untyped:
		c.untypedText(s)
	case n.Fits(maxWholeDigits) && n.Exact(maxFractionDigits):
		c.setDouble(s, n)
	default:
		c.refuseValue(s, "is out of range")
	}
}

func (c Cell) parseFloat(s string) {
	trimmed := strings.TrimSpace(s)
	n, ok := literal.ParseNumber(trimmed)
	if !ok {
		c.refuseValue(s, "is not a number")
		return
	}
	f, err := strconv.ParseFloat(trimmed, 64)
	if err != nil || f == 0 && n.Digits() > 0 {
		c.refuseValue(s, "is out of range")
		return
	}
	c.setFloat(f)
}

func (c Cell) setFloat(f float64) {
	stored := f
	if c.column.Kind == schema.Float && c.column.Precision == 32 {
		stored = float64(float32(f))
	}
	finite := f-f == 0
	if finite && (math.IsInf(stored, 0) || stored == 0 && f != 0) || !finite && !c.column.NonFinite {
		c.refuseValue(fmt.Sprint(f), "is out of range")
		return
	}
	c.set(Value{Form: FormFloat, Bits: math.Float64bits(stored)})
}

func (c Cell) parseBool(s string) {
	b, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(s)))
	if err != nil {
		c.refuseValue(s, "is not true, false, 1 or 0")
		return
	}
	c.Bool(b)
}

// survivesAsDouble reports whether a JSON number reads the same after a trip
// through MySQL's JSON type, which keeps 64-bit integers and floats.
func survivesAsDouble(text string) bool {
	n, _ := literal.ParseNumber(text)
	if fitsDouble(n) {
		return true
	}
	if !strings.ContainsAny(text, ".eE") {
		_, signed := asInt64(n)
		if _, unsigned := n.Magnitude(); signed || unsigned && !n.Negative {
			return true
		}
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || !n.Exact(400) {
		return false
	}
	var given, stored [64]byte
	return string(n.Append(given[:0], 0)) == string(strconv.AppendFloat(stored[:0], f, 'f', -1, 64))
}

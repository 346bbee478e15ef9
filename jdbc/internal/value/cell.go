package value

import (
	"bytes"
	"database/sql/driver"
	"encoding/hex"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/literal"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

// A Cell is one column of a [Row]. Its setters convert to the column's type, or refuse the row.
type Cell struct {
	row    *Row
	column *schema.Column
	value  *Value
}

// Null sets NULL, or leaves a generated column to the database.
func (c Cell) Null() {
	switch {
	case c.column.Generated:
		c.set(Value{Form: FormDefault})
	case c.column.Nullable:
		c.set(Value{Form: FormNull})
	default:
		c.refuse(errors.New("cannot be NULL"))
	}
}

// Int sets an integer.
func (c Cell) Int(n int64) {
	if c.column.Kind == schema.Integer && n >= c.column.Min && (n < 0 || uint64(n) <= c.column.Max) {
		c.set(Value{Form: FormInt, Bits: uint64(n)})
		return
	}
	c.numberJustAppended(strconv.AppendInt(c.row.Text, n, 10))
}

// Uint sets an integer.
func (c Cell) Uint(n uint64) {
	if n <= math.MaxInt64 {
		c.Int(int64(n))
		return
	}
	c.numberJustAppended(strconv.AppendUint(c.row.Text, n, 10))
}

// Float sets a float.
func (c Cell) Float(f float64) { c.floatOfSize(f, 64) }

func (c Cell) floatOfSize(f float64, bits int) {
	if c.column.Kind == schema.Float && (bits == 64 || c.column.Precision == 32) {
		c.setFloat(f)
		return
	}
	format := byte('f')
	if size := math.Abs(f); size >= 1e21 || size != 0 && size < 1e-6 {
		format = 'e'
	}
	c.numberJustAppended(strconv.AppendFloat(c.row.Text, f, format, -1, bits))
}

// numberJustAppended converts the number that grew the row's text into grown.
func (c Cell) numberJustAppended(grown []byte) {
	start := len(c.row.Text)
	c.row.Text = grown
	c.Number(grown[start:])
}

// Number sets a number from its decimal text.
func (c Cell) Number(text []byte) {
	switch s := literal.View(text); c.column.Kind {
	case schema.Integer:
		c.parseInteger(s)
	case schema.Date, schema.Timestamp:
		c.refuseCount(s, "2006-01-02T15:04:05Z")
	case schema.Time:
		c.refuseCount(s, "15:04:05")
	case schema.Other:
		c.untypedNumber(s)
	default:
		c.String(s)
	}
}

// Bool sets a boolean.
func (c Cell) Bool(b bool) {
	var n uint64
	if b {
		n = 1
	}
	switch c.column.Kind {
	case schema.Bool:
		c.set(Value{Form: FormBool, Bits: n})
	case schema.Integer, schema.Decimal, schema.Float:
		c.Uint(n)
	default:
		c.String(strconv.FormatBool(b))
	}
}

// Time sets an instant.
func (c Cell) Time(t time.Time) {
	_, seconds := t.Zone()
	offset := time.Duration(seconds) * time.Second
	switch wall := t.UTC().Add(offset); c.column.Kind {
	case schema.Date, schema.Timestamp:
		c.setTimestamp(wall, offset)
	case schema.Time:
		c.setClock(sinceMidnight(wall))
	case schema.JSON:
		c.String(`"` + t.Format(time.RFC3339Nano) + `"`)
	default:
		start := len(c.row.Text)
		c.row.Text = t.AppendFormat(c.row.Text, time.RFC3339Nano)
		c.Text(c.row.Text[start:])
	}
}

// Text sets text.
func (c Cell) Text(text []byte) { c.String(literal.View(text)) }

// String sets text, which a column of another kind reads as its own type.
func (c Cell) String(s string) {
	switch c.column.Kind {
	case schema.Text:
		c.setText(s)
	case schema.Integer:
		c.parseInteger(s)
	case schema.Decimal:
		c.parseDecimal(s)
	case schema.Float:
		c.parseFloat(s)
	case schema.Bool:
		c.parseBool(s)
	case schema.Date, schema.Timestamp:
		c.parseTimestamp(s)
	case schema.Time:
		c.parseClock(s)
	case schema.Binary:
		c.setBinary(s)
	case schema.JSON:
		c.setJSON(s)
	case schema.Other:
		c.untypedText(s)
	}
}

// Bytes sets binary data, or NULL if b is nil.
func (c Cell) Bytes(b []byte) {
	switch {
	case b == nil:
		c.Null()
	case c.column.UUID && len(b) == 16:
		c.setAppended(FormText, hex.AppendEncode(c.row.Text, b))
	case c.column.RawBytes:
		c.setBinary(literal.View(b))
	default:
		c.Text(b)
	}
}

// JSON sets a JSON value as it is spelled.
func (c Cell) JSON(raw []byte) {
	switch c.column.Kind {
	case schema.JSON, schema.Text, schema.Binary, schema.Other:
		c.setJSON(literal.View(raw))
	default:
		c.refuseValue(literal.View(raw), "is JSON, which needs a JSON or text column")
	}
}

// FromJSON sets what a valid JSON value stands for.
func (c Cell) FromJSON(raw []byte) {
	switch {
	case string(raw) == "null":
		c.Null()
	case len(raw) == 0 || c.column.Kind == schema.JSON:
		c.JSON(raw)
	case raw[0] == '"':
		c.unquote(raw)
	case raw[0]-'0' <= 9 || raw[0] == '-':
		c.Number(raw)
	case string(raw) == "true" || string(raw) == "false":
		c.Bool(raw[0] == 't')
	default:
		c.JSON(raw)
	}
}

func (c Cell) unquote(quoted []byte) {
	if last := len(quoted) - 1; last > 0 && quoted[last] == '"' && bytes.IndexByte(quoted, '\\') < 0 {
		c.Text(quoted[1:last])
		return
	}
	var err error
	if c.row.unquoted, err = jsontext.AppendUnquote(c.row.unquoted[:0], quoted); err != nil {
		c.refuseValue(literal.View(quoted), "is not JSON")
		return
	}
	c.Text(c.row.unquoted)
}

// Value sets a Go value of any type.
func (c Cell) Value(v any) {
	if v == nil {
		c.Null()
		return
	}
	addressable := reflect.New(reflect.TypeOf(v)).Elem()
	addressable.Set(reflect.ValueOf(v))
	SetterOf(addressable.Type())(c, addressable)
}

func (c Cell) valuer(v driver.Valuer) {
	if value, err := v.Value(); err != nil {
		c.refuse(err)
	} else {
		c.Value(value)
	}
}

func (c Cell) marshal(v any) {
	if raw, err := json.Marshal(v); err != nil {
		c.refuse(err)
	} else {
		c.JSON(raw)
	}
}

func (c Cell) set(v Value) {
	if c.value.Form != FormUnset || c.column.Computed || c.column.Dropped {
		c.refuseSetting()
	}
	*c.value = v
}

func (c Cell) refuseSetting() {
	if c.column.Dropped {
		c.Fail(dialect.Stop(fmt.Errorf("table %q no longer has the column %q", c.row.Table.Label, c.column.Name)))
	}
	if c.column.Computed {
		c.refuse(errors.New("is computed by the database, and cannot be set"))
	}
	c.refuse(errors.New("is set twice"))
}

// setAppended sets what was appended to the row's text to give grown.
func (c Cell) setAppended(form Form, grown []byte) {
	start := len(c.row.Text)
	c.row.Text = grown
	c.set(Value{Form: form, Size: uint32(len(grown) - start), Bits: uint64(start)})
}

func (c Cell) refuse(cause error) { c.row.Fail(&Error{&c.column.Definition, cause}) }

func (c Cell) refuseValue(s, why string) {
	c.row.RefusedBytes += len(s)
	c.refuse(errors.New(literal.Excerpt(s) + " " + why))
}

func (c Cell) refuseCount(s, example string) {
	c.refuseValue(s, "is a number, which could count seconds or milliseconds: write it as "+example)
}

func (c Cell) refuseInexact(s, why string) {
	c.refuse(fmt.Errorf("%s %w: %s", literal.Excerpt(s), ErrInexact, why))
}

// IsSet reports whether the cell has a value, which may be NULL.
func (c Cell) IsSet() bool { return c.value.Form > FormDefault }

// Fail refuses the whole row.
func (c Cell) Fail(err error) { c.row.Fail(err) }

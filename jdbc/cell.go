package jdbc

import (
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// A Cell is one column of a [Row]. Set it at most once. Each setter converts to
// the column's type, and refuses what that type cannot hold as it is. Setters
// copy their bytes, and allocate nothing for a value that fits.
type Cell struct {
	row    *Row
	column *Column
	value  *value
}

// Null sets NULL. In a generated key it asks for the next number.
func (c Cell) Null() {
	switch {
	case c.column.Generated:
		c.set(value{form: formDefault})
	case c.column.Nullable:
		c.set(value{form: formNull})
	default:
		c.refuse(errors.New("cannot be NULL"))
	}
}

// Int sets an integer.
func (c Cell) Int(n int64) {
	if c.column.Kind == Integer && n >= c.column.min && (n < 0 || uint64(n) <= c.column.max) {
		c.set(value{form: formInt, bits: uint64(n)})
		return
	}
	c.numberJustAppended(strconv.AppendInt(c.row.text, n, 10))
}

// Uint sets an integer.
func (c Cell) Uint(n uint64) {
	if n <= math.MaxInt64 {
		c.Int(int64(n))
		return
	}
	c.numberJustAppended(strconv.AppendUint(c.row.text, n, 10))
}

// Float sets a float. An exact column takes it as its shortest decimal
// spelling, so 0.1 fits DECIMAL(2,1), and 0.30000000000000004 does not.
func (c Cell) Float(f float64) { c.floatOfSize(f, 64) }

func (c Cell) floatOfSize(f float64, bits int) {
	if c.column.Kind == Float && (bits == 64 || c.column.Precision == 32) {
		c.setFloat(f)
		return
	}
	format := byte('f')
	if size := math.Abs(f); size >= 1e21 || size != 0 && size < 1e-6 {
		format = 'e'
	}
	c.numberJustAppended(strconv.AppendFloat(c.row.text, f, format, -1, bits))
}

// numberJustAppended converts the number that grew the row's text into grown.
func (c Cell) numberJustAppended(grown []byte) {
	start := len(c.row.text)
	c.row.text = grown
	c.Number(grown[start:])
}

// Number sets a number from its decimal text, as in JSON, keeping every digit.
func (c Cell) Number(text []byte) {
	switch s := view(text); c.column.Kind {
	case Date, Time, Timestamp:
		c.refuseValue(s, "is a number, which could count seconds or milliseconds: write it as 2006-01-02T15:04:05Z")
	case Other:
		c.untypedNumber(s)
	default:
		c.String(s)
	}
}

// Bool sets a boolean. A numeric column takes it as 1 or 0.
func (c Cell) Bool(b bool) {
	var n uint64
	if b {
		n = 1
	}
	switch c.column.Kind {
	case Bool:
		c.set(value{form: formBool, bits: n})
	case Integer, Decimal, Float:
		c.Uint(n)
	default:
		c.String(strconv.FormatBool(b))
	}
}

// Time sets an instant, stored in UTC and cut to the column's precision. A DATE
// takes a midnight's own date, and else the date in UTC. A TIME takes t's clock.
func (c Cell) Time(t time.Time) {
	_, seconds := t.Zone()
	offset := time.Duration(seconds) * time.Second
	switch wall := t.UTC().Add(offset); c.column.Kind {
	case Date, Timestamp:
		c.setTimestamp(wall, offset)
	case Time:
		c.setClock(sinceMidnight(wall))
	case JSON:
		c.String(`"` + t.Format(time.RFC3339Nano) + `"`)
	default:
		start := len(c.row.text)
		c.row.text = t.AppendFormat(c.row.text, time.RFC3339Nano)
		c.Text(c.row.text[start:])
	}
}

// Text is [Cell.String] for bytes.
func (c Cell) Text(text []byte) { c.String(view(text)) }

// String sets text, which a column of another kind reads as its own type: as a
// number, a boolean, an RFC 3339 or SQL timestamp (UTC if it has no zone), or JSON.
func (c Cell) String(s string) {
	switch c.column.Kind {
	case Text:
		c.setText(s)
	case Integer:
		c.parseInteger(s)
	case Decimal:
		c.parseDecimal(s)
	case Float:
		c.parseFloat(s)
	case Bool:
		c.parseBool(s)
	case Date, Timestamp:
		c.parseTimestamp(s)
	case Time:
		c.parseClock(s)
	case Binary:
		c.setBinary(s)
	case JSON:
		c.setJSON(s)
	case Other:
		c.untypedText(s)
	}
}

// Bytes sets binary data, or NULL if b is nil.
func (c Cell) Bytes(b []byte) {
	switch {
	case b == nil:
		c.Null()
	case c.column.Kind == Other && c.row.table.Dialect != PostgreSQL:
		c.setBinary(view(b))
	default:
		c.Text(b)
	}
}

// JSON sets a JSON value as it is spelled, in a column that holds JSON or text.
func (c Cell) JSON(raw []byte) {
	switch c.column.Kind {
	case JSON, Text, Binary, Other:
		c.setJSON(view(raw))
	default:
		c.refuseValue(view(raw), "is JSON, which needs a JSON or text column")
	}
}

// Value sets any value that database/sql takes. Maps, slices and structs go in as JSON.
func (c Cell) Value(v any) {
	if v == nil {
		c.Null()
		return
	}
	addressable := reflect.New(reflect.TypeOf(v)).Elem()
	addressable.Set(reflect.ValueOf(v))
	setterOf(addressable.Type())(c, addressable)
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

func (c Cell) set(v value) {
	if c.value.form != formUnset || c.column.Computed {
		c.refuseSetting()
	}
	*c.value = v
}

func (c Cell) refuseSetting() {
	if c.column.Computed {
		c.refuse(errors.New("is computed by the database, and cannot be set"))
	}
	c.refuse(errors.New("is set twice"))
}

// setAppended sets what was appended to the row's text to give grown.
func (c Cell) setAppended(form form, grown []byte) {
	start := len(c.row.text)
	c.row.text = grown
	c.set(value{form: form, size: uint32(len(grown) - start), bits: uint64(start)})
}

func (c Cell) refuse(cause error) { c.row.fail(&ValueError{c.column, cause}) }

func (c Cell) refuseValue(s, why string) { c.refuse(errors.New(excerpt(s) + " " + why)) }

func (c Cell) refuseInexact(s, why string) {
	c.refuse(fmt.Errorf("%s %w: %s", excerpt(s), ErrInexact, why))
}

// excerpt quotes the start of a value for a message.
func excerpt(s string) string {
	const limit = 40
	if len(s) > limit {
		return strconv.Quote(strings.ToValidUTF8(s[:limit], "")) + "..."
	}
	return strconv.Quote(s)
}

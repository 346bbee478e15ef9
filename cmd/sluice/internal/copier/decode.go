package copier

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/sluice/sluice/jdbc"
)

const (
	// noColumn stands for the column of a field that has none.
	noColumn = -1
	// Records choose their field names, so only this many, this long, are remembered.
	maxKnownNames, maxKnownNameBytes = 4096, 256
)

var byteOrderMark = []byte("\uFEFF")

// A decoder turns JSON records into rows, one at a time and without allocating.
type decoder struct {
	table         *jdbc.Table
	ignoreUnknown bool
	maxBytes      int

	input    bytes.Buffer
	json     jsontext.Decoder
	unquoted []byte
	layout   layout         // of the last record
	columns  map[string]int // by a field's name as the record spells it, quotes and all
}

func newDecoder(table *jdbc.Table, ignoreUnknown bool, maxBytes int) *decoder {
	return &decoder{table: table, ignoreUnknown: ignoreUnknown, maxBytes: maxBytes, columns: map[string]int{}}
}

// decode fills row from a record. A nil value is a tombstone.
func (d *decoder) decode(row *jdbc.Row, key, value []byte) error {
	if size := len(key) + len(value); size > d.maxBytes {
		return fmt.Errorf("the record has %d bytes and the limit is %d: raise --max-record-bytes", size, d.maxBytes)
	}
	if value == nil {
		return d.tombstone(row, key)
	}
	if d.layout.match(value) {
		for i, field := range d.layout.fields {
			if field.column != noColumn {
				d.set(row, field.column, d.layout.values[i])
			}
		}
		return nil
	}
	// Tools that send a file line by line send its blank lines too. With a key,
	// a blank value may be meant as a tombstone, and is refused below.
	if len(key) == 0 && isBlank(value) {
		row.Skip()
		return nil
	}
	return d.decodeAny(row, bytes.TrimPrefix(value, byteOrderMark))
}

// decodeAny fills row from any record, and remembers its layout.
func (d *decoder) decodeAny(row *jdbc.Row, record []byte) error {
	var unknown []byte
	d.layout.reset()
	last := 0 // where the value before ends
	err := d.eachField(record, func(name []byte, column int, value jsontext.Value) {
		end := int(d.json.InputOffset())
		d.layout.add(record[last:end-len(value)], column)
		last = end
		if column != noColumn {
			d.set(row, column, value)
		} else if unknown == nil && !d.ignoreUnknown {
			unknown = name
		}
	})
	if d.layout.end(record[last:]); err != nil || unknown != nil {
		d.layout.reset()
	}
	// Broken JSON is only a bad record, whatever its fields seem to be called.
	if err == nil && unknown != nil {
		return jdbc.Stop(fmt.Errorf("the field %.100q has no column that can be set in table %s: add one, or pass --ignore-unknown-fields",
			d.unquote(unknown), d.table.Name))
	}
	return err
}

func (d *decoder) tombstone(row *jdbc.Row, key []byte) error {
	primary := d.table.Key
	if len(primary) == 0 {
		return fmt.Errorf("a tombstone deletes by primary key, and table %s has none", d.table.Name)
	}
	if key == nil {
		return errors.New("the tombstone has no key")
	}
	row.Delete()
	err := d.checkKeyObject(key)
	switch {
	case err == nil:
		return d.eachField(key, func(_ []byte, column int, value jsontext.Value) { d.set(row, column, value) })
	case len(primary) > 1 || isJSON(key, jsontext.KindBeginObject): // as text, it would delete nothing
		return fmt.Errorf("the tombstone's key must hold just the columns of the primary key, which has %d: %w", len(primary), err)
	case isJSON(key, jsontext.KindString):
		d.set(row, primary[0], bytes.TrimSpace(key))
	default:
		row.At(primary[0]).Text(key)
	}
	return nil
}

func isJSON(value jsontext.Value, kind jsontext.Kind) bool {
	return value.Kind() == kind && value.IsValid(jsontext.AllowDuplicateNames(true))
}

var errKeyNotObject = errors.New("it is not a JSON object")

// checkKeyObject returns nil if key is a JSON object with a field for each
// column of the primary key, and no other.
func (d *decoder) checkKeyObject(key []byte) error {
	if jsontext.Value(key).Kind() != jsontext.KindBeginObject {
		return errKeyNotObject
	}
	var fields int
	var stray []byte
	err := d.eachField(key, func(name []byte, column int, _ jsontext.Value) {
		if fields++; !slices.Contains(d.table.Key, column) {
			stray = name
		}
	})
	switch {
	case err != nil:
		return err
	case stray != nil:
		return fmt.Errorf("the field %.100q is not one of them", d.unquote(stray))
	case fields != len(d.table.Key):
		return fmt.Errorf("it has %d", fields)
	}
	return nil
}

// eachField visits the fields of a JSON object. Names and values are slices of
// object, as written there.
func (d *decoder) eachField(object []byte, visit func(name []byte, column int, value jsontext.Value)) error {
	// The decoder reads a bytes.Buffer in place. A row refuses a second value
	// for a column, which also finds names that differ only in letter case.
	d.input = *bytes.NewBuffer(object)
	d.json.Reset(&d.input, jsontext.AllowDuplicateNames(true))
	if first, err := d.json.ReadToken(); err != nil || first.Kind() != jsontext.KindBeginObject {
		return notAnObject(object)
	}
	for d.json.PeekKind() != jsontext.KindEndObject {
		name, err := d.json.ReadValue()
		if err != nil {
			return invalid(err)
		}
		value, err := d.json.ReadValue()
		if err != nil {
			return invalid(err)
		}
		visit(name, d.column(name), value)
	}
	if _, err := d.json.ReadToken(); err != nil {
		return invalid(err)
	}
	if end := d.json.InputOffset(); !isBlank(object[end:]) {
		return fmt.Errorf("more follows the JSON object at byte %d: a record holds one object", end)
	}
	return nil
}

func (d *decoder) column(quotedName []byte) int {
	if column, known := d.columns[string(quotedName)]; known {
		return column
	}
	column, found := d.table.Index(string(d.unquote(quotedName)))
	if !found || d.table.Columns[column].Computed {
		column = noColumn
	}
	if len(d.columns) < maxKnownNames && len(quotedName) <= maxKnownNameBytes {
		d.columns[string(quotedName)] = column
	}
	return column
}

func (d *decoder) set(row *jdbc.Row, column int, value jsontext.Value) {
	cell, kind := row.At(column), value.Kind()
	switch {
	case kind == jsontext.KindNull:
		cell.Null()
	case kind == jsontext.KindBeginObject, kind == jsontext.KindBeginArray, d.table.Columns[column].Kind == jdbc.JSON:
		cell.JSON(value)
	case kind == jsontext.KindString:
		cell.Text(d.unquote(value))
	case kind == jsontext.KindNumber:
		cell.Number(value)
	default:
		cell.Bool(kind == jsontext.KindTrue)
	}
}

// unquote returns a JSON string's text, which lasts until the next call.
func (d *decoder) unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	d.unquoted, _ = jsontext.AppendUnquote(d.unquoted[:0], quoted) // it is known to be valid
	return d.unquoted
}

func isBlank(text []byte) bool { return len(bytes.TrimLeft(text, " \t\r\n")) == 0 }

func notAnObject(value []byte) error {
	switch {
	case isBlank(value):
		return errors.New("the value is empty, where a JSON object or a tombstone (no value at all) was expected")
	case value[0] == 0:
		return errors.New("the value starts with a zero byte, as Schema Registry formats do: it must be a plain JSON object")
	}
	return fmt.Errorf("the value is not a JSON object in UTF-8: it starts with %.20q", value)
}

// invalid leaves out the library's JSON pointer, whose length the record decides.
func invalid(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("invalid JSON: it ends before the object is closed")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("invalid JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
	}
	return fmt.Errorf("invalid JSON: %w", err)
}

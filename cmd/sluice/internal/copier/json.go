package copier

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
)

// eachField visits the fields of a JSON object. Values are slices of object, as written there.
func (d *decoder) eachField(object []byte, visit func(field, jsontext.Value)) error {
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
		visit(d.field(name), value)
	}
	if _, err := d.json.ReadToken(); err != nil {
		return invalid(err)
	}
	if end := d.json.InputOffset(); !isBlank(object[end:]) {
		return fmt.Errorf("more follows the JSON object at byte %d: a record holds one object", end)
	}
	return nil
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

func isJSON(value jsontext.Value, kind jsontext.Kind) bool {
	return value.Kind() == kind && value.IsValid(jsontext.AllowDuplicateNames(true))
}

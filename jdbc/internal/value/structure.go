package value

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/literal"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

// maxDimensions is the most that an array may have in PostgreSQL.
const maxDimensions = 6

// A scratch is where a row converts the parts of a value.
type scratch struct {
	row     Row
	value   Value
	input   bytes.Buffer
	decoder jsontext.Decoder
}

func (c Cell) scratch() *scratch {
	if c.row.scratch == nil {
		c.row.scratch = new(scratch)
	}
	return c.row.scratch
}

// part returns a part of the cell's value as set converts it, and the text that it points into.
func (c Cell) part(column *schema.Column, set func(Cell)) (Value, []byte) {
	s := c.scratch()
	s.row.Reset()
	s.row.Round, s.value = c.row.Round, Value{}
	set(Cell{&s.row, column, &s.value})
	if refusal, ok := errors.AsType[*Error](s.row.Err); ok && column.Name == "" {
		c.refuse(refusal.Cause)
	} else if s.row.Err != nil {
		c.refuse(s.row.Err)
	}
	return s.value, s.row.Text
}

// setStructure sets a value that JSON spells in another way than its column. It
// reports false if there is no such spelling. The JSON is valid.
func (c Cell) setStructure(raw jsontext.Value) bool {
	s := c.scratch()
	s.input = *bytes.NewBuffer(raw)
	s.decoder.Reset(&s.input, jsontext.AllowDuplicateNames(true))
	switch structure, kind := c.column.Structure, raw.Kind(); {
	case structure == schema.Array && kind == jsontext.KindBeginArray:
		c.setAppended(FormText, c.appendArray(c.row.Text, &s.decoder, 1))
	case structure == schema.Composite && kind == jsontext.KindBeginObject:
		c.setAppended(FormText, c.appendComposite(c.row.Text, func(field func(string, func(Cell))) {
			each(&s.decoder, func() {
				token, _ := s.decoder.ReadToken()
				name := token.String()
				raw, _ := s.decoder.ReadValue()
				field(name, func(part Cell) { part.FromJSON(raw) })
			})
		}))
	case structure == schema.Pairs && kind == jsontext.KindBeginObject:
		c.setAppended(FormText, c.appendPairs(c.row.Text, &s.decoder))
	case structure == schema.Vector && kind == jsontext.KindBeginArray:
		c.setAppended(FormBytes, c.appendVector(c.row.Text, &s.decoder))
	case c.column.IsSet && kind == jsontext.KindBeginArray:
		var members []string
		if json.Unmarshal(raw, &members) != nil {
			return false
		}
		c.setText(strings.Join(members, ","))
	default:
		return false
	}
	return true
}

// each calls fn for each element of the array or object that comes next, which must read it.
func each(valid *jsontext.Decoder, fn func()) {
	_, _ = valid.ReadToken()
	for kind := valid.PeekKind(); kind != jsontext.KindEndArray && kind != jsontext.KindEndObject && kind != jsontext.KindInvalid; kind = valid.PeekKind() {
		fn()
	}
	_, _ = valid.ReadToken()
}

// nextPart converts the next JSON value for a column.
func (c Cell) nextPart(valid *jsontext.Decoder, column *schema.Column) (Value, []byte) {
	raw, _ := valid.ReadValue()
	return c.part(column, func(part Cell) { part.FromJSON(raw) })
}

func (c Cell) appendArray(out []byte, valid *jsontext.Decoder, depth int) []byte {
	element := &c.column.Parts[0]
	out = append(out, '{')
	each(valid, func() {
		if valid.PeekKind() == jsontext.KindBeginArray && element.Kind != schema.JSON && element.Structure == schema.Scalar && depth < maxDimensions {
			out = c.appendArray(out, valid, depth+1)
		} else {
			v, text := c.nextPart(valid, element)
			out = v.AppendElement(out, text)
		}
		out = append(out, ',')
	})
	return append(bytes.TrimSuffix(out, []byte{','}), '}')
}

// appendSlice is appendArray for a Go slice or array.
func (c Cell) appendSlice(out []byte, slice reflect.Value, depth int) []byte {
	element, t := &c.column.Parts[0], slice.Type().Elem()
	nested := t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8 && element.Kind != schema.JSON && depth < maxDimensions
	set := SetterOf(t)
	out = append(out, '{')
	for i := range slice.Len() {
		if nested {
			out = c.appendSlice(out, slice.Index(i), depth+1)
		} else {
			v, text := c.part(element, func(part Cell) { set(part, slice.Index(i)) })
			out = v.AppendElement(out, text)
		}
		out = append(out, ',')
	}
	return append(bytes.TrimSuffix(out, []byte{','}), '}')
}

// appendComposite appends the fields that fill gives, each with the function that sets it.
func (c Cell) appendComposite(out []byte, fill func(field func(name string, set func(Cell)))) []byte {
	fields, texts := schema.NewTable(""), make([][]byte, len(c.column.Parts))
	for _, field := range c.column.Parts {
		fields.Add(field)
	}
	fill(func(name string, set func(Cell)) {
		if i, found := fields.Index(name); !found || texts[i] != nil {
			c.refuseValue(name, "is no field of the type, or is given twice")
		} else if v, text := c.part(&c.column.Parts[i], set); v.Form != FormNull { // which is written as nothing
			texts[i] = v.AppendElement(nil, text)
		}
	})
	return append(append(append(out, '('), bytes.Join(texts, []byte{','})...), ')')
}

// setComposite sets a Go struct, or a map by text. Through JSON its bytes would become base64.
func (c Cell) setComposite(v reflect.Value) {
	c.setAppended(FormText, c.appendComposite(c.row.Text, func(field func(string, func(Cell))) {
		if v.Kind() == reflect.Map {
			for key, part := range v.Seq2() {
				field(fmt.Sprint(key), func(cell Cell) { cell.Value(part.Interface()) })
			}
			return
		}
		for f, part := range v.Fields() {
			name, _, _ := strings.Cut(cmp.Or(f.Tag.Get("db"), f.Tag.Get("json")), ",")
			if f.IsExported() && name != "-" {
				field(cmp.Or(name, f.Name), func(cell Cell) { SetterOf(f.Type)(cell, part) })
			}
		}
	}))
}

func (c Cell) appendPairs(out []byte, valid *jsontext.Decoder) []byte {
	start, column := len(out), &schema.Column{Kind: schema.Text, Nullable: true, NoNUL: c.column.NoNUL}
	each(valid, func() {
		if len(out) > start {
			out = append(out, ',')
		}
		key, text := c.nextPart(valid, column)
		out = append(key.AppendElement(out, text), "=>"...)
		v, text := c.nextPart(valid, column)
		out = v.AppendElement(out, text)
	})
	return out
}

func (c Cell) appendVector(out []byte, valid *jsontext.Decoder) []byte {
	column := &schema.Column{Kind: schema.Float, Precision: 32}
	each(valid, func() {
		v, _ := c.nextPart(valid, column)
		out = binary.LittleEndian.AppendUint32(out, math.Float32bits(float32(math.Float64frombits(v.Bits))))
	})
	return out
}

// structureText sets text in a column that is not a Scalar.
func (c Cell) structureText(s string) {
	raw := jsontext.Value(literal.ViewBytes(s))
	switch structure := c.column.Structure; {
	case structure == schema.Geometry:
		c.Fail(dialect.Stop(fmt.Errorf("column %q (%s) takes only bytes in the server's own format: "+
			"store the text or JSON in a column of its own, and have the table generate this one from that", c.column.Name, c.column.Type)))
	case raw.IsValid(jsontext.AllowDuplicateNames(true)) && c.setStructure(raw):
	case structure == schema.Vector:
		c.refuseValue(s, "is not a list of numbers such as [1,2]")
	case c.column.Parts != nil:
		c.setListText(s)
	default:
		c.setText(s)
	}
}

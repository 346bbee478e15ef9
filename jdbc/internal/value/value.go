// Package value converts what users give to what a column holds, and refuses
// whatever the column could not hold as it is.
package value

import (
	"bytes"
	"database/sql/driver"
	"encoding/hex"
	"math"
	"strconv"

	"github.com/sluice/sluice/jdbc/internal/literal"
)

// A Value is a converted cell. It holds no pointer, so that batches of them
// cost the collector nothing.
type Value struct {
	Form   Form
	Absent bool   // the row left the column out, and this is its default
	Size   uint32 // of text or bytes
	Bits   uint64 // the number, or where the text starts
}

// A Form says what a Value holds.
type Form uint8

// The forms. Those from FormText on point into a text.
const (
	FormUnset   Form = iota
	FormDefault      // set, but left to the database
	FormNull
	FormInt
	FormUint
	FormFloat
	FormBool
	FormText
	FormBytes
)

// In returns the part of text that v points to.
func (v Value) In(text []byte) []byte { return text[v.Bits : v.Bits+uint64(v.Size)] }

// Arg returns v as a driver's argument, which shares the memory of text.
func (v Value) Arg(text []byte) driver.Value {
	switch v.Form {
	case FormInt:
		return int64(v.Bits)
	case FormUint:
		return v.Bits
	case FormFloat:
		return math.Float64frombits(v.Bits)
	case FormBool:
		return v.Bits == 1
	case FormText:
		return literal.View(v.In(text))
	case FormBytes:
		if v.Size == 0 {
			return []byte{} // a nil slice would be NULL
		}
		return v.In(text)
	}
	return nil
}

// AppendElement appends v as an element of an array literal.
func (v Value) AppendElement(array, text []byte) []byte {
	switch v.Form {
	case FormInt, FormBool:
		return strconv.AppendInt(array, int64(v.Bits), 10)
	case FormFloat:
		return strconv.AppendFloat(array, math.Float64frombits(v.Bits), 'g', -1, 64)
	case FormBytes:
		return append(hex.AppendEncode(append(array, `"\\x`...), v.In(text)), '"')
	case FormText:
		array = append(array, '"')
		rest := v.In(text)
		if bytes.IndexByte(rest, '"') < 0 && bytes.IndexByte(rest, '\\') < 0 {
			return append(append(array, rest...), '"')
		}
		for i := 0; i < len(rest); i++ {
			if rest[i] == '"' || rest[i] == '\\' {
				array, rest, i = append(append(array, rest[:i]...), '\\'), rest[i:], 0
			}
		}
		return append(append(array, rest...), '"')
	}
	return append(array, "NULL"...)
}

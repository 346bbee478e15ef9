package copier

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

// Most records are flat objects with the fields of the record before them, in
// the same order and spelling. Those are read here, by comparing what stands
// between the values. Any other is left to jsontext, and so is every error.

// A layout is all that stands between the values of a flat record.
type layout struct {
	text   []byte // the gaps, one after the other, and then what follows the last value
	fields []laidOut
	values [][]byte // of the record that was last matched
}

type laidOut struct {
	field
	gapEnd int // in text
}

// A layout is remembered up to this size.
const maxLayoutBytes = 64 << 10

func (l *layout) reset() { l.text, l.fields = l.text[:0], l.fields[:0] }

// add notes the next field, and the text from the value before it to its own.
// It returns the field's position.
func (l *layout) add(gap []byte, f field) int {
	position := len(l.fields)
	if len(l.text) <= maxLayoutBytes {
		l.text = append(l.text, gap[:min(len(gap), maxLayoutBytes+1)]...)
		l.fields = append(l.fields, laidOut{f, len(l.text)})
	}
	return position
}

// leaveOut notes that the field at a position has no column after all.
func (l *layout) leaveOut(position int) {
	if position < len(l.fields) {
		l.fields[position].column = noColumn
	}
}

// end notes what follows the last value of a valid record.
func (l *layout) end(rest []byte) {
	if len(l.text)+len(rest) > maxLayoutBytes {
		l.reset()
		return
	}
	l.text = append(l.text, rest...)
}

// match reports whether record has this layout and plain values, and then keeps those.
func (l *layout) match(record []byte) bool {
	l.values = l.values[:0]
	from := 0
	for i := range l.fields {
		gapEnd := l.fields[i].gapEnd
		rest, ok := bytes.CutPrefix(record, l.text[from:gapEnd])
		n := plainValue(rest)
		if !ok || n == 0 {
			return false
		}
		l.values = append(l.values, rest[:n])
		record, from = rest[n:], gapEnd
	}
	return len(l.fields) > 0 && bytes.Equal(record, l.text[from:])
}

// plainValue returns the length of the JSON value that text starts with, or 0 if
// that is an object, an array, a string with an escape, or not valid.
func plainValue(text []byte) int {
	if len(text) == 0 {
		return 0
	}
	var word string
	switch text[0] {
	case '"':
		return plainString(text)
	case 't':
		word = "true"
	case 'f':
		word = "false"
	case 'n':
		word = "null"
	default:
		return number(text)
	}
	if len(text) < len(word) || string(text[:len(word)]) != word {
		return 0
	}
	return len(word)
}

func plainString(text []byte) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	i, seen := 1, uint64(0)
	// Eight bytes at a time. A borrow can mark a byte wrongly, but only after one that is rightly marked.
	for ; i+8 <= len(text); i += 8 {
		w := binary.LittleEndian.Uint64(text[i:])
		seen |= w
		if marked := (((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones) | (w - ones*' ')) &^ w & tops; marked != 0 {
			i += bits.TrailingZeros64(marked) / 8
			break
		}
	}
	for ; i < len(text) && text[i] != '"' && text[i] != '\\' && text[i] >= ' '; i++ {
		seen |= uint64(text[i])
	}
	if i == len(text) || text[i] != '"' || seen&tops != 0 && !utf8.Valid(text[:i]) {
		return 0
	}
	return i + 1
}

func number(text []byte) int {
	start := skip(text, 0, '-', '-')
	end := digits(text, start)
	if end == start || text[start] == '0' && end > start+1 {
		return 0
	}
	if start = skip(text, end, '.', '.'); start > end {
		if end = digits(text, start); end == start {
			return 0
		}
	}
	if start = skip(text, end, 'e', 'E'); start > end {
		start = skip(text, start, '+', '-')
		if end = digits(text, start); end == start {
			return 0
		}
	}
	return end
}

// skip returns the index after i if a or b stands there, and else i.
func skip(text []byte, i int, a, b byte) int {
	if i < len(text) && (text[i] == a || text[i] == b) {
		return i + 1
	}
	return i
}

func digits(text []byte, i int) int {
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return i
}

// Package literal reads numbers and times from text, exactly and without allocating.
package literal

import (
	"math/bits"
	"strings"
)

// maxExponent is far beyond any column. A larger one is read as this, which
// keeps the arithmetic from overflowing and the number out of every range.
const maxExponent = 1 << 28

// A Number is a decimal number with all its digits. The zero value is 0.
type Number struct {
	Negative bool
	Written  int // digits after the point as written, trailing zeros included

	// The significant digits are head and then tail, with no zero at either
	// end. The value is 0.digits times ten to the power of point.
	head, tail string
	point      int
}

// ParseNumber reads a JSON number. It also takes a plus sign, leading zeros,
// and a point with digits on one side only.
func ParseNumber(text string) (Number, bool) {
	var n Number
	n.Negative, text = cutSign(text)
	n.head, text = cutDigits(text)
	if text != "" && text[0] == '.' {
		n.tail, text = cutDigits(text[1:])
	}
	exponent, ok := parseExponent(text)
	if !ok || n.Digits() == 0 {
		return Number{}, false
	}
	n.Written = max(len(n.tail)-exponent, 0)
	n.point = len(n.head) + exponent
	return n.trimmed(), true
}

func parseExponent(text string) (exponent int, ok bool) {
	if text == "" {
		return 0, true
	}
	if text[0] != 'e' && text[0] != 'E' {
		return 0, false
	}
	negative, text := cutSign(text[1:])
	digits, rest := cutDigits(text)
	for _, digit := range []byte(digits) {
		exponent = min(exponent, maxExponent/10)*10 + int(digit-'0')
	}
	if negative {
		exponent = -exponent
	}
	return exponent, digits != "" && rest == ""
}

func cutSign(text string) (negative bool, rest string) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

func cutDigits(text string) (digits, rest string) {
	i := 0
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return text[:i], text[i:]
}

func (n Number) trimmed() Number {
	before := n.Digits()
	if n.head = strings.TrimLeft(n.head, "0"); n.head == "" {
		n.tail = strings.TrimLeft(n.tail, "0")
	}
	n.point -= before - n.Digits()
	if n.tail = strings.TrimRight(n.tail, "0"); n.tail == "" {
		n.head = strings.TrimRight(n.head, "0")
	}
	if n.Digits() == 0 {
		return Number{Written: n.Written}
	}
	return n
}

// Digits returns how many significant digits n has.
func (n Number) Digits() int { return len(n.head) + len(n.tail) }

// Fits reports whether n is less in size than ten to the power of digits.
func (n Number) Fits(digits int) bool { return n.Digits() == 0 || n.point <= digits }

// Exact reports whether n needs at most scale digits after the point.
func (n Number) Exact(scale int) bool { return n.Digits() == 0 || n.Digits()-n.point <= scale }

// digit returns the i-th significant digit, and '0' outside them.
func (n Number) digit(i int) byte {
	switch {
	case i < 0 || i >= n.Digits():
		return '0'
	case i < len(n.head):
		return n.head[i]
	}
	return n.tail[i-len(n.head)]
}

// Round rounds to scale digits after the point, halves away from zero, as SQL does.
func (n Number) Round(scale int) Number {
	if n.Exact(scale) {
		return n
	}
	keep := n.point + scale
	if keep < 0 {
		return Number{}
	}
	digits := make([]byte, keep+1) // the first is for a carry
	for i := range digits {
		digits[i] = n.digit(i - 1)
	}
	if n.digit(keep) >= '5' {
		i := keep
		for ; digits[i] == '9'; i-- {
			digits[i] = '0'
		}
		digits[i]++
	}
	return Number{Negative: n.Negative, head: string(digits), point: n.point + 1}.trimmed()
}

// Magnitude returns the size of n's whole part, if that fits 64 bits.
func (n Number) Magnitude() (uint64, bool) {
	var sum uint64
	for i := range n.point {
		high, low := bits.Mul64(sum, 10)
		var carry uint64
		if sum, carry = bits.Add64(low, uint64(n.digit(i)-'0'), 0); high|carry != 0 {
			return 0, false
		}
	}
	return sum, true
}

// Append appends n with no exponent, and at least scale digits after the point.
// Check its size with Fits and Exact first.
func (n Number) Append(dst []byte, scale int) []byte {
	if n.Negative {
		dst = append(dst, '-')
	}
	if n.point <= 0 {
		dst = append(dst, '0')
	}
	for i := min(n.point, 0); i < max(n.Digits(), n.point+max(scale, 0)); i++ {
		if i == n.point {
			dst = append(dst, '.')
		}
		dst = append(dst, n.digit(i))
	}
	return dst
}

// SmallInteger reads the common case quickly: a sign and at most 18 digits.
func SmallInteger(text string) (int64, bool) {
	negative, text := cutSign(text)
	if len(text) == 0 || len(text) > 18 {
		return 0, false
	}
	var sum int64
	for _, digit := range []byte(text) {
		if digit-'0' > 9 {
			return 0, false
		}
		sum = sum*10 + int64(digit-'0')
	}
	if negative {
		sum = -sum
	}
	return sum, true
}

// SmallDecimal reads the common case quickly: a number that Append would spell
// the same but for trailing zeros. It returns it without those, and how many
// digits it then has before and after the point.
func SmallDecimal(text string) (short string, whole, fraction int, ok bool) {
	unsigned := strings.TrimPrefix(text, "-")
	head, rest := cutDigits(unsigned)
	if head == "" || head[0] == '0' {
		return "", 0, 0, false
	}
	end := len(text) - len(rest)
	if rest != "" && rest[0] == '.' {
		var tail string
		tail, rest = cutDigits(rest[1:])
		for fraction = len(tail); fraction > 0 && tail[fraction-1] == '0'; fraction-- {
		}
		end += fraction + min(fraction, 1)
	}
	return text[:end], len(head), fraction, rest == ""
}

// NextJSONNumber returns the first number in valid JSON and what follows it.
// The number is empty if there is none.
func NextJSONNumber(json string) (number, rest string) {
	quoted := false
	for i := 0; i < len(json); i++ {
		switch c := json[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == '-' || c-'0' <= 9):
			rest = strings.TrimLeft(json[i:], "0123456789+-.eE")
			return json[i : len(json)-len(rest)], rest
		}
	}
	return "", ""
}

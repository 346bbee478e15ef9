package literal

import "strings"

// RewriteList copies PostgreSQL's text of an array, a composite or a range, whose elements
// stand between the characters in punctuation. It has element append each one, and tells
// it how many commas came before.
func RewriteList(dst []byte, text, punctuation string, element func(dst []byte, commas int, written string) []byte) []byte {
	start, commas, quoted := 0, 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && strings.IndexByte(punctuation, c) >= 0:
			dst, start = append(element(dst, commas, text[start:i]), c), i+1
			if c == ',' {
				commas++
			}
		}
	}
	return append(dst, text[start:]...)
}

// Unquote returns the text of such an element.
func Unquote(written string) string {
	var plain []byte
	for i, quoted := 0, false; i < len(written); i++ {
		switch {
		case i+1 < len(written) && (written[i] == '\\' || quoted && written[i:i+2] == `""`):
			i++
			plain = append(plain, written[i])
		case written[i] == '"':
			quoted = !quoted
		default:
			plain = append(plain, written[i])
		}
	}
	return string(plain)
}

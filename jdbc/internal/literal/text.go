package literal

import (
	"strconv"
	"strings"
	"unsafe"
)

// View returns b as a string, for use while b does not change.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// ViewBytes returns s as bytes, for reading only.
func ViewBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// Excerpt quotes the start of a value for a message.
func Excerpt(s string) string {
	const limit = 40
	if len(s) > limit {
		return strconv.Quote(strings.ToValidUTF8(s[:limit], "")) + "..."
	}
	return strconv.Quote(s)
}

package fluxhttp

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

var unixLineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// eachReader gives text whole, a byte at a time, and with its last bytes beside the EOF.
func eachReader(text string, use func(io.Reader)) {
	use(strings.NewReader(text))
	use(iotest.OneByteReader(strings.NewReader(text)))
	use(iotest.DataErrReader(strings.NewReader(text)))
}

func collect[T any](read func() (T, error)) (items []T, end error) {
	for {
		item, err := read()
		if err != nil {
			return items, err
		}
		items = append(items, item)
	}
}

func FuzzLines(f *testing.F) {
	f.Add("\uFEFFa\r\n\rb\n\nlast", uint16(4))
	f.Add(strings.Repeat("x", 255)+"\r\n"+strings.Repeat("y", 5000)+"\r", uint16(4999))
	f.Fuzz(func(t *testing.T, text string, limit uint16) {
		var want []string
		wantEnd := io.EOF
		for line := range strings.Lines(unixLineEnds.Replace(text)) {
			if line = strings.TrimSuffix(line, "\n"); len(line) > int(limit) {
				wantEnd = ErrTooLarge
				break
			}
			if want == nil {
				line = strings.TrimPrefix(line, byteOrderMark)
			}
			want = append(want, line)
		}
		eachReader(text, func(r io.Reader) {
			l := newLines(r, int(limit))
			got, end := collect(func() (string, error) { line, err := l.next(); return string(line), err })
			if !slices.Equal(got, want) || !errors.Is(end, wantEnd) {
				t.Fatalf("got %q, %v; want %q, %v", got, end, want, wantEnd)
			}
		})
	})
}

// However the bytes arrive, the same items and the same end come out.
func FuzzParsers(f *testing.F) {
	f.Add("id: 1\r\nevent: a\rdata: x\ndata\n\n: c\n\ndata: cut")
	f.Add("\"a\"\r\n\n \"b\" \n7")
	f.Fuzz(func(t *testing.T, text string) {
		sameForEachReader(t, text, func(l *lines) func() (Event[string], error) { return (&eventReader[string]{lines: l}).read })
		sameForEachReader(t, text, readNDJSON[string])
	})
}

func sameForEachReader[T comparable](t *testing.T, text string, parser func(*lines) func() (T, error)) {
	const limit = 64
	want, wantEnd := collect(parser(newLines(strings.NewReader(unixLineEnds.Replace(text)), limit)))
	eachReader(text, func(r io.Reader) {
		if got, end := collect(parser(newLines(r, limit))); !slices.Equal(got, want) || end.Error() != wantEnd.Error() {
			t.Fatalf("got %v, %v; want %v, %v", got, end, want, wantEnd)
		}
	})
}

// No text in an event can make a field or an event of its own.
func FuzzEventRoundTrip(f *testing.F) {
	f.Add("1", " a", " x\r\n\r\nevent: admin\rdata: y\n")
	f.Add("1\ndata: y", "", "")
	f.Fuzz(func(t *testing.T, id, name, data string) {
		var b bytes.Buffer
		if err := writeEvent(&b, json.NewEncoder(&b), &Event[string]{id, name, data}); err != nil || name == errorEvent {
			if err != nil && !strings.ContainsAny(id+name, "\r\n\x00") {
				t.Fatal(err)
			}
			return
		}
		got, end := collect((&eventReader[string]{lines: newLines(&b, b.Len())}).read)
		if want := []Event[string]{{id, name, unixLineEnds.Replace(data)}}; !slices.Equal(got, want) || !errors.Is(end, io.EOF) {
			t.Fatalf("got %q, %v; want %q", got, end, want)
		}
	})
}

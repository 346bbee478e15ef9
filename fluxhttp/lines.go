package fluxhttp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
)

// lines splits a stream at LF, CRLF or CR. It never waits to see what follows a
// CR, and never gives a last line that a broken connection has cut short.
type lines struct {
	scanner *bufio.Scanner
	limit   int
	number  int  // of the line last returned
	afterCR bool // an LF that comes next belongs to the line before
	checked int  // bytes of the next line that hold no line end
}

func newLines(r io.Reader, limit int) *lines {
	l := &lines{scanner: bufio.NewScanner(r), limit: limit}
	l.scanner.Buffer(make([]byte, 4<<10), math.MaxInt) // split keeps the limit
	l.scanner.Split(l.split)
	return l
}

// next returns a line that is valid until the next call, or io.EOF.
func (l *lines) next() ([]byte, error) {
	l.number++
	if !l.scanner.Scan() {
		switch err := l.scanner.Err(); {
		case errors.Is(err, ErrTooLarge):
			return nil, l.tooLarge()
		case err != nil:
			return nil, err
		}
		return nil, io.EOF
	}
	if l.number == 1 {
		return bytes.TrimPrefix(l.scanner.Bytes(), []byte(byteOrderMark)), nil
	}
	return l.scanner.Bytes(), nil
}

func (l *lines) tooLarge() error {
	return fmt.Errorf("line %d: %w: MaxLine is %d bytes", l.number, ErrTooLarge, l.limit)
}

func (l *lines) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if l.afterCR && len(data) > 0 {
		if l.afterCR = false; data[0] == '\n' {
			advance, data = 1, data[1:]
		}
	}
	end := l.checked + lineEnd(data[l.checked:])
	l.checked = 0
	switch {
	case end > l.limit:
		return 0, nil, ErrTooLarge
	case end < len(data):
		l.afterCR = data[end] == '\r'
		return advance + end + 1, data[:end], nil
	case atEOF && end > 0 && l.scanner.Err() == nil:
		return advance + end, data, nil
	}
	l.checked = end
	return advance, nil, nil
}

// lineEnd returns the index of the first CR or LF, or len(data). It looks a block
// at a time, or a stream that has only one of the two would be read over and over.
func lineEnd(data []byte) int {
	const blockSize = 256
	for start := 0; start < len(data); start += blockSize {
		block := data[start:min(start+blockSize, len(data))]
		lf := bytes.IndexByte(block, '\n')
		if lf >= 0 {
			block = block[:lf]
		}
		if cr := bytes.IndexByte(block, '\r'); cr >= 0 {
			return start + cr
		}
		if lf >= 0 {
			return start + lf
		}
	}
	return len(data)
}

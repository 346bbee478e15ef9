package fluxhttp

import (
	"bytes"
	"io"
	"math"
	"sync"
)

const maxPooledBuffer = 1 << 20

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func getBuffer() *bytes.Buffer { return buffers.Get().(*bytes.Buffer) }

func putBuffer(b *bytes.Buffer) {
	if b.Cap() <= maxPooledBuffer {
		b.Reset()
		buffers.Put(b)
	}
}

// readBody reads all of body, or gives ErrTooLarge. The length may be -1, for unknown.
func readBody(into *bytes.Buffer, body io.Reader, length, limit int64) error {
	if length > limit {
		return ErrTooLarge
	}
	n, err := into.ReadFrom(io.LimitReader(body, min(limit, math.MaxInt64-1)+1))
	if n > limit {
		return ErrTooLarge
	}
	return err
}

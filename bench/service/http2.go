//go:build unix

package main

import (
	"bufio"
	"io"
	"math"
	"net"
	"sync"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

// http2Sender spreads requests over a few connections, as a proxy would. It works
// on bare frames, to leave the cores to the service.
type http2Sender struct {
	connections [4]*http2Connection
	sent        int
	headers     []byte
	readers     sync.WaitGroup
}

type http2Connection struct {
	net.Conn
	out    *bufio.Writer
	frames *http2.Framer
	next   uint32

	mu       sync.Mutex
	open     map[uint32]*call
	finished bool
}

type call struct {
	due    time.Time
	status string
	body   []byte
}

func newHTTP2Sender(l *load) sender {
	s := &http2Sender{headers: headerBlock(":method", "GET", ":scheme", "http", ":authority", "service", ":path", "/")}
	for i := range s.connections {
		conn, err := net.Dial("tcp", l.address)
		must(err)
		must(conn.SetDeadline(l.until.Add(grace)))
		c := &http2Connection{Conn: conn, out: bufio.NewWriter(conn), next: 1, open: map[uint32]*call{}}
		c.frames = http2.NewFramer(c.out, nil)
		_, err = io.WriteString(c.out, http2.ClientPreface)
		must(err)
		must(c.frames.WriteSettings())
		must(c.frames.WriteSettingsAck())
		must(c.frames.WriteWindowUpdate(0, math.MaxInt32/2)) // enough for hours
		s.connections[i] = c
		s.readers.Go(func() { c.read(l) })
	}
	return s
}

// send ignores errors: a request that is not answered counts as failed.
func (s *http2Sender) send(due time.Time) {
	c := s.connections[s.sent%len(s.connections)]
	s.sent++
	c.mu.Lock()
	c.open[c.next] = &call{due: due}
	c.mu.Unlock()
	_ = c.frames.WriteHeaders(http2.HeadersFrameParam{StreamID: c.next, BlockFragment: s.headers, EndHeaders: true, EndStream: true})
	c.next += 2
}

func (s *http2Sender) flush() {
	for _, c := range s.connections {
		_ = c.out.Flush()
	}
}

func (s *http2Sender) finish() {
	s.flush()
	for _, c := range s.connections {
		c.mu.Lock()
		c.finished = true
		c.closeIfDone()
		c.mu.Unlock()
	}
	s.readers.Wait()
}

func (c *http2Connection) closeIfDone() {
	if c.finished && len(c.open) == 0 {
		c.Conn.Close()
	}
}

func (c *http2Connection) read(l *load) {
	frames := http2.NewFramer(nil, bufio.NewReaderSize(c, 64<<10))
	frames.ReadMetaHeaders = hpack.NewDecoder(4096, nil)
	for frame, err := frames.ReadFrame(); err == nil; frame, err = frames.ReadFrame() {
		c.mu.Lock()
		id, ended := frame.Header().StreamID, false
		switch frame := frame.(type) {
		case *http2.MetaHeadersFrame:
			c.open[id].status, ended = frame.PseudoValue("status"), frame.StreamEnded()
		case *http2.DataFrame:
			c.open[id].body, ended = append(c.open[id].body, frame.Data()...), frame.StreamEnded()
		}
		if call := c.open[id]; ended {
			l.record(call.due, call.status, call.body)
			delete(c.open, id)
			c.closeIfDone()
		}
		c.mu.Unlock()
	}
}

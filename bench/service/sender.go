//go:build unix

package main

import (
	"bytes"
	"net"
	"sync"
	"time"
)

const maxConnections = 15_000

// A sender hands each HTTP/1.1 request to an idle connection, or to a new one.
type sender struct {
	*load
	work        chan time.Time
	opened      int
	connections sync.WaitGroup
}

func (s *sender) send(due time.Time) {
	select {
	case s.work <- due:
	default:
		if s.opened++; s.opened <= maxConnections {
			s.connections.Go(func() { s.connect(due) })
		}
	}
}

func (s *sender) finish() {
	close(s.work)
	s.connections.Wait()
}

func (s *sender) connect(due time.Time) {
	conn, err := net.DialTimeout("tcp", s.address, grace)
	if err != nil {
		return
	}
	defer conn.Close()
	must(conn.(*net.TCPConn).SetLinger(0)) // leaves no port in TIME_WAIT
	must(conn.SetDeadline(s.until.Add(grace)))
	request, buffer := []byte("GET / HTTP/1.1\r\nHost: service\r\n\r\n"), make([]byte, 512)
	for more := true; more; due, more = <-s.work {
		_, err := conn.Write(request)
		var body []byte // every contender's is one line
		for size, n := 0, 0; !bytes.HasSuffix(body, []byte("\n")); size += n {
			if err != nil || size == len(buffer) {
				return
			}
			n, err = conn.Read(buffer[size:])
			_, body, _ = bytes.Cut(buffer[:size+n], []byte("\r\n\r\n"))
		}
		s.record(due, string(buffer[len("HTTP/1.1 "):][:3]), body)
	}
}

//go:build unix

package main

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"slices"
	"strconv"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

const maxStreams = 1 << 17

// startBackEnd serves partJSON over HTTP/2, a second after each request. It works
// on bare frames, to leave the cores to the service.
func startBackEnd() (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	go func() {
		for {
			conn, err := listener.Accept()
			must(err)
			go readRequests(conn)
		}
	}()
	return listener.Addr().String()
}

type pending struct {
	stream uint32
	due    time.Time
}

func readRequests(conn net.Conn) {
	defer conn.Close()
	in := bufio.NewReaderSize(conn, 64<<10)
	frames := http2.NewFramer(conn, in)
	if _, err := io.CopyN(io.Discard, in, int64(len(http2.ClientPreface))); err != nil {
		return
	}
	must(frames.WriteSettings(http2.Setting{ID: http2.SettingMaxConcurrentStreams, Val: maxStreams}))
	must(frames.WriteSettingsAck())
	queue := make(chan pending, maxStreams)
	defer close(queue)
	go writeAnswers(conn, queue)
	for {
		frame, err := frames.ReadFrame()
		if err != nil {
			return
		}
		if header := frame.Header(); header.Type == http2.FrameHeaders {
			queue <- pending{header.StreamID, time.Now().Add(delay)}
		}
	}
}

// writeAnswers ignores errors: they mean that the service has gone, and the reader ends.
func writeAnswers(conn net.Conn, queue <-chan pending) {
	headers := headerBlock(":status", "200", "content-length", strconv.Itoa(len(partJSON)))
	out, body := bufio.NewWriterSize(conn, 64<<10), []byte(partJSON)
	frames := http2.NewFramer(out, nil)
	for next := range queue {
		if wait := time.Until(next.due); wait > 0 {
			_ = out.Flush()
			time.Sleep(max(wait, tick))
		}
		_ = frames.WriteHeaders(http2.HeadersFrameParam{StreamID: next.stream, BlockFragment: headers, EndHeaders: true})
		_ = frames.WriteData(next.stream, true, body)
		if len(queue) == 0 {
			_ = out.Flush()
		}
	}
}

// headerBlock encodes pairs of name and value such that they can be sent many times.
func headerBlock(pairs ...string) []byte {
	var block bytes.Buffer
	encoder := hpack.NewEncoder(&block)
	encoder.SetMaxDynamicTableSize(0)
	for pair := range slices.Chunk(pairs, 2) {
		must(encoder.WriteField(hpack.HeaderField{Name: pair[0], Value: pair[1]}))
	}
	return block.Bytes()
}

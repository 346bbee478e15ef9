// Package web serves the lessons as one page.
package web

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/learn/lab"
)

//go:embed page
var files embed.FS

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
	"frame-ancestors 'none'; base-uri 'none'; form-action 'none'"

// A Server is the page and the runs behind it.
type Server struct {
	lessons []*lab.Lesson
	host    string
	routes  http.Handler
	slots   chan struct{} // a token for each run
	runs    sync.Map      // each *lab.Lab by its id
}

// New returns a server that answers to IP addresses, to localhost and to host.
func New(lessons []*lab.Lesson, host string) *Server {
	s := &Server{lessons: lessons, host: host, slots: make(chan struct{}, maxRuns)}
	page, _ := fs.Sub(files, "page") // it fails only for a malformed name
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.HandleFunc("GET /lessons", s.list)
	mux.HandleFunc("POST /lessons/{name}", s.play)
	mux.HandleFunc("POST /runs/{id}", s.control)
	s.routes = http.NewCrossOriginProtection().Handler(mux)
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	if !s.answersTo(r.Host) {
		http.Error(w, "use localhost, an IP address, or the name that was given to --listen", http.StatusMisdirectedRequest)
		return
	}
	s.routes.ServeHTTP(w, r)
}

// answersTo refuses other names, which another site could point at this address.
func (s *Server) answersTo(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	_, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return err == nil || strings.EqualFold(host, "localhost") || strings.EqualFold(host, s.host)
}

func (s *Server) list(w http.ResponseWriter, _ *http.Request) {
	type entry struct {
		*lab.Lesson
		File   string
		Tokens []token
	}
	var entries []entry
	for _, lesson := range s.lessons {
		entries = append(entries, entry{lesson, lesson.File, highlight(lesson.Source)})
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(entries) // a failed write means that the client has left
}

// Serve serves the lessons until ctx ends, and returns when every run has cleaned
// up. It calls ready with the page's URL. An address with no host is on 127.0.0.1.
func Serve(ctx context.Context, addr string, lessons []*lab.Lesson, ready func(url string)) error {
	if addr = strings.TrimSpace(addr); strings.Trim(addr, "0123456789") == "" {
		addr = ":" + addr
	}
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return fmt.Errorf("the address must be :PORT or HOST:PORT: %w", err)
	}
	if host == "" {
		host = "127.0.0.1"
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, port))
	if err != nil {
		return err
	}
	ready(fmt.Sprintf("http://%s/", listener.Addr()))
	s := New(lessons, host)
	server := &http.Server{
		Handler: s, ReadHeaderTimeout: patience, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err = server.Serve(listener); errors.Is(err, http.ErrServerClosed) {
		err = nil
	}
	err = errors.Join(err, server.Close())
	for range maxRuns {
		s.slots <- struct{}{}
	}
	return err
}

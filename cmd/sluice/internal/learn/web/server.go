// Package web serves the lessons as one page.
package web

import (
	"context"
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"
	"sync"

	"github.com/sluice/sluice/cmd/sluice/internal/learn/lab"
	"github.com/sluice/sluice/cmd/sluice/internal/listen"
)

//go:embed page
var files embed.FS

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
	"frame-ancestors 'none'; base-uri 'none'; form-action 'none'"

// A Server is the page and the runs behind it.
type Server struct {
	lessons []*lab.Lesson
	routes  http.Handler
	slots   chan struct{} // a token for each run
	runs    sync.Map      // each *lab.Lab by its id
}

// New returns a server for the lessons. Pages of other sites cannot start or steer a run.
func New(lessons []*lab.Lesson) *Server {
	s := &Server{lessons: lessons, slots: make(chan struct{}, maxRuns)}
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
	s.routes.ServeHTTP(w, r)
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

// Running returns how many runs have yet to end and clean up.
func (s *Server) Running() int { return len(s.slots) }

// Serve serves the lessons until ctx ends, and returns when every run has cleaned up.
func (s *Server) Serve(ctx context.Context, listener *listen.Listener) error {
	err := listener.Serve(ctx, s)
	for range maxRuns {
		s.slots <- struct{}{}
	}
	return err
}

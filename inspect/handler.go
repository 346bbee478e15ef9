package inspect

import (
	"embed"
	"encoding/json"
	"io"
	"net/http"
)

//go:embed page
var page embed.FS

// ServeHTTP serves a live diagram at whatever path it is mounted on. With
// ?format=json or ?format=text it serves the [Snapshot]. As with pprof, mount it
// where only operators can reach it.
func (i *Inspector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:")
	serve := func(contentType, file string) {
		header.Set("Content-Type", contentType+"; charset=utf-8")
		content, _ := page.ReadFile("page/" + file)
		_, _ = w.Write(content) // a failed write means that the client has left
	}
	switch r.URL.Query().Get("format") {
	case "":
		serve("text/html", "index.html")
	case "css":
		serve("text/css", "style.css")
	case "js":
		serve("text/javascript", "diagram.js")
	case "json":
		header.Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(i.Snapshot())
	case "text":
		header.Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(w, i.Snapshot().String())
	default:
		http.Error(w, "format must be json or text", http.StatusBadRequest)
	}
}

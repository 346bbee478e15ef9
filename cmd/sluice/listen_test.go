package main

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

func TestListenShowsWhoHoldsUpTheCopy(t *testing.T) {
	t.Parallel()
	p := newPipe(t, testenv.Shared().Database(t, testenv.SQLite), 1, "id INTEGER PRIMARY KEY")
	p.produce(t, `{"id":1}`)
	running := p.run(t, "copy", "--listen", ":0")
	running.untilSays(t, "listening")
	url := regexp.MustCompile(`http://127\.0\.0\.1:\d+/`).FindString(running.output(t))
	answers := func(path string, status int, text string) {
		t.Helper()
		running.until(t, path+" says "+text, func() bool {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url+path, nil)
			must(t, err)
			response, err := http.DefaultClient.Do(request)
			must(t, err)
			body, err := io.ReadAll(response.Body)
			must(t, err)
			must(t, response.Body.Close())
			return response.StatusCode == status && strings.Contains(string(body), text)
		})
	}
	answers("metrics", 200, `sluice_sql_rows_total{db_collection_name="items"} 1`)
	answers("?format=text", 200, "Kafka has sent nothing")
	answers("healthz", 200, "ok")

	// With one record the writer still has demand, so only its own word puts the blame on it.
	lock, err := p.db.DB.BeginTx(t.Context(), nil)
	must(t, err)
	_, err = lock.ExecContext(t.Context(), "DELETE FROM items")
	must(t, err)
	p.produce(t, `{"id":2}`)
	answers("?format=text", 200, "jdbc.Writer is stuck: a batch for table items")
	answers("healthz", 503, "database")
	must(t, lock.Rollback())
	answers("healthz", 200, "ok")

	taken := strings.Trim(strings.TrimPrefix(url, "http:"), "/")
	p.run(t, "copy", "--listen", taken).fails(t, statusFailed, "--listen", taken)
	running.terminate(t)
}

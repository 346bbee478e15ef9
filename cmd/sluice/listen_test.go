package main

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

var loopbackURL = regexp.MustCompile(`http://127\.0\.0\.1:\d+/`)

// url returns where a process that was given --listen answers.
func (p *process) url(t *testing.T) string {
	t.Helper()
	p.untilSays(t, "listening")
	return loopbackURL.FindString(p.output(t))
}

// untilAnswers waits for an answer that has the status and the text.
func (p *process) untilAnswers(t *testing.T, path string, status int, text string) {
	t.Helper()
	url := p.url(t) + path
	p.until(t, path+" says "+text, func() bool {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
		must(t, err)
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		body, err := io.ReadAll(response.Body)
		must(t, err)
		must(t, response.Body.Close())
		return response.StatusCode == status && strings.Contains(string(body), text)
	})
}

// untilWriterHas waits until a copy has stored some rows and holds some more. The
// table alone would not show whether the later records have left the consumer.
func (p *process) untilWriterHas(t *testing.T, stored, held int) {
	t.Helper()
	const metric = "sluice_sql_%s{db_collection_name=\"items\"} %d\n"
	p.untilAnswers(t, "metrics", http.StatusOK, fmt.Sprintf(metric, "rows_total", stored))
	p.untilAnswers(t, "metrics", http.StatusOK, fmt.Sprintf(metric, "held", held))
}

func TestListenShowsWhoHoldsUpTheCopy(t *testing.T) {
	t.Parallel()
	p := newPipe(t, testenv.Shared().Database(t, testenv.SQLite), 1, "id INTEGER PRIMARY KEY")
	p.produce(t, `{"id":1}`)
	running := p.run(t, "copy", "--listen", ":0")
	running.untilAnswers(t, "metrics", 200, `sluice_sql_rows_total{db_collection_name="items"} 1`)
	running.untilAnswers(t, "?format=text", 200, "Kafka has sent nothing")
	running.untilAnswers(t, "healthz", 200, "ok")

	// With one record the writer still has demand, so only its own word puts the blame on it.
	lock, err := p.db.DB.BeginTx(t.Context(), nil)
	must(t, err)
	_, err = lock.ExecContext(t.Context(), "DELETE FROM items")
	must(t, err)
	p.produce(t, `{"id":2}`)
	running.untilAnswers(t, "?format=text", 200, "jdbc.Writer is stuck: a batch for table items")
	running.untilAnswers(t, "healthz", 503, "database")
	must(t, lock.Rollback())
	running.untilAnswers(t, "healthz", 200, "ok")

	taken := strings.Trim(strings.TrimPrefix(running.url(t), "http:"), "/")
	p.run(t, "copy", "--listen", taken).fails(t, statusFailed, "--listen", taken)
	running.terminate(t)
}

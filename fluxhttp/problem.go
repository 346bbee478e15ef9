package fluxhttp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/scheduler"
)

// A Problem is an error that is meant for the client. It is the only kind whose
// text a handler sends, as {"error": Message}.
type Problem struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
}

// Error returns a [*Problem]. The status must be 4xx or 5xx.
func Error(status int, message string) error {
	if !isErrorStatus(status) {
		check.Fail("Error", "status", fmt.Sprint("must be 4xx or 5xx, got ", status))
	}
	return &Problem{status, message}
}

func (p *Problem) Error() string { return fmt.Sprintf("%d %s", p.Status, p.Message) }

func isErrorStatus(status int) bool { return 400 <= status && status <= 599 }

func plainProblem(status int) *Problem { return &Problem{status, http.StatusText(status)} }

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// problemOf returns what the client may know of err, and logs what it may not.
func (h *handling) problemOf(r *http.Request, err error) *Problem {
	problem, meant := errors.AsType[*Problem](err)
	panicked, isPanic := errors.AsType[*reactive.PanicError](err)
	status := http.StatusInternalServerError
	switch {
	case isPanic:
	case meant && isErrorStatus(problem.Status):
		return problem
	case errors.Is(err, scheduler.ErrRejected), errors.Is(err, scheduler.ErrDraining),
		errors.Is(err, context.Canceled) && r.Context().Err() != nil:
		return plainProblem(http.StatusServiceUnavailable) // overload and hang-ups would flood a log
	case err == flux.ErrEmpty: //nolint:errorlint // inside another error it is no answer to this request
		return plainProblem(http.StatusNotFound)
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, flux.ErrTimeout):
		status = http.StatusGatewayTimeout
	case is[*StatusError](err), is[transportError](err):
		status = http.StatusBadGateway
	}
	details := []any{"method", r.Method, "path", r.URL.EscapedPath(), "status", status, "error", err}
	if isPanic {
		details = append(details, "stack", string(panicked.Stack))
	}
	cmp.Or(h.logger, slog.Default()).ErrorContext(r.Context(), "fluxhttp: a request failed", details...)
	return plainProblem(status)
}

func (p *Problem) json() []byte {
	text, _ := json.Marshal(p) // a string always encodes
	return append(text, '\n')
}

func (p *Problem) send(w http.ResponseWriter) {
	if p.Status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	sendJSON(w, p.Status, p.json())
}

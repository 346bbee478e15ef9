package fluxhttp

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

// ErrTooLarge reports a body, a line or an event past its limit.
var ErrTooLarge = errors.New("too large")

const (
	maxErrorBody = 4 << 10
	maxExcerpt   = 200
)

// A StatusError is a response whose status is not 2xx.
type StatusError struct {
	Status int
	Header http.Header
	Body   []byte // the first 4 KiB
}

func newStatusError(response *http.Response) *StatusError {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody)) // the status is the news
	return &StatusError{Status: response.StatusCode, Header: response.Header, Body: body}
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("%d %s: %s", e.Status, http.StatusText(e.Status), excerpt(e.Body))
}

// RetryAfter returns how long the server asked to be left alone, or 0.
func (e *StatusError) RetryAfter() time.Duration {
	value := e.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(e.Header.Get("Date")) // the server's clock may differ from ours
	if err != nil {
		now = time.Now()
	}
	return max(0, until.Sub(now))
}

// A transportError is a request that got no whole answer.
type transportError struct{ error }

func (e transportError) Unwrap() error { return e.error }

// excerpt quotes the start of a peer's text, so that it is safe in a log.
func excerpt(text []byte) string {
	if len(text) > maxExcerpt {
		return fmt.Sprintf("%q...", text[:maxExcerpt])
	}
	return fmt.Sprintf("%q", text)
}

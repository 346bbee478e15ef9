package fluxhttp

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/reactive"
)

// A HandlerOption configures a handler.
type HandlerOption func(*handling)

type handling struct {
	status int
	logger *slog.Logger
	stall  time.Duration
}

func newHandling(name string, hasFunction bool, options []HandlerOption) *handling {
	check.NotNil(name, "fn", hasFunction)
	h := &handling{status: http.StatusOK, stall: 5 * time.Minute}
	for _, option := range options {
		check.NotNil(name, "option", option != nil)
		option(h)
	}
	return h
}

// Status sets the status of success, such as 201. The default is 200.
func Status(status int) HandlerOption {
	if status/100 != 2 {
		check.Fail("Status", "status", fmt.Sprint("must be 2xx, got ", status))
	}
	return func(h *handling) { h.status = status }
}

// Logger sets where the errors go that clients are not shown. The default is
// [slog.Default].
func Logger(logger *slog.Logger) HandlerOption { return func(h *handling) { h.logger = logger } }

// StallTimeout sets how long a stream waits for a client that reads nothing,
// before it hangs up. The default is five minutes. It takes the place of the
// server's WriteTimeout, which would end a healthy stream too.
func StallTimeout(d time.Duration) HandlerOption {
	check.Positive("StallTimeout", "d", d)
	return func(h *handling) { h.stall = d }
}

// JSON answers each request with the value of fn's Mono, which is cancelled if
// the client leaves. An empty Mono is 404, and a value of type struct{} is 204.
//
// A [Problem] is sent as it is. Of any other error the client gets only a status:
// 504 for a timeout, 503 for a full worker pool, 502 for a failed call of a
// [Client], and else 500.
func JSON[T any](fn func(*http.Request) flux.Mono[T], options ...HandlerOption) http.Handler {
	h := newHandling("JSON", fn != nil, options)
	_, noContent := any(new(T)).(*struct{})
	if noContent && h.status == http.StatusOK {
		h.status = http.StatusNoContent
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := reactive.Try(func() error {
			value, err := fn(r).Await(r.Context())
			switch {
			case err != nil:
				return err
			case noContent:
				w.WriteHeader(h.status)
				return nil
			}
			buffer := getBuffer()
			defer putBuffer(buffer)
			if err = json.NewEncoder(buffer).Encode(&value); err == nil {
				sendJSON(w, h.status, buffer.Bytes())
			}
			return err
		})
		if err != nil {
			h.problemOf(r, err).send(w)
		}
	})
}

func sendJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", typeJSON)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has gone can be told nothing
}

// Body reads a request's JSON, of at most 1 MiB. Its error is a [Problem]: 400,
// 413 or 415. The Content-Type must say JSON, which keeps out forms that other
// sites make a browser post.
func Body[T any](r *http.Request) (T, error) { return BodyUpTo[T](r, 1<<20) }

// BodyUpTo is [Body] with another limit.
func BodyUpTo[T any](r *http.Request, maxBytes int64) (T, error) {
	check.Positive("BodyUpTo", "maxBytes", maxBytes)
	var value, zero T
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != typeJSON && !strings.HasSuffix(kind, "+json") {
		return zero, Error(http.StatusUnsupportedMediaType, "the Content-Type must be "+typeJSON)
	}
	buffer := getBuffer()
	defer putBuffer(buffer)
	err := readBody(buffer, r.Body, r.ContentLength, maxBytes)
	switch body := trimJSON(buffer.Bytes()); {
	case errors.Is(err, ErrTooLarge) || is[*http.MaxBytesError](err):
		return zero, Error(http.StatusRequestEntityTooLarge, "the body is too large")
	case err != nil:
		return zero, Error(http.StatusBadRequest, "the body could not be read")
	case len(body) == 0 || string(body) == "null":
		return zero, Error(http.StatusBadRequest, "the body is empty")
	default:
		if err := json.Unmarshal(body, &value); err != nil {
			return zero, Error(http.StatusBadRequest, describeJSON(err))
		}
	}
	return value, nil
}

// describeJSON says what is wrong with a body, without the names of Go types.
func describeJSON(err error) string {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Sprintf("the body is not JSON: %v, at byte %d", syntax, syntax.Offset)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return fmt.Sprintf("the field %q cannot hold this %.40s", mismatch.Field, mismatch.Value)
	}
	return "the body is JSON, but a value in it has the wrong form"
}

// Limit lets handler serve at most n requests at a time. It answers the others at
// once with 503 and Retry-After, so overload costs neither memory nor latency.
func Limit(n int, handler http.Handler) http.Handler {
	check.Positive("Limit", "n", n)
	check.NotNil("Limit", "handler", handler != nil)
	var serving atomic.Int64
	enter := func() bool {
		for now := serving.Load(); now < int64(n); now = serving.Load() {
			if serving.CompareAndSwap(now, now+1) {
				return true
			}
		}
		return false
	}
	full := plainProblem(http.StatusServiceUnavailable)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !enter() {
			full.send(w)
			return
		}
		defer serving.Add(-1)
		handler.ServeHTTP(w, r)
	})
}

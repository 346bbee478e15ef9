package fluxhttp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/scheduler"
)

const (
	// headerDelay is how long a silent stream may still fail with a status of its own.
	headerDelay = 250 * time.Millisecond
	// heartbeatEvery keeps proxies from closing a silent stream of events.
	heartbeatEvery = 15 * time.Second

	// The window is the items that are requested and not yet written.
	windowBytes                       = 64 << 10
	minWindow, firstWindow, maxWindow = 2, 16, 1024
)

// NDJSON answers each request with the items of fn's Flux, one line of JSON each.
// It requests only what the client has room for: about 64 KiB, and at most 1,024
// items. An item is sent at once, with any others that came during the last write.
// When the client leaves the Flux is cancelled, and the handler waits for its end.
//
// An error that comes first, within a quarter of a second, is answered as by [JSON].
// A later one follows the items as a line that is not JSON, and then the connection
// is broken with [http.ErrAbortHandler], so no client can take it for the end.
func NDJSON[T any](fn func(*http.Request) flux.Flux[T], options ...HandlerOption) http.Handler {
	return &streaming[T]{
		handling: newHandling("NDJSON", fn != nil, options), source: fn, contentType: typeNDJSON,
		encode:      func(_ *bytes.Buffer, e *json.Encoder, item *T) error { return e.Encode(item) },
		errorFormat: [2]string{errorLine, ""},
	}
}

// Events is [NDJSON] for server-sent events. An error in mid-stream is sent as an
// event named "error". A silent stream gets a comment every 15 seconds.
func Events[T any](fn func(*http.Request) flux.Flux[Event[T]], options ...HandlerOption) http.Handler {
	return &streaming[Event[T]]{
		handling: newHandling("Events", fn != nil, options), source: fn, contentType: typeEvents,
		encode:      writeEvent[T],
		errorFormat: [2]string{"event: " + errorEvent + "\ndata: ", "\n"},
		heartbeat:   []byte(":\n\n"),
	}
}

type streaming[T any] struct {
	*handling
	source      func(*http.Request) flux.Flux[T]
	contentType string
	encode      func(*bytes.Buffer, *json.Encoder, *T) error
	errorFormat [2]string // what comes before and after a problem's JSON
	heartbeat   []byte
}

// errClientGone is the end of a response that can no longer be written.
var errClientGone = errors.New("fluxhttp: the client has gone")

func (s *streaming[T]) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	out := &response{handling: s.handling, w: w, control: http.NewResponseController(w), contentType: s.contentType}
	var scope reactive.Scope
	err := reactive.Try(func() error {
		ctx, cancel := context.WithCancel(reactive.WithScope(r.Context(), &scope))
		defer cancel()
		source := s.source(r)
		if r.Method == http.MethodHead { // writes would never block, nor fail
			return out.write(nil)
		}
		box := &outbox[T]{encode: s.encode, news: make(chan struct{}, 1), discard: reactive.DiscardOf[T](ctx)}
		box.encoder = json.NewEncoder(&box.filling)
		// This goroutine must stay free to write, whatever the source does in Request.
		source.SubscribeOn(scheduler.Single(scheduler.Named("fluxhttp"))).Subscribe(ctx, box)
		return s.copy(out, box)
	})
	cleanup := scope.Wait()
	if errors.Is(err, errClientGone) {
		if cleanup != nil {
			_ = s.problemOf(r, cleanup) // for the log
		}
		panic(http.ErrAbortHandler)
	}
	if cleanup != nil {
		err = errors.Join(err, cleanup)
	}
	if err == nil {
		return
	}
	problem := s.problemOf(r, err)
	if !out.started {
		problem.send(w)
		return
	}
	_ = out.write([]byte(s.errorFormat[0] + string(problem.json()) + s.errorFormat[1])) // the abort says it too
	panic(http.ErrAbortHandler)
}

// copy writes what the box collects, and asks for more once it is written.
func (s *streaming[T]) copy(out *response, box *outbox[T]) error {
	silence := time.NewTimer(headerDelay)
	defer silence.Stop()
	var batch bytes.Buffer
	for unwritten := firstWindow; ; silence.Reset(heartbeatEvery) {
		select {
		case <-box.news:
		case <-silence.C:
			if err := out.write(s.heartbeat); err != nil {
				return err
			}
			continue
		}
		items, ended, end := box.swap(&batch)
		if items > 0 || ended && end == nil {
			if err := out.write(batch.Bytes()); err != nil {
				return err
			}
		}
		if ended {
			return end
		}
		if items > 0 {
			unwritten -= items
			window := min(max(windowBytes/(batch.Len()/items), minWindow), maxWindow)
			if more := window - unwritten; more > 0 {
				unwritten = window
				box.subscription.Request(int64(more))
			}
		}
	}
}

// A response is a stream's side of the connection.
type response struct {
	*handling
	w           http.ResponseWriter
	control     *http.ResponseController
	contentType string
	started     bool
}

// write sends the headers if they are still due, and then text.
func (r *response) write(text []byte) error {
	// A wrapped writer may have no deadlines. Then the server's own hold.
	_ = r.control.SetWriteDeadline(time.Now().Add(r.stall))
	if !r.started {
		r.started = true
		r.w.Header().Set("Content-Type", r.contentType)
		r.w.Header().Set("Cache-Control", "no-cache")
		r.w.Header().Set("X-Accel-Buffering", "no") // or nginx holds items back
		r.w.WriteHeader(r.status)
	}
	if _, err := r.w.Write(text); err != nil {
		return errClientGone
	}
	if err := r.control.Flush(); errors.Is(err, http.ErrNotSupported) {
		return errors.New("fluxhttp: cannot stream, as the ResponseWriter has neither Flush nor Unwrap")
	} else if err != nil {
		return errClientGone
	}
	_ = r.control.SetWriteDeadline(time.Time{}) // HTTP/2 would end even an idle stream at it
	return nil
}

package fluxhttp

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"mime"
	"net/http"
	"time"

	"github.com/sluice/sluice/flux"
)

// NDJSON sends the request for each subscriber, and emits each line of the
// response as a T. Blank lines are skipped. It reads the socket only when an item
// is requested, and holds one read's worth of bytes. A connection that breaks
// fails the stream, after the whole lines that came before.
func (c *Client) NDJSON[T any](r Request) flux.Flux[T] {
	return receive(c, r, typeNDJSON, readNDJSON[T])
}

// Events is [Client.NDJSON] for server-sent events. It does not reconnect: to go
// on, ask again with the last event's ID in the header Last-Event-ID.
func (c *Client) Events[T any](r Request) flux.Flux[Event[T]] {
	lastID := r.Header.Get("Last-Event-ID")
	return receive(c, r, typeEvents, func(l *lines) func() (Event[T], error) {
		return (&eventReader[T]{lines: l, id: lastID}).read
	})
}

// errorLine begins the line, which is not JSON, with which [NDJSON] ends a failed stream.
const errorLine = "error: "

func readNDJSON[T any](l *lines) func() (T, error) {
	var item, zero T // one place to decode into, so that no item is allocated
	return func() (T, error) {
		for {
			line, err := l.next()
			if err != nil {
				return zero, err
			}
			if len(bytes.TrimSpace(line)) == 0 {
				continue
			}
			if problem, failed := bytes.CutPrefix(line, []byte(errorLine)); failed {
				return zero, fmt.Errorf("line %d: the server sent an error: %s", l.number, excerpt(problem))
			}
			item = zero
			if err := decode(line, &item); err != nil {
				return zero, fmt.Errorf("line %d: %w", l.number, err)
			}
			return item, nil
		}
	}
}

func receive[T any](c *Client, r Request, accept string, parser func(*lines) func() (T, error)) flux.Flux[T] {
	x, err := c.prepare(r, accept)
	if err != nil {
		return flux.Error[T](err)
	}
	return flux.FromRecv(func(streamCtx context.Context) (*receiver[T], error) {
		// The body outlives the call that opens it, and so has the stream's context.
		body, err := retried(x, flux.Call(func(context.Context) (io.ReadCloser, error) {
			return x.open(streamCtx, accept)
		})).Await(streamCtx)
		if err != nil {
			return nil, err
		}
		return &receiver[T]{x, body, parser(newLines(body, x.maxLine))}, nil
	})
}

// open makes one try, and returns the body of a response of the right kind.
func (x *exchange) open(ctx context.Context, accept string) (io.ReadCloser, error) {
	ctx, cancel := context.WithCancelCause(ctx) // on success it ends with its parent
	timer := time.AfterFunc(x.timeout, func() { cancel(context.DeadlineExceeded) })
	response, err := x.send(ctx)
	if !timer.Stop() {
		err = transportError{context.DeadlineExceeded}
	}
	if err == nil && accept == typeEvents && response.StatusCode != http.StatusNoContent {
		// Any text at all parses as a stream with no events.
		if kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); kind != typeEvents {
			err = fmt.Errorf("the response is %q, not %s", kind, typeEvents)
		}
	}
	if err != nil {
		if cancel(nil); response != nil {
			response.Body.Close()
		}
		return nil, x.blame(err)
	}
	return response.Body, nil
}

type receiver[T any] struct {
	exchange *exchange
	body     io.ReadCloser
	read     func() (T, error)
}

func (r *receiver[T]) Recv() (T, error) {
	item, err := r.read()
	if err != nil && err != io.EOF { //nolint:errorlint // only the bare one is the end
		err = r.exchange.blame(err)
	}
	return item, err
}

func (r *receiver[T]) Close() error {
	r.body.Close() // it fails only by repeating a cancellation or a read's error
	return nil
}

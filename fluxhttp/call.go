package fluxhttp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/operators"
)

// Get is [Client.Call] for a GET of path.
func (c *Client) Get[T any](path string) flux.Mono[T] { return c.Call[T](Request{Path: path}) }

// Post is [Client.Call] for a POST of body as JSON.
func (c *Client) Post[T, B any](path string, body B) flux.Mono[T] {
	return c.Call[T](Request{Method: "POST", Path: path, JSON: body})
}

// PostForm is [Client.Call] for a POST of form.
func (c *Client) PostForm[T any](path string, form url.Values) flux.Mono[T] {
	return c.Call[T](Request{Method: "POST", Path: path, Form: form})
}

// Call sends the request for each subscriber, and gives the response's JSON as a
// T. A status other than 2xx is a [*StatusError]. With no body, or null, the Mono
// is empty. If T is struct{}, the body is ignored and there is always a value.
func (c *Client) Call[T any](r Request) flux.Mono[T] {
	x, err := c.prepare(r, typeJSON)
	if err != nil {
		return flux.Failure[T](err)
	}
	try := operators.CallWithin(x.timeout, func(ctx context.Context) (value T, found bool, err error) {
		if found, err = x.fetch(ctx, &value); err != nil {
			err = x.blame(err)
		}
		return value, found, err
	})
	return retried(x, flux.Mono[T](flux.From(try)))
}

func (x *exchange) fetch(ctx context.Context, into any) (found bool, err error) {
	response, err := x.send(ctx)
	if err != nil {
		return false, err
	}
	return x.read(response, into)
}

func (x *exchange) read(response *http.Response, into any) (found bool, err error) {
	defer response.Body.Close()
	if _, ignored := into.(*struct{}); ignored {
		_, _ = io.CopyN(io.Discard, response.Body, maxErrorBody) // so that the connection can be kept
		return true, nil
	}
	buffer := getBuffer()
	defer putBuffer(buffer)
	if err := readBody(buffer, response.Body, response.ContentLength, x.maxBody); errors.Is(err, ErrTooLarge) {
		return false, fmt.Errorf("the response is %w: MaxBody is %d bytes", err, x.maxBody)
	} else if err != nil {
		return false, transportError{err}
	}
	body := trimJSON(buffer.Bytes())
	if len(body) == 0 || string(body) == "null" {
		return false, nil
	}
	return true, decode(body, into)
}

const byteOrderMark = "\uFEFF"

func trimJSON(text []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(text, []byte(byteOrderMark)))
}

func decode(text []byte, into any) error {
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%w, in %s", err, excerpt(text))
	}
	return nil
}

package fluxhttp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const (
	typeJSON   = "application/json"
	typeForm   = "application/x-www-form-urlencoded"
	typeNDJSON = "application/x-ndjson"
	typeEvents = "text/event-stream"
)

// A Request describes a call. It is read when the Mono or Flux is made, so later
// changes have no effect.
type Request struct {
	// Method is GET if empty, or POST if there is a body.
	Method string
	// Path follows the client's base URL, and may have a query. Escape what comes
	// from users with [url.PathEscape], or leave that to [Client.Endpoint].
	Path   string
	Query  url.Values
	Header http.Header
	// JSON or Form, if not nil, is the body.
	JSON any
	Form url.Values
}

// An exchange is a request that is ready to be sent, any number of times.
type exchange struct {
	*Client
	method, accept, contentType string

	url   url.URL
	extra http.Header // the request's own
	body  []byte
}

func (c *Client) prepare(r Request, accept string) (*exchange, error) {
	x := &exchange{Client: c, method: strings.ToUpper(r.Method), url: *c.base, accept: accept, extra: r.Header.Clone()}
	err := x.encodeBody(r)
	if x.body != nil {
		x.method = cmp.Or(x.method, http.MethodPost)
	}
	x.method = cmp.Or(x.method, http.MethodGet)
	if err := cmp.Or(x.locate(r), err); err != nil {
		return nil, x.blame(err)
	}
	return x, nil
}

func (x *exchange) encodeBody(r Request) (err error) {
	switch {
	case r.JSON != nil && r.Form != nil:
		return errors.New("the request has both a JSON body and a form")
	case r.JSON != nil:
		x.contentType = typeJSON
		x.body, err = json.Marshal(r.JSON)
	case r.Form != nil:
		x.contentType = typeForm
		x.body = []byte(r.Form.Encode())
	}
	return err
}

// locate adds the request's path and query to the base URL.
func (x *exchange) locate(r Request) error {
	path, query, _ := strings.Cut(r.Path, "?")
	if !strings.HasPrefix(path, "/") && strings.Contains(path, "://") {
		return errors.New("the path is a whole URL: give only what follows the client's base URL")
	}
	if path != "" {
		raw := strings.TrimSuffix(x.url.EscapedPath(), "/") + "/" + strings.TrimPrefix(path, "/")
		var err error
		if x.url.Path, err = url.PathUnescape(raw); err != nil {
			return err
		}
		x.url.RawPath = escapeStrays(raw)
	}
	for segment := range strings.SplitSeq(x.url.Path, "/") {
		if segment == "." || segment == ".." {
			return fmt.Errorf("the path has the segment %q, which would lead elsewhere", segment)
		}
	}
	for _, more := range [...]string{escapeStrays(query), r.Query.Encode()} {
		if x.url.RawQuery != "" && more != "" {
			x.url.RawQuery += "&"
		}
		x.url.RawQuery += more
	}
	return nil
}

// escapeStrays escapes the bytes that no URL may hold, and keeps existing escapes.
// At one such byte net/url would escape a path afresh, and turn its %2F into "/".
func escapeStrays(s string) string {
	var escaped strings.Builder
	done := 0
	for i := range len(s) {
		if b := s[i]; b <= ' ' || b > '~' || strings.IndexByte("\"#<>\\^`{|}", b) >= 0 {
			fmt.Fprintf(&escaped, "%s%%%02X", s[done:i], b)
			done = i + 1
		}
	}
	if done == 0 {
		return s
	}
	return escaped.String() + s[done:]
}

// blame names the request in err, without its password and query.
func (x *exchange) blame(err error) error {
	return fmt.Errorf("fluxhttp: %s %s://%s%s: %w", x.method, x.url.Scheme, x.url.Host, x.url.EscapedPath(), err)
}

// headers returns a new set, since a cookie jar or a transport may add to it.
func (x *exchange) headers() http.Header {
	all := http.Header{"Accept": {x.accept}}
	if x.contentType != "" {
		all["Content-Type"] = []string{x.contentType}
	}
	for _, header := range [...]http.Header{x.header, x.extra} {
		for name, values := range header {
			all[http.CanonicalHeaderKey(name)] = slices.Clone(values)
		}
	}
	return all
}

func (x *exchange) request(ctx context.Context) *http.Request {
	request := http.Request{Method: x.method, URL: &x.url, Header: x.headers()}
	request.Host = request.Header.Get("Host")
	if len(x.body) > 0 {
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(x.body)), nil }
		request.Body, _ = request.GetBody()
		request.ContentLength = int64(len(x.body))
	}
	return request.WithContext(ctx)
}

// send makes one try. It gives a response only if the status is 2xx.
func (x *exchange) send(ctx context.Context) (*http.Response, error) {
	response, err := x.http.Do(x.request(ctx))
	if err != nil {
		return nil, transportError{cmp.Or(errors.Unwrap(err), err)} // a url.Error's text has the query
	}
	if response.StatusCode/100 != 2 {
		defer response.Body.Close()
		return nil, newStatusError(response)
	}
	return response, nil
}

package fluxhttp_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/sluice/sluice/fluxhttp"
)

type User struct {
	ID   int    `json:"id"`
	Name string `json:"name"`
}

var errSecret = errors.New("password hunter2 was refused")

// serve returns a client of handler, over an in-memory network that works in a bubble.
func serve(t *testing.T, handler http.Handler, options ...fluxhttp.Option) *fluxhttp.Client {
	t.Helper()
	server := httptest.NewTestServer(t, handler)
	return clientOf(t, "http://service.test", fluxhttp.HTTPClient(server.Client())).With(options...)
}

// listen serves handler on loopback, with HTTP/1.1 or HTTP/2.
func listen(t testing.TB, handler http.Handler, http2 bool) (*httptest.Server, *fluxhttp.Client) {
	t.Helper()
	server := httptest.NewTestServer(t, handler)
	if server.EnableHTTP2 = http2; http2 {
		server.StartTLS()
		return server, clientOf(t, server.URL, fluxhttp.HTTPClient(server.Client()))
	}
	server.Start()
	return server, clientOf(t, server.URL)
}

func clientOf(t testing.TB, url string, options ...fluxhttp.Option) *fluxhttp.Client {
	t.Helper()
	client, err := fluxhttp.NewClient(url, options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.CloseIdleConnections)
	return client
}

func eachProtocol(t *testing.T, test func(t *testing.T, http2 bool)) {
	t.Run("HTTP1", func(t *testing.T) { test(t, false) })
	t.Run("HTTP2", func(t *testing.T) { test(t, true) })
}

// reply answers every request alike. The headers are pairs of name and value.
func reply(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

// echo answers with the request, as a JSON string.
func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	parts := fmt.Sprintln(r.Method, r.RequestURI, r.Header.Get("X-Token"), r.Header.Get("Content-Type"), string(body))
	fmt.Fprintf(w, "%q", strings.Join(strings.Fields(parts), " "))
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func wantIs(t testing.TB, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got the error %v, want %v", got, want)
	}
}

func wantText(t testing.TB, got any, part string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), part) {
		t.Errorf("got %v, want %q in it", got, part)
	}
}

func statusOf(err error) int {
	if failure, ok := errors.AsType[*fluxhttp.StatusError](err); ok {
		return failure.Status
	}
	return 0
}

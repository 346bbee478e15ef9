package listen_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice/sluice/cmd/sluice/internal/listen"
)

func TestNoHostMeansLoopback(t *testing.T) {
	for _, addr := range []string{":0", "0", " :0 ", "127.0.0.1:0"} {
		listener, err := listen.Open(t.Context(), addr)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.HasPrefix(listener.URL(), "http://127.0.0.1:") {
			t.Errorf("%q listens on %s", addr, listener.URL())
		}
		_ = listener.Close()
	}
}

func TestBadAddressesAreNotRepeated(t *testing.T) {
	for _, addr := range []string{"", "localhost", "me:hunter2@/db", "hunter2@localhost:80", "http://localhost:80"} {
		if _, err := listen.Open(t.Context(), addr); err == nil || err.Error() != "--listen takes :PORT or HOST:PORT" {
			t.Errorf("%q gave %v", addr, err)
		}
	}
}

func TestLoopbackAnswersOnlyToItsOwnNames(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	listener, err := listen.Open(ctx, ":0")
	if err != nil {
		t.Fatal(err)
	}
	served := make(chan error)
	go func() { served <- listener.Serve(ctx, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})) }()
	for host, want := range map[string]int{"127.0.0.1:1": 200, "LocalHost": 200, "[::1]:1": 200, "other.example": 421} {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, listener.URL(), nil)
		request.Host = host
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if _ = response.Body.Close(); response.StatusCode != want {
			t.Errorf("%s got %s", host, response.Status)
		}
	}
	stop()
	if err := <-served; err != nil {
		t.Error(err)
	}
}

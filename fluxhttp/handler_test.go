package fluxhttp_test

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxhttp"
	"github.com/sluice/sluice/scheduler"
)

func record(handler http.Handler, r *http.Request) string {
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, r)
	return strings.TrimSpace(fmt.Sprint(w.Code, " ", w.Body))
}

func TestJSONHandler(t *testing.T) {
	type mono = flux.Mono[float64]
	const internal = `500 {"error":"Internal Server Error"}`
	backEnd := serve(t, reply(401, errSecret.Error()))
	for _, c := range []struct {
		mono         mono
		want, logged string
	}{
		{flux.Value(0.0), "200 0", ""},
		{mono{}, `404 {"error":"Not Found"}`, ""},
		{flux.Failure[float64](fmt.Errorf("%w: %w", errSecret, fluxhttp.Error(409, "<taken>"))), `409 {"error":"\u003ctaken\u003e"}`, ""},
		{flux.Failure[float64](scheduler.ErrRejected), `503 {"error":"Service Unavailable"}`, ""},
		{flux.Failure[float64](errSecret), internal, "hunter2"},
		{flux.Failure[float64](context.DeadlineExceeded), `504 {"error":"Gateway Timeout"}`, "deadline"},
		{backEnd.Get[float64]("/"), `502 {"error":"Bad Gateway"}`, "401"},
		{flux.Value(math.NaN()), internal, "NaN"},
		{flux.Call(func(context.Context) (float64, error) { panic(errSecret) }), internal, "handler_test.go"},
	} {
		var log strings.Builder
		handler := fluxhttp.JSON(func(*http.Request) mono { return c.mono }, fluxhttp.Logger(slog.New(slog.NewTextHandler(&log, nil))))
		equal(t, record(handler, httptest.NewRequest(http.MethodGet, "/", nil)), c.want)
		wantText(t, &log, c.logged)
		equal(t, log.Len() == 0, c.logged == "")
	}
	done := fluxhttp.JSON(func(*http.Request) flux.Mono[struct{}] { return flux.Value(struct{}{}) })
	equal(t, record(done, httptest.NewRequest(http.MethodDelete, "/", nil)), "204")
}

func TestBody(t *testing.T) {
	handler := fluxhttp.JSON(func(r *http.Request) flux.Mono[User] {
		return flux.Call(func(context.Context) (User, error) { return fluxhttp.Body[User](r) })
	}, fluxhttp.Status(http.StatusCreated))
	for _, c := range []struct{ kind, body, want string }{
		{"Application/JSON; charset=utf-8", "\uFEFF{\"ID\": 1}\r\n", `201 {"id":1,"name":""}`},
		{"text/plain", "{}", "415"},
		{"application/json", " ", `400 {"error":"the body is empty"}`},
		{"application/json", "{} {}", `400 {"error":"the body is not JSON`},
		{"application/json", `{"id": "x"}`, `400 {"error":"the field \"id\" cannot hold this string"}`},
		{"application/json", strings.Repeat("[", 100_000), "400"},
		{"application/json", "{}" + strings.Repeat(" ", 1<<20), "413"},
	} {
		r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(c.body))
		r.Header.Set("Content-Type", c.kind)
		r.ContentLength = -1
		wantText(t, record(handler, r), c.want)
	}
}

func TestLimitShedsAndRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := serve(t, fluxhttp.Limit(3, fluxhttp.JSON(func(*http.Request) flux.Mono[int] {
			return flux.Call(func(context.Context) (int, error) { time.Sleep(time.Second); return 1, nil })
		})))
		call := c.Get[int]("/")
		for range 2 {
			start, statuses := time.Now(), map[int]int{}
			for _, r := range flux.AwaitSettled(t.Context(), call, call, call, call, call) {
				statuses[statusOf(r.Err)]++
			}
			equal(t, statuses, map[int]int{0: 3, 503: 2})
			equal(t, time.Since(start), time.Second)
		}
	})
}

func TestDisconnectCancelsTheCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ended := make(chan error, 1)
		c := serve(t, fluxhttp.JSON(func(*http.Request) flux.Mono[int] {
			return flux.Call(func(ctx context.Context) (int, error) { <-ctx.Done(); ended <- ctx.Err(); return 0, ctx.Err() })
		}), fluxhttp.Timeout(time.Second))
		_, err := c.Get[int]("/").Await(t.Context())
		wantIs(t, err, context.DeadlineExceeded)
		wantIs(t, <-ended, context.Canceled)
	})
}

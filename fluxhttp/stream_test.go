package fluxhttp_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxhttp"
	"github.com/sluice/sluice/fluxtest"
	"github.com/sluice/sluice/reactive"
)

var unlogged = fluxhttp.Logger(slog.New(slog.DiscardHandler))

func ndjsonOf[T any](f flux.Flux[T], options ...fluxhttp.HandlerOption) http.Handler {
	return fluxhttp.NDJSON(func(*http.Request) flux.Flux[T] { return f }, append(options, unlogged)...)
}

func eventsOf[T any](f flux.Flux[T]) http.Handler {
	events := f.Map(func(v T) fluxhttp.Event[T] { return fluxhttp.Event[T]{Data: v} })
	return fluxhttp.Events(func(*http.Request) flux.Flux[fluxhttp.Event[T]] { return events }, unlogged)
}

// formats are the two kinds of stream, each as a handler and its reader.
var formats = map[string]struct {
	handler func(flux.Flux[float64]) http.Handler
	read    func(*fluxhttp.Client) flux.Flux[float64]
}{
	"NDJSON": {
		func(f flux.Flux[float64]) http.Handler { return ndjsonOf(f) },
		func(c *fluxhttp.Client) flux.Flux[float64] { return c.NDJSON[float64](fluxhttp.Request{}) },
	},
	"Events": {eventsOf[float64], func(c *fluxhttp.Client) flux.Flux[float64] {
		return c.Events[float64](fluxhttp.Request{}).Map(func(e fluxhttp.Event[float64]) float64 { return e.Data })
	}},
}

func numbers(n int) flux.Flux[float64] {
	return flux.Range(0, n).Map(func(i int) float64 { return float64(i) })
}

func TestStreamsArriveWhole(t *testing.T) {
	eachProtocol(t, func(t *testing.T, http2 bool) {
		for _, format := range formats {
			for _, n := range []int{0, 1, 5000} {
				_, c := listen(t, format.handler(numbers(n)), http2)
				want, _ := numbers(n).ToSlice(t.Context())
				got, err := format.read(c).ToSlice(t.Context())
				wantIs(t, err, nil)
				equal(t, got, want)
			}
		}
	})
}

func TestErrorCannotLookLikeTheEnd(t *testing.T) {
	eachProtocol(t, func(t *testing.T, http2 bool) {
		for _, format := range formats {
			for _, failing := range []*fluxtest.Script[float64]{
				fluxtest.NewScript[float64]().Next(1, 2).Error(errSecret),
				fluxtest.NewScript[float64]().Next(1, 2, math.NaN(), 3).Complete(),
			} {
				server, c := listen(t, format.handler(flux.From(failing)), http2)
				got, err := format.read(c).ToSlice(t.Context())
				equal(t, got, []float64{1, 2})
				wantText(t, err, "Internal Server Error")

				response, err := server.Client().Get(server.URL)
				wantIs(t, err, nil)
				if body, err := io.ReadAll(response.Body); err == nil || strings.Contains(string(body), "hunter2") {
					t.Errorf("a plain client read %q, %v", body, err)
				}
				response.Body.Close()
			}
			_, c := listen(t, format.handler(flux.Error[float64](fluxhttp.Error(403, "not yours"))), http2)
			_, err := format.read(c).ToSlice(t.Context())
			equal(t, statusOf(err), 403)
		}
	})
}

func TestItemsAreNotHeldBack(t *testing.T) {
	for _, format := range formats {
		synctest.Test(t, func(t *testing.T) {
			// Slower than the client's timeout, the heartbeat and the stall timeout.
			slow := numbers(3).DoOnNext(func(float64) { time.Sleep(time.Hour) })
			start, times := time.Now(), []time.Duration{}
			wantIs(t, format.read(serve(t, format.handler(slow))).ForEach(t.Context(), func(float64) error {
				times = append(times, time.Since(start))
				return nil
			}), nil)
			equal(t, times, []time.Duration{time.Hour, 2 * time.Hour, 3 * time.Hour})
		})
	}
}

func TestLeavingCancelsASilentSource(t *testing.T) {
	for _, format := range formats {
		synctest.Test(t, func(t *testing.T) {
			source := fluxtest.NewScript[float64]().Next(1)
			got, err := format.read(serve(t, format.handler(flux.From(source)))).Take(1).ToSlice(t.Context())
			wantIs(t, err, nil)
			equal(t, got, []float64{1})
			time.Sleep(100 * time.Millisecond) // net/http may drain a closed body for 50 ms before it hangs up
			synctest.Wait()
			equal(t, source.Last().Cancelled, true)
		})
	}
}

func TestClientKeepsTheStreamRules(t *testing.T) {
	transport := roundTripper(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(strings.Repeat("1\n", 30)))}, nil
	})
	c := clientOf(t, "http://service.test", fluxhttp.HTTPClient(&http.Client{Transport: transport}))
	fluxtest.CheckPublisher(t, func() reactive.Publisher[int] { return c.NDJSON[int](fluxhttp.Request{}) })
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestHeadDoesNotSubscribe(t *testing.T) {
	source := fluxtest.NewScript[int]().Complete()
	equal(t, record(ndjsonOf(flux.From(source)), httptest.NewRequest(http.MethodHead, "/", nil)), "200")
	equal(t, len(source.Runs()), 0)
}

// endless serves lines of 1 KiB, counts them, and says when its handler has returned.
func endless(options ...fluxhttp.HandlerOption) (_ http.Handler, emitted *atomic.Int64, returned chan struct{}) {
	emitted, returned = new(atomic.Int64), make(chan struct{})
	line := strings.Repeat("x", 1021)
	handler := ndjsonOf(flux.Range(0, math.MaxInt).Map(func(int) string { emitted.Add(1); return line }), options...)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer close(returned)
		handler.ServeHTTP(w, r)
	}), emitted, returned
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// On real sockets, since their buffers are what pushes back.
func TestClientThatStopsReading(t *testing.T) {
	before := goleak.IgnoreCurrent()
	eachProtocol(t, func(t *testing.T, http2 bool) {
		const most = 64 << 10 // KiB, well over what the kernel and HTTP/2 buffer
		handler, emitted, returned := endless()
		_, c := listen(t, handler, http2)
		ctx, leave := context.WithCancel(t.Context())
		defer leave()
		heap := liveHeap()
		for _, err := range c.NDJSON[string](fluxhttp.Request{}).All(ctx) {
			wantIs(t, err, nil)
			for last := int64(0); last != emitted.Load() && last < most; time.Sleep(300 * time.Millisecond) {
				last = emitted.Load()
			}
			grown := (liveHeap() - heap) >> 10
			t.Logf("the source stopped after %d KiB; client and server hold %d KiB of heap", emitted.Load(), grown)
			if emitted.Load() >= most || grown > 6<<10 {
				t.Error("that is too much")
			}
			break
		}
		<-returned
	})
	goleak.VerifyNone(t, before)
}

func TestStalledClientIsDropped(t *testing.T) {
	eachProtocol(t, func(t *testing.T, http2 bool) {
		handler, _, returned := endless(fluxhttp.StallTimeout(200 * time.Millisecond))
		_, c := listen(t, handler, http2)
		err := c.NDJSON[string](fluxhttp.Request{}).ForEach(t.Context(), func(string) error { <-returned; return nil })
		wantText(t, err, "fluxhttp: GET")
	})
}

func TestCutLineIsNeverEmitted(t *testing.T) {
	c := serve(t, reply(200, "1\n23", "Content-Length", "6"))
	got, err := c.NDJSON[int](fluxhttp.Request{}).ToSlice(t.Context())
	equal(t, got, []int{1})
	wantIs(t, err, io.ErrUnexpectedEOF)
}

func TestNDJSONAsPeopleWriteIt(t *testing.T) {
	for body, want := range map[string]string{
		"\uFEFF[1]\r\n\r\n [2] \r[3]": "[[1] [2] [3]] <nil>",
		"[1]\nerror: x\n":             `[[1]] fluxhttp: GET http://service.test: line 2: the server sent an error: "x"`,
		"[1]\n\nnope\n[2]\n":          "[[1]] fluxhttp: GET http://service.test: line 3: invalid",
		"[123456]\r\n[1234567]\n":     "[[123456]] fluxhttp: GET http://service.test: line 2: too large: MaxLine is 8",
	} {
		got, err := serve(t, reply(200, body), fluxhttp.MaxLine(8)).NDJSON[[]int](fluxhttp.Request{}).ToSlice(t.Context())
		wantText(t, fmt.Sprint(got, err), want)
	}
}

func TestEventsAsPeopleWriteThem(t *testing.T) {
	for body, want := range map[string]string{
		": hi\r\nretry: 5\r\nid: 7\r\nevent: a\r\ndata:x\r\ndata:  y\r\n\r\ndata\r\r": `[{"7" "a" "x\n y"} {"7" "" ""}] <nil>`,
		"event: lost\n\nid: \x00\ndata: 1\n\n":                                        `[{"" "" "1"}] <nil>`,
		"data: 1\n\ndata: 2\n":                                                        "ended inside an event",
		strings.Repeat("data: 1\n", 20):                                               "too large",
		"event: error\ndata: oh\n\n":                                                  `error event: "oh"`,
	} {
		c := serve(t, reply(200, body, "Content-Type", "Text/Event-Stream; charset=utf-8"), fluxhttp.MaxLine(20))
		got, err := c.Events[string](fluxhttp.Request{}).ToSlice(t.Context())
		wantText(t, fmt.Sprintf("%q %v", got, err), want)
	}
	_, err := serve(t, reply(200, "<html>")).Events[string](fluxhttp.Request{}).ToSlice(t.Context())
	wantText(t, err, `"text/html", not text/event-stream`)
}

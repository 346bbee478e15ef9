package fluxhttp_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxhttp"
)

// Each op is one request on loopback, with both client and server in the style named.

func users(n int) (all []User) {
	for i := range n {
		all = append(all, User{i, fmt.Sprint("user number ", i)})
	}
	return all
}

type fetch func(ctx context.Context) (items int, err error)

func measure(b *testing.B, name string, size int, get fetch) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if n, err := get(b.Context()); n != size || err != nil {
				b.Fatal(n, err)
			}
		}
	})
}

func byHand(b *testing.B, handler http.HandlerFunc, read func(io.Reader) (int, error)) fetch {
	server, _ := listen(b, handler, false)
	return func(ctx context.Context) (int, error) {
		ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
		defer cancel()
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, server.URL, nil)
		if err != nil {
			return 0, err
		}
		response, err := server.Client().Do(request)
		if err != nil {
			return 0, err
		}
		defer response.Body.Close()
		return read(response.Body)
	}
}

func counted[T any](f flux.Flux[T]) fetch {
	return func(ctx context.Context) (n int, err error) {
		err = f.ForEach(ctx, func(T) error { n++; return nil })
		return n, err
	}
}

func BenchmarkVersusHTTPCall(b *testing.B) {
	for _, size := range []int{1, 10_000} {
		all := users(size)
		_, c := listen(b, fluxhttp.JSON(func(*http.Request) flux.Mono[[]User] { return flux.Value(all) }), false)
		measure(b, fmt.Sprintf("size=%d/sluice", size), size, func(ctx context.Context) (int, error) {
			got, err := c.Get[[]User]("/").Await(ctx)
			return len(got), err
		})
		measure(b, fmt.Sprintf("size=%d/hand", size), size, byHand(b, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(all)
		}, func(body io.Reader) (int, error) {
			var got []User
			text, err := io.ReadAll(body)
			if err == nil {
				err = json.Unmarshal(text, &got)
			}
			return len(got), err
		}))
	}
}

// By hand a stream either flushes each item, and is as prompt as Sluice's, or
// never flushes, which is the fastest but holds items back.
func BenchmarkVersusHTTPStream(b *testing.B) {
	for _, size := range []int{100, 10_000} {
		all := users(size)
		_, lines := listen(b, ndjsonOf(flux.FromSlice(all)), false)
		_, events := listen(b, eventsOf(flux.FromSlice(all)), false)
		for _, c := range []struct {
			name, prefix, suffix string
			flush                bool
			sluice               fetch
		}{
			{"NDJSON", "", "", true, counted(lines.NDJSON[User](fluxhttp.Request{}))},
			{"NDJSONUnflushed", "", "", false, counted(lines.NDJSON[User](fluxhttp.Request{}))},
			{"Events", "data: ", "\n", true, counted(events.Events[User](fluxhttp.Request{}))},
		} {
			name := fmt.Sprintf("%s/size=%d/", c.name, size)
			measure(b, name+"sluice", size, c.sluice)
			measure(b, name+"hand", size, byHand(b, func(w http.ResponseWriter, _ *http.Request) {
				encoder := json.NewEncoder(w)
				for i := range all {
					_, _ = io.WriteString(w, c.prefix)
					_ = encoder.Encode(&all[i])
					if _, _ = io.WriteString(w, c.suffix); c.flush {
						w.(http.Flusher).Flush()
					}
				}
			}, func(body io.Reader) (n int, err error) {
				var user User
				scanner := bufio.NewScanner(body)
				for err == nil && scanner.Scan() {
					if line := scanner.Bytes(); len(line) > 0 {
						n, err = n+1, json.Unmarshal(line[len(c.prefix):], &user)
					}
				}
				return n, errors.Join(err, scanner.Err())
			}))
		}
	}
}

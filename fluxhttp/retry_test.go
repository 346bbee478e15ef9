package fluxhttp_test

import (
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/fluxhttp"
)

func TestRetry(t *testing.T) {
	get, post := fluxhttp.Request{}, fluxhttp.Request{JSON: 1}
	keyed := fluxhttp.Request{JSON: 1, Header: http.Header{"idempotency-key": {"k"}}}
	hangUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	const date, later = "Sun, 06 Nov 1994 08:49:30 GMT", "Sun, 06 Nov 1994 08:49:37 GMT"
	for name, c := range map[string]struct {
		request fluxhttp.Request
		failure http.HandlerFunc // the answer to the first two tries
		option  fluxhttp.Option
		tries   int64
		waited  time.Duration // to the second, rounded down
	}{
		"503":              {get, reply(503, ""), nil, 3, 0},
		"broken":           {get, hangUp, nil, 3, 0},
		"too few":          {get, reply(503, ""), fluxhttp.Retry(1), 2, 0},
		"500":              {get, reply(500, ""), nil, 1, 0},
		"seconds":          {get, reply(429, "", "Retry-After", "5"), nil, 3, 10 * time.Second},
		"date":             {get, reply(503, "", "Retry-After", later, "Date", date), nil, 3, 14 * time.Second},
		"too long":         {get, reply(503, "", "Retry-After", "99999999999999999999"), nil, 1, 0},
		"POST":             {post, reply(503, ""), nil, 1, 0},
		"POST, broken":     {post, hangUp, nil, 1, 0},
		"POST with a key":  {keyed, reply(503, ""), nil, 3, 0},
		"POST, idempotent": {post, reply(503, ""), fluxhttp.Idempotent(), 3, 0},
	} {
		for kind, run := range map[string]func(*testing.T, *fluxhttp.Client) error{
			"call": func(t *testing.T, client *fluxhttp.Client) error {
				_, err := client.Call[string](c.request).Await(t.Context())
				return err
			},
			"stream": func(t *testing.T, client *fluxhttp.Client) error {
				_, err := client.NDJSON[string](c.request).Single().Await(t.Context())
				return err
			},
		} {
			t.Run(name+"/"+kind, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					var tries atomic.Int64
					client := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
						if tries.Add(1) <= 2 {
							c.failure(w, r)
						} else {
							echo(w, r)
						}
					}), fluxhttp.Retry(3))
					if c.option != nil {
						client = client.With(c.option)
					}
					start := time.Now()
					equal(t, run(t, client) == nil, c.tries == 3)
					equal(t, tries.Load(), c.tries)
					equal(t, time.Since(start).Truncate(time.Second), c.waited)
				})
			})
		}
	}
}

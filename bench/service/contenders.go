//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxhttp"
	"github.com/sluice/sluice/scheduler"
)

// A setting is what a contender is made of. Each answers a request with calls of
// the back end, made at once with a timeout of 30 seconds, and sheds what is past
// its limit.
type setting struct {
	client       *http.Client
	url          string
	calls, limit int
}

var contenders = map[string]func(setting) http.Handler{"sluice": withSluice, "errgroup": withErrgroup, "pool": withPool}

type part struct {
	ID   int    `json:"id"`
	Name string `json:"name"`
}

const partJSON = `{"id":7,"name":"Ann"}`

func withSluice(s setting) http.Handler {
	fetch := fetchParts(s)
	return fluxhttp.Limit(s.limit, fluxhttp.JSON(func(*http.Request) flux.Mono[[]part] { return flux.Call(fetch) }))
}

func withPool(s setting) http.Handler {
	fetch, pool := fetchParts(s), scheduler.NewWorkerPool(s.limit, 0, scheduler.Reject)
	return fluxhttp.JSON(func(*http.Request) flux.Mono[[]part] { return flux.CallOn(pool, fetch) })
}

func fetchParts(s setting) func(context.Context) ([]part, error) {
	service, err := fluxhttp.NewClient(s.url, fluxhttp.HTTPClient(s.client))
	must(err)
	return func(ctx context.Context) ([]part, error) {
		calls := make([]flux.Mono[part], s.calls)
		for i := range calls {
			calls[i] = service.Get[part]("/part")
		}
		return flux.AwaitAll(ctx, calls...)
	}
}

func withErrgroup(s setting) http.Handler {
	places := make(chan struct{}, s.limit)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case places <- struct{}{}:
			defer func() { <-places }()
		default:
			http.Error(w, "busy", http.StatusServiceUnavailable)
			return
		}
		parts := make([]part, s.calls)
		group, ctx := errgroup.WithContext(r.Context())
		for i := range parts {
			group.Go(func() error { return getJSON(ctx, s.client, s.url+"/part", &parts[i]) })
		}
		if group.Wait() != nil {
			http.Error(w, "failed", http.StatusBadGateway)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(parts)
	})
}

func getJSON(ctx context.Context, client *http.Client, url string, into *part) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}

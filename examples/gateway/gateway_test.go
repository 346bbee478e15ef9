package main

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/alicebob/miniredis/v2"

	"github.com/sluice/sluice/examples/gateway/prices"
	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxhttp"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/jdbc"
)

// meeting is a price service that answers only while the catalog is being called
// too, so a gateway that called them in turn would time out.
type meeting struct {
	prices.Ticker
	catalog   chan struct{}
	cancelled chan error
}

func (m meeting) Get(ctx context.Context, id *prices.ID) (*prices.Cents, error) {
	select {
	case <-m.catalog:
	case <-ctx.Done():
	}
	if id.Value == "unknown" {
		<-ctx.Done()
		m.cancelled <- ctx.Err()
	}
	return m.Ticker.Get(ctx, id)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func clientOf(t *testing.T, handler http.Handler) *fluxhttp.Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client, err := fluxhttp.NewClient(server.URL)
	must(t, err)
	return client
}

func TestGateway(t *testing.T) {
	for _, kind := range testenv.Kinds() {
		if kind != testenv.Postgres { // the example's placeholders are question marks
			t.Run(kind, func(t *testing.T) { testGateway(t, testenv.Shared().Database(t, kind)) })
		}
	}
}

func testGateway(t *testing.T, database *testenv.Database) {
	ctx, id := t.Context(), testenv.Name("kettle") // Redis is shared with other tests
	database.Exec(t, schema...)
	database.Exec(t, "UPDATE stock SET product = '"+id+"'", "UPDATE reservations SET product = '"+id+"'")
	db, err := jdbc.Open(ctx, database.DSN)
	must(t, err)
	defer func() { must(t, db.Close()) }()

	redisAddr := miniredis.RunT(t).Addr()
	if testenv.Real() {
		redisAddr = testenv.Shared().Redis(t)
	}
	redis := newRedis(redisAddr)

	m := meeting{catalog: make(chan struct{}), cancelled: make(chan error, 1)}
	priceClient, stop, err := prices.Start(m)
	must(t, err)
	defer stop()
	catalogClient := clientOf(t, fluxhttp.JSON(func(r *http.Request) flux.Mono[Product] {
		select {
		case m.catalog <- struct{}{}:
		case <-r.Context().Done():
		}
		return flux.Value(Product{"Kettle"}).Filter(func(Product) bool { return r.URL.Path == "/products/"+id })
	}))
	gateway := clientOf(t, newGateway(catalogClient, priceClient, redis, db))

	wantPage := func(views int64) {
		t.Helper()
		page, err := gateway.Get[Page]("/pages/" + id).Await(ctx)
		if want := (Page{Product{"Kettle"}, 1999, views, 8}); page != want || err != nil {
			t.Errorf("got %+v, %v; want %+v", page, err, want)
		}
	}
	wantPage(1)
	wantPage(2)

	_, err = gateway.Get[Page]("/pages/unknown").Await(ctx)
	if failure, ok := errors.AsType[*fluxhttp.StatusError](err); !ok || failure.Status != http.StatusNotFound {
		t.Errorf("an unknown product gave %v", err)
	}
	if err := <-m.cancelled; !errors.Is(err, context.Canceled) {
		t.Errorf("the price service saw %v", err)
	}

	must(t, redis.Close())
	wantPage(0)

	if cents, err := gateway.NDJSON[int64](fluxhttp.Request{Path: "/prices/" + id}).Next().Await(ctx); cents != 1999 || err != nil {
		t.Errorf("the stream began with %d, %v", cents, err)
	}
}

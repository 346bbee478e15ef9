package main

import (
	"context"
	"database/sql"
	"errors"
	"net/http"
	"time"

	"github.com/redis/go-redis/v9"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/sluice/sluice/examples/gateway/prices"
	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxhttp"
	"github.com/sluice/sluice/jdbc"
)

// A Product is what the catalog knows.
type Product struct {
	Name string `json:"name"`
}

// A Page is the gateway's answer, put together from four back ends.
type Page struct {
	Product   Product `json:"product"`   // HTTP
	Cents     int64   `json:"cents"`     // gRPC
	Views     int64   `json:"views"`     // Redis
	Available int64   `json:"available"` // SQL
}

type gateway struct {
	product func(id string) flux.Mono[Product]
	prices  prices.Client
	redis   *redis.Client
	db      *sql.DB
}

func newGateway(catalog *fluxhttp.Client, prices prices.Client, redis *redis.Client, db *sql.DB) http.Handler {
	g := &gateway{catalog.Endpoint[string, Product]("GET /products/{id}"), prices, redis, db}
	mux := http.NewServeMux()
	mux.Handle("GET /pages/{id}", fluxhttp.JSON(func(r *http.Request) flux.Mono[Page] {
		return g.page(r.PathValue("id")).Timeout(5 * time.Second)
	}))
	mux.Handle("GET /prices/{id}", fluxhttp.NDJSON(func(r *http.Request) flux.Flux[int64] {
		return g.watch(r.PathValue("id"))
	}))
	return fluxhttp.Limit(10_000, mux)
}

func (g *gateway) page(id string) flux.Mono[Page] {
	return flux.Call(func(ctx context.Context) (page Page, err error) {
		_, err = flux.AwaitAll(ctx,
			g.product(id).OnErrorMap(notFound).Name("catalog").Into(&page.Product),
			g.price(id).Retry(1).Name("prices").Into(&page.Cents),
			g.views(id).OnErrorReturn(0).Into(&page.Views),
			g.available(id).DefaultIfEmpty(0).Name("stock").Into(&page.Available),
		)
		return page, err
	})
}

// notFound lets the client know of the catalog's 404, and of nothing else.
func notFound(err error) error {
	if failure, ok := errors.AsType[*fluxhttp.StatusError](err); ok && failure.Status == http.StatusNotFound {
		return fluxhttp.Error(http.StatusNotFound, "no such product")
	}
	return err
}

func (g *gateway) price(id string) flux.Mono[int64] {
	return flux.Call(func(ctx context.Context) (int64, error) {
		price, err := g.prices.Get(ctx, wrapperspb.String(id))
		return price.GetValue(), err
	})
}

func (g *gateway) watch(id string) flux.Flux[int64] {
	return flux.FromRecv(func(ctx context.Context) (prices.WatchClient, error) {
		return g.prices.Watch(ctx, wrapperspb.String(id))
	}).Map((*wrapperspb.Int64Value).GetValue)
}

func (g *gateway) views(id string) flux.Mono[int64] {
	return flux.Call(func(ctx context.Context) (int64, error) { return g.redis.Incr(ctx, "views:"+id).Result() })
}

// available reads two tables as of one moment.
func (g *gateway) available(id string) flux.Mono[int64] {
	return jdbc.Transact(g.db, func(tx *jdbc.Tx) flux.Mono[int64] {
		stored := jdbc.QueryRow[int64](tx, "SELECT units FROM stock WHERE product = ?", id)
		reserved := jdbc.QueryRow[int64](tx, "SELECT COUNT(*) FROM reservations WHERE product = ?", id)
		return stored.FlatMap(func(units int64) flux.Mono[int64] {
			return reserved.Map(func(n int64) int64 { return units - n })
		})
	}, jdbc.Isolation(sql.LevelRepeatableRead), jdbc.ReadOnly())
}

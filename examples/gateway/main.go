// Command gateway answers one request from four back ends at once: an HTTP
// service, a gRPC service, Redis and a SQL transaction. It brings its own HTTP and
// gRPC services and a SQLite file, and counts no views if there is no Redis.
//
//	go run . -redis 127.0.0.1:6379
//	curl 127.0.0.1:8080/pages/kettle
//	curl 127.0.0.1:8080/prices/kettle
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/redis/go-redis/v9"
	_ "modernc.org/sqlite"

	"github.com/sluice/sluice/examples/gateway/prices"
	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxhttp"
	"github.com/sluice/sluice/jdbc"
)

var schema = []string{
	"CREATE TABLE stock (product VARCHAR(40) PRIMARY KEY, units INT NOT NULL)",
	"CREATE TABLE reservations (product VARCHAR(40) NOT NULL)",
	"INSERT INTO stock VALUES ('kettle', 10)",
	"INSERT INTO reservations VALUES ('kettle'), ('kettle')",
}

func catalog() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /products/kettle", fluxhttp.JSON(func(*http.Request) flux.Mono[Product] {
		return flux.Value(Product{"Kettle"})
	}))
	return mux
}

func main() {
	listen := flag.String("listen", "127.0.0.1:8080", "the gateway's address")
	redisAddr := flag.String("redis", "127.0.0.1:6379", "the address of Redis")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *listen, *redisAddr)
	if stop(); !errors.Is(err, http.ErrServerClosed) {
		log.Fatal(err)
	}
}

func run(ctx context.Context, listen, redisAddr string) error {
	dir, err := os.MkdirTemp("", "gateway")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	db, err := jdbc.Open(ctx, "sqlite:"+filepath.Join(dir, "stock.db"))
	if err != nil {
		return err
	}
	for _, statement := range schema {
		if _, err := jdbc.Exec(db, statement).Await(ctx); err != nil {
			return err
		}
	}

	priceClient, stopPrices, err := prices.Start(prices.Ticker{})
	if err != nil {
		return err
	}
	defer stopPrices()

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	go func() { log.Print(http.Serve(listener, catalog())) }()
	catalogClient, err := fluxhttp.NewClient("http://"+listener.Addr().String(), fluxhttp.Retry(2))
	if err != nil {
		return err
	}

	server := &http.Server{
		Addr:              listen,
		Handler:           newGateway(catalogClient, priceClient, newRedis(redisAddr), db),
		ReadHeaderTimeout: 10 * time.Second,
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	log.Printf("try http://%s/pages/kettle", listen)
	return server.ListenAndServe()
}

func newRedis(addr string) *redis.Client {
	return redis.NewClient(&redis.Options{Addr: addr, ContextTimeoutEnabled: true, MaxRetries: -1, DialerRetries: 1})
}

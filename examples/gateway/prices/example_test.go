package prices_test

import (
	"context"
	"fmt"
	"log"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/sluice/sluice/examples/gateway/prices"
	"github.com/sluice/sluice/flux"
)

// A firehose sends prices as fast as it may, for ever.
type firehose struct {
	prices.Ticker
	sent  atomic.Int64
	ended chan error
}

func (f *firehose) Watch(_ *prices.ID, stream prices.WatchServer) error {
	for stream.Send(wrapperspb.Int64(f.sent.Load())) == nil {
		f.sent.Add(1)
	}
	<-stream.Context().Done()
	f.ended <- stream.Context().Err()
	return nil
}

// heldBack waits for the server to stop sending, and reports whether it did so
// before it was further ahead of the reader than gRPC's buffers explain.
func (f *firehose) heldBack(read int64) bool {
	const buffered = 40_000 // 64 KiB on each side, of messages of 5 to 9 bytes
	for last := int64(-1); last != f.sent.Load() && last < read+buffered; time.Sleep(200 * time.Millisecond) {
		last = f.sent.Load()
	}
	return f.sent.Load() < read+buffered
}

// Demand reaches a gRPC server through HTTP/2's flow control, and cancellation
// through the call's context.
func Example() {
	server := &firehose{ended: make(chan error, 1)}
	client, stop, err := prices.Start(server)
	if err != nil {
		log.Fatal(err)
	}
	defer stop()

	updates := flux.FromRecv(func(ctx context.Context) (prices.WatchClient, error) {
		return client.Watch(ctx, wrapperspb.String("kettle"))
	})
	for update, err := range updates.Take(50_001).All(context.Background()) {
		if err != nil {
			panic(err)
		}
		if read := update.Value; read%50_000 == 0 {
			fmt.Printf("the reader pauses at %d; the server waits: %v\n", read, server.heldBack(read))
		}
	}
	fmt.Println("the server sees:", <-server.ended)
	// Output:
	// the reader pauses at 0; the server waits: true
	// the reader pauses at 50000; the server waits: true
	// the server sees: context canceled
}

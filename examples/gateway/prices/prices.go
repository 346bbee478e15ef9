// Package prices is a small service on grpc-go. Its messages are protobuf's own
// wrappers, so this file stands in for generated code:
//
//	service Prices {
//	  rpc Get(StringValue) returns (Int64Value);
//	  rpc Watch(StringValue) returns (stream Int64Value);
//	}
package prices

import (
	"context"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

type (
	// ID names a product.
	ID = wrapperspb.StringValue
	// Cents is a price.
	Cents = wrapperspb.Int64Value
	// WatchClient is the receiving end of Watch.
	WatchClient = grpc.ServerStreamingClient[Cents]
	// WatchServer is the sending end of Watch.
	WatchServer = grpc.ServerStreamingServer[Cents]
)

// Server is what implements the service.
type Server interface {
	Get(context.Context, *ID) (*Cents, error)
	Watch(*ID, WatchServer) error
}

var service = grpc.ServiceDesc{
	ServiceName: "Prices",
	HandlerType: (*Server)(nil),
	Methods: []grpc.MethodDesc{{
		MethodName: "Get",
		Handler: func(server any, ctx context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
			id := new(ID)
			if err := decode(id); err != nil {
				return nil, err
			}
			return server.(Server).Get(ctx, id)
		},
	}},
	Streams: []grpc.StreamDesc{{
		StreamName:    "Watch",
		ServerStreams: true,
		Handler: func(server any, stream grpc.ServerStream) error {
			id := new(ID)
			if err := stream.RecvMsg(id); err != nil {
				return err
			}
			return server.(Server).Watch(id, &grpc.GenericServerStream[ID, Cents]{ServerStream: stream})
		},
	}},
}

// A Client calls the service.
type Client struct{ conn *grpc.ClientConn }

// Get returns a product's price.
func (c Client) Get(ctx context.Context, id *ID) (*Cents, error) {
	price := new(Cents)
	return price, c.conn.Invoke(ctx, "/Prices/Get", id, price)
}

// Watch opens a stream of a product's prices.
func (c Client) Watch(ctx context.Context, id *ID) (WatchClient, error) {
	stream, err := c.conn.NewStream(ctx, &service.Streams[0], "/Prices/Watch")
	if err != nil {
		return nil, err
	}
	if err := stream.SendMsg(id); err != nil {
		return nil, err
	}
	return &grpc.GenericClientStream[ID, Cents]{ClientStream: stream}, stream.CloseSend()
}

// Start serves implementation on loopback, and returns a client of it.
func Start(implementation Server) (client Client, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return client, nil, err
	}
	server := grpc.NewServer()
	server.RegisterService(&service, implementation)
	go func() { _ = server.Serve(listener) }() // it ends with Stop
	// Left to itself, gRPC grows the window to as much as 16 MiB.
	conn, err := grpc.NewClient(listener.Addr().String(),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithStaticStreamWindowSize(64<<10))
	if err != nil {
		server.Stop()
		return client, nil, err
	}
	return Client{conn}, func() { _ = conn.Close(); server.Stop() }, nil
}

// Ticker is a [Server] whose every price starts at 1999 cents, and rises by one a second.
type Ticker struct{}

// Get implements [Server].
func (Ticker) Get(context.Context, *ID) (*Cents, error) { return wrapperspb.Int64(1999), nil }

// Watch implements [Server].
func (Ticker) Watch(_ *ID, stream WatchServer) error {
	for cents := int64(1999); ; cents++ {
		if err := stream.Send(wrapperspb.Int64(cents)); err != nil {
			return err
		}
		time.Sleep(time.Second)
	}
}

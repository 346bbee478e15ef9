package flux

import (
	"context"
	"math"
	"time"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/operators"
)

var (
	// ErrConnected is the result of connecting what is connected already.
	ErrConnected = operators.ErrConnected
	// ErrUncounted ends a stage that got an item which must be acked, and that
	// cannot know when the last use of it is over.
	ErrUncounted = operators.ErrUncounted
)

// A CacheOption configures Cache: a [ShareOption] or [TTL].
type CacheOption interface{ sharing(*operators.Sharing) }

// A ShareOption configures a shared stream: [Prefetch] or [History].
type ShareOption interface {
	CacheOption
	anySharing()
}

type shareOption func(*operators.Sharing)

func (o shareOption) sharing(c *operators.Sharing)    { o(c) }
func (shareOption) anySharing()                       {}
func (o PrefetchOption) sharing(c *operators.Sharing) { c.Prefetch = o.n }
func (PrefetchOption) anySharing()                    {}

// History holds the last n items, and replays them to each new subscriber. A slow
// subscriber may fall n items behind before it holds up the others. An item that
// must be acked fails the stream with [ErrUncounted].
func History(n int) ShareOption {
	check.NotNegative("History", "n", n)
	return shareOption(func(c *operators.Sharing) { c.History = n })
}

// TTL makes Cache forget its result d after it was complete.
func TTL(d time.Duration) CacheOption {
	check.Positive("TTL", "d", d)
	return shareOption(func(c *operators.Sharing) { c.TTL = d })
}

func sharing[O CacheOption](config operators.Sharing, options []O) operators.Sharing {
	for _, option := range options {
		check.NotNil(config.Name, "option", CacheOption(option) != nil)
		option.sharing(&config)
	}
	return config
}

// Share gives all its subscribers the items of one subscription to f, at the pace
// of the slowest. The first subscriber connects it, the last to leave cancels it,
// and one who comes after the end connects it anew. It requests and holds up to 256
// items, and discards them when it is cancelled.
//
// The shared run has its own goroutine, and none of its subscribers' contexts. An
// item that must be acked is finished only when every subscriber has acked it.
func (f Flux[T]) Share[_ Lazy](options ...ShareOption) Flux[T] {
	return Flux[T]{operators.Publish(f.src, sharing(operators.Sharing{Name: "Share"}, options)).RefCount(1)}
}

// Cache is Share that holds every item, or the last [History] of them, and replays
// them to later subscribers, for ever or for a [TTL]. It keeps only a run that
// completes: after an error, or if all leave early, the next subscriber connects anew.
//
// While it fills, it goes at the pace of the fastest subscriber, and serves each on
// a goroutine of its own, as PublishOn does. So a subscriber may block, or read the
// cache again.
func (f Flux[T]) Cache[_ Lazy](options ...CacheOption) Flux[T] {
	return Flux[T]{operators.Cache(f.src, sharing(operators.Sharing{Name: "Cache", History: math.MaxInt}, options))}
}

// PublishWith lets fn use f many times over one subscription, as in
// Merge(shared.Filter(a), shared.Filter(b)). Each subscriber has its own, which
// connects once fn's result has been subscribed to, and is cancelled when that
// ends. It requests, holds and discards as Share does.
func (f Flux[T]) PublishWith[R any](fn func(shared Flux[T]) Flux[R], options ...ShareOption) Flux[R] {
	return Flux[R]{operators.PublishWith(f.src, onSources(fn), sharing(operators.Sharing{Name: "PublishWith"}, options))}
}

// Publish is Share that leaves the moment of connecting to the caller.
func (f Flux[T]) Publish[_ Lazy](options ...ShareOption) Connectable[T] {
	return Connectable[T]{operators.Publish(f.src, sharing(operators.Sharing{Name: "Publish"}, options))}
}

// A Connectable shares one subscription among many subscribers, at the pace of the
// slowest. While it has none it waits, unless it has a [History] to fill. Connect
// it in one of three ways.
type Connectable[T any] struct{ shared *operators.Connectable[T] }

// Flux returns the shared items. Subscribing to it connects nothing. After the end
// of a connection, and until the next, a subscriber gets the history and that end.
func (c Connectable[T]) Flux[_ Lazy]() Flux[T] { return Flux[T]{c.shared.Source()} }

// Connect subscribes upstream with ctx, and returns its result when nothing of it
// is left running. If ctx ends first, the subscribers fail. While it is connected,
// another call returns [ErrConnected].
func (c Connectable[T]) Connect[_ Lazy](ctx context.Context) error { return c.shared.Connect(ctx) }

// AutoConnect returns the shared items, and connects once, when n are subscribed.
// The connection lasts until the source or ctx ends, whoever leaves.
func (c Connectable[T]) AutoConnect[_ Lazy](ctx context.Context, n int) Flux[T] {
	return Flux[T]{c.shared.AutoConnect(ctx, n)}
}

// RefCount returns the shared items, and connects when n are subscribed. The last
// to leave cancels the connection, and its blocking call waits for the clean-up.
func (c Connectable[T]) RefCount[_ Lazy](n int) Flux[T] { return Flux[T]{c.shared.RefCount(n)} }

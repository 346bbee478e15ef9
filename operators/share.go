package operators

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/scheduler"
)

// ErrConnected is the result of connecting what is connected already.
var ErrConnected = errors.New("sluice: already connected")

// ErrUncounted ends a stage that got an item which must be acked, and that
// cannot know when the last use of it is over.
var ErrUncounted = stream.ErrUncounted

// Sharing configures [Publish], [PublishWith] and [Cache].
type Sharing struct {
	Name     string        // for errors and observers
	Prefetch int           // zero means the default
	History  int           // items to replay to a late subscriber
	TTL      time.Duration // how long Cache keeps a whole result; zero is for ever
	Single   bool          // the first item is also the end, as with a Mono
}

func (s Sharing) worker() scheduler.Scheduler { return scheduler.Single(scheduler.Named(s.Name)) }

// Connectable shares one subscription to a source. The slowest subscriber may
// fall behind by the history, and then sets the pace.
type Connectable[T any] struct {
	src    Source[T]
	config Sharing

	mu      sync.Mutex
	current *connection[T]
}

// Publish returns a Connectable, which is not yet connected.
func Publish[T any](src Source[T], config Sharing) *Connectable[T] {
	check.NotNegative(config.Name, "history", config.History)
	check.NotNegative(config.Name, "ttl", config.TTL)
	return &Connectable[T]{src: src, config: config}
}

// lock returns the current connection, or a new one in place of a stale one.
func (p *Connectable[T]) lock(stale func(*connection[T]) bool) *connection[T] {
	p.mu.Lock()
	if p.current == nil || stale != nil && stale(p.current) {
		p.current = newConnection(p.src, p.config)
	}
	return p.current
}

func hasEnded[T any](c *connection[T]) bool {
	ended, _ := c.fan.Ended()
	return ended
}

func (p *Connectable[T]) source(attach func(*stream.Run, stream.Out[T], stream.Down)) Source[T] {
	traits := stream.Traits{Latest: p.src.Traits.Latest}
	if p.config.History == 0 { // a replay emits on the caller's goroutine
		traits.Ahead = stream.AheadBy(prefetchFor(traits, p.config.Prefetch))
	}
	return stream.New(p.config.Name, traits, attach)
}

// Source returns the shared items. Subscribing to it connects nothing.
func (p *Connectable[T]) Source() Source[T] {
	return p.source(func(run *stream.Run, out stream.Out[T], down stream.Down) {
		c := p.lock(nil)
		p.mu.Unlock()
		c.fan.Attach(run, out, down)
	})
}

// Connect runs the source until it or ctx ends, and returns its result.
func (p *Connectable[T]) Connect(ctx context.Context) error {
	c := p.lock(hasEnded)
	connected := c.connected
	c.connected = true
	p.mu.Unlock()
	if connected {
		return ErrConnected
	}
	end, cleanup := c.runUnder(ctx)
	if end != nil && ctx.Err() != nil {
		end = ctx.Err()
	}
	return stream.Join(end, cleanup)
}

func (c *connection[T]) runUnder(ctx context.Context) (end, cleanup error) {
	defer context.AfterFunc(ctx, c.Cancel)()
	if ctx.Err() != nil {
		c.Cancel()
	}
	c.connect(ctx)
	return c.wait()
}

// AutoConnect connects when n have subscribed, and stays so until ctx ends.
func (p *Connectable[T]) AutoConnect(ctx context.Context, n int) Source[T] {
	check.Positive("AutoConnect", "n", n)
	return p.source(func(run *stream.Run, out stream.Out[T], down stream.Down) {
		c := p.lock(nil)
		p.mu.Unlock()
		if c.fan.Attach(run, out, down); p.claim(c, n) {
			scope := reactive.ScopeOf(ctx)
			scope.Go(func() {
				_, cleanup := c.runUnder(ctx)
				scope.Report(cleanup)
			})
		}
	})
}

// claim follows an attachment, and reports whether the caller is to connect.
func (p *Connectable[T]) claim(c *connection[T], n int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c.connected || c.fan.Len() < n {
		return false
	}
	c.connected = true
	return true
}

// RefCount connects when n have subscribed, and disconnects when the last has
// left. A subscriber who comes after the end connects anew.
func (p *Connectable[T]) RefCount(n int) Source[T] {
	check.Positive("RefCount", "n", n)
	return p.source(func(run *stream.Run, out stream.Out[T], down stream.Down) {
		p.join(p.enter(hasEnded), n, run, out, down)
	})
}

func (p *Connectable[T]) enter(stale func(*connection[T]) bool) *connection[T] {
	c := p.lock(stale)
	defer p.mu.Unlock()
	c.subscribers++
	return c
}

// join attaches a subscriber that has entered c, and connects if it is the nth.
func (p *Connectable[T]) join(c *connection[T], n int, run *stream.Run, out stream.Out[T], down stream.Down) {
	c.fan.Attach(run, out, &member[T]{Relay: stream.Relay{Down: down}, of: p, in: c, scope: run.Scope})
	if p.claim(c, n) {
		c.connect(context.Background())
	}
}

// A member is a counted subscriber. It leaves as it cancels, for a stage such as Retry
// may subscribe again before its end has come, and must not join the run it gave up.
type member[T any] struct {
	stream.Relay
	of    *Connectable[T]
	in    *connection[T]
	scope *reactive.Scope

	left, last bool // under the lock of the Connectable
}

func (m *member[T]) OnSubscribe(up reactive.Subscription) { m.Interpose(up, m) }

func (m *member[T]) Cancel() {
	last := m.leave()
	if m.Up.Cancel(); last {
		m.in.Cancel() // before the next connection, as the source may allow only one
	}
}

// OnEnd makes the last subscriber disconnect, and wait for the shared run.
func (m *member[T]) OnEnd(end error) {
	if m.leave() {
		m.in.disconnect(m.scope)
	}
	m.Down.OnEnd(end)
}

func (m *member[T]) leave() (last bool) {
	p, c := m.of, m.in
	p.mu.Lock()
	defer p.mu.Unlock()
	if !m.left {
		c.subscribers--
		m.left, m.last = true, c.subscribers == 0 && !c.awaited
		if c.awaited = c.awaited || m.last; m.last && p.current == c && !c.Stopped() {
			p.current = nil
		}
	}
	return m.last
}

func (c *connection[T]) disconnect(waiter *reactive.Scope) {
	c.Cancel()
	waiter.Go(func() {
		_, cleanup := c.wait()
		waiter.Report(cleanup)
	})
}

// PublishWith gives fn a shared view of src for each subscriber, and connects it
// once fn's result has been subscribed to.
func PublishWith[T, R any](src Source[T], fn func(Source[T]) Source[R], config Sharing) Source[R] {
	check.NotNil(config.Name, "fn", fn != nil)
	return stream.New(config.Name, stream.Traits{}, func(run *stream.Run, out stream.Out[R], down stream.Down) {
		c := newConnection(src, config)
		var result Source[R]
		if err := reactive.Try(func() error { result = fn(stream.New("Shared", stream.Traits{}, c.fan.Attach)); return nil }); err != nil {
			result = Error[R](err)
		}
		result.Attach(run, out, stream.BeforeEnd(down, func() { c.disconnect(run.Scope) }))
		c.connect(run.Values())
	})
}

package operators

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// connection is one run of a shared upstream. It emits on a goroutine of its
// own, so that no subscriber is kept working for the others after it has left.
type connection[T any] struct {
	stream.Pump
	config Sharing
	src    Source[T]
	fan    stream.Fan[T]
	turns  dispatcher
	in     feed[T]
	opened bool

	scope   reactive.Scope
	run     atomic.Pointer[stream.Run] // upstream's, once connected
	endedAt time.Time                  // written before the fan closes

	// Under the lock of the Connectable.
	subscribers int
	connected   bool
	awaited     bool
}

func newConnection[T any](src Source[T], config Sharing) *connection[T] {
	// A source may make a whole prefetch inside one request. If the loop's worker
	// made that, the subscribers would get nothing meanwhile, and could not leave.
	if src.Traits.Mode != stream.Sync && !config.Single {
		src = stream.Named(SubscribeOn(src, config.worker()), "")
	}
	c := &connection[T]{src: src, config: config}
	run := stream.NewRun(context.Background(), &c.scope)
	c.Init(&run, c, c)
	c.fan.Init(&c.Pump, config.History)
	c.turns.init(&c.Pump, config.worker(), c)
	c.Start()
	return c
}

// connect subscribes upstream, with the values of ctx, until that ends.
func (c *connection[T]) connect(ctx context.Context) {
	c.run.Store(c.fan.Junction.Upstream(stream.NewRun(ctx, &c.scope)))
	c.Wake()
}

func (c *connection[T]) idle() bool { return c.run.Load() == nil && c.fan.Len() == 0 }

func (c *connection[T]) Drain() {
	if run := c.run.Load(); run != nil && !c.opened {
		c.opened = true
		c.in.open(run, &c.Pump, c.src, c.config.Prefetch)
		c.in.attach()
		c.fan.DiscardTo(c.in.Discard)
	}
	for wanted := c.fan.Serve(); c.opened && !c.Stopped(); wanted = c.fan.Serve() {
		run := c.in.peek()
		if len(run) == 0 {
			if ended, end := c.in.ended(); ended {
				c.Finish(end)
			}
			return
		}
		if wanted == 0 {
			return
		}
		c.send(run[:min(int64(len(run)), wanted)])
	}
}

func (c *connection[T]) send(run []T) {
	if run = run[:min(len(run), maxSlice)]; !c.config.Single && c.fan.Store(run) {
		c.in.taken += len(run)
		return
	}
	for _, item := range run {
		if err := c.fan.Refusal(item); err != nil {
			c.Finish(err)
			return
		}
		if c.in.taken++; c.config.Single {
			c.Finish(nil) // first, so that a subscriber who then leaves cancels nothing
		}
		if !c.fan.Send(item) || c.Stopped() {
			return
		}
	}
}

func (c *connection[T]) Halt() { c.in.Cancel() }

func (c *connection[T]) Release(reason reactive.Reason) {
	c.in.release(reason)
	c.fan.Serve()
}

func (c *connection[T]) OnSubscribe(reactive.Subscription) {}

func (c *connection[T]) OnEnd(end error) {
	c.endedAt = time.Now()
	c.fan.Close(end)
}

// wait returns the run's result once nothing of it is left running.
func (c *connection[T]) wait() (end, cleanup error) {
	cleanup = c.scope.Wait()
	_, end = c.fan.Ended()
	return end, cleanup
}

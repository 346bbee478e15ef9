package operators

import (
	"context"
	"errors"
	"sync"

	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// calls runs the function of MapAsync on workers that exist only while there is
// work, and lines up the results.
type calls[T, R any, K comparable] struct {
	Calling
	pump          *stream.Pump
	up            *stream.Upstream
	fn            func(context.Context, T) (R, error)
	ctx           context.Context
	cancel        context.CancelFunc
	discardItem   reactive.Discard[T]
	discardResult reactive.Discard[R]
	startWorker   func() // work, bound once, so that a go statement allocates nothing

	mu       sync.Mutex
	ready    queue.FIFO[*call[T, R, K]]
	results  queue.FIFO[*call[T, R, K]] // ordered: all calls; else those that are done
	lastOf   map[K]*call[T, R, K]       // the newest unfinished call of each key
	spare    *call[T, R, K]
	count    int // calls not yet collected
	workers  int
	starting bool            // one worker starts at a time, so quick calls need few
	closed   bool            // no further call starts
	dropping reactive.Reason // set once no further result is wanted
}

type call[T, R any, K comparable] struct {
	item     T
	result   R
	err      error
	key      K
	done     bool
	skipped  bool
	follower *call[T, R, K] // the next of the same key, or the next spare
}

func (c *calls[T, R, K]) init(pump *stream.Pump, up *stream.Upstream, config Calling, fn func(context.Context, T) (R, error)) {
	c.Calling, c.pump, c.up, c.fn, c.startWorker = config, pump, up, fn, c.work
	c.ctx, c.cancel = pump.Run.Context()
	c.discardItem, c.discardResult = stream.DiscardOf[T](pump.Run), stream.DiscardOf[R](pump.Run)
}

// add lines up a call for each item. With a key there is one item.
func (c *calls[T, R, K]) add(key *K, items ...T) {
	c.mu.Lock()
	if c.dropping != 0 {
		reason := c.dropping
		c.mu.Unlock()
		c.discardItem.Items(items, reason)
		return
	}
	for _, item := range items {
		next := c.spare
		if next == nil {
			next = new(call[T, R, K])
		}
		c.spare, next.follower, next.item = next.follower, nil, item
		if !c.Unordered {
			c.results.Push(next)
		}
		if key == nil || !c.follow(*key, next) {
			c.ready.Push(next)
		}
	}
	c.count += len(items)
	c.unlockAndHire()
}

// follow puts next behind the unfinished call of its key, if there is one.
func (c *calls[T, R, K]) follow(key K, next *call[T, R, K]) bool {
	if c.lastOf == nil {
		c.lastOf = make(map[K]*call[T, R, K])
	}
	last := c.lastOf[key]
	c.lastOf[key], next.key = next, key
	if last != nil {
		last.follower = next
	}
	return last != nil
}

func (c *calls[T, R, K]) unlockAndHire() {
	hire := c.ready.Len() > 0 && !c.starting && !c.closed && c.workers < c.Concurrency
	if hire {
		c.starting = true
		c.workers++
	}
	c.mu.Unlock()
	if hire {
		c.pump.Run.Scope.Enter()
		go c.startWorker()
	}
}

func (c *calls[T, R, K]) work() {
	defer c.pump.Run.Scope.Leave()
	var running *call[T, R, K]
	wake := false
	defer func() {
		if running != nil {
			wake = c.lockAndFinish(running, running.result, stream.ErrGoexit)
		}
		c.workers--
		c.mu.Unlock()
		if wake {
			c.pump.Wake()
		}
	}()
	c.mu.Lock()
	c.starting = false
	for c.ready.Len() > 0 && !c.closed {
		current := c.ready.Pop()
		c.unlockAndHire()
		if wake {
			c.pump.Wake()
		}
		running = current
		result, err := c.run(current.item)
		running = nil
		wake = c.lockAndFinish(current, result, err)
	}
}

func (c *calls[T, R, K]) run(item T) (result R, err error) {
	defer catch(&err)
	return c.fn(c.ctx, item)
}

// lockAndFinish files an outcome, and reports whether it is next to be emitted.
func (c *calls[T, R, K]) lockAndFinish(current *call[T, R, K], result R, err error) bool {
	skipped := err != nil && errors.Is(err, reactive.ErrSkip)
	failed := err != nil && !skipped
	switch {
	case skipped:
		c.discardItem.Item(current.item, reactive.Filtered)
	case failed && c.ctx.Err() != nil:
		c.discardItem.Item(current.item, reactive.Cancelled)
	case failed:
		c.discardItem.Item(current.item, reactive.Failed)
	}
	c.mu.Lock()
	if c.dropping != 0 {
		c.abandon(current, result, err)
		return false
	}
	current.result, current.done, current.skipped = result, true, skipped
	if c.Unordered {
		c.results.Push(current)
	}
	if current.follower != nil {
		c.ready.Push(current.follower)
	} else if c.lastOf != nil {
		delete(c.lastOf, current.key)
	}
	if failed {
		current.err = err
		c.fail()
	}
	return failed || *c.results.At(0) == current
}

// fail stops the intake. Earlier calls of an ordered stage must still finish.
func (c *calls[T, R, K]) fail() {
	c.closed = true
	if c.Unordered {
		c.dropping = reactive.Failed
	}
	c.mu.Unlock()
	defer c.mu.Lock()
	if c.Unordered {
		c.cancel()
	}
	c.up.Cancel()
}

// abandon accounts for a call whose outcome came too late, and for those behind it.
func (c *calls[T, R, K]) abandon(current *call[T, R, K], result R, err error) {
	reason := c.dropping
	c.mu.Unlock()
	defer c.mu.Lock()
	if err == nil {
		c.discardResult.Item(result, reason)
	}
	c.pump.Run.LatePanic(err)
	c.discardUnstarted(current.follower, reason)
}

func (c *calls[T, R, K]) discardUnstarted(first *call[T, R, K], reason reactive.Reason) {
	for ; first != nil; first = first.follower {
		c.discardItem.Item(first.item, reason)
	}
}

// collected is what collect found besides results.
type collected struct {
	removed int
	empty   bool
	failure error
}

// collect appends up to n results to hand, in the order they are to be emitted.
func (c *calls[T, R, K]) collect(hand []R, n int) ([]R, collected) {
	var news collected
	c.mu.Lock()
	defer c.mu.Unlock()
	for news.failure == nil && c.canCollect(len(hand) < n) {
		first := c.results.Pop()
		if news.failure = first.err; first.err == nil && !first.skipped {
			hand = append(hand, first.result)
		}
		*first = call[T, R, K]{follower: c.spare}
		c.spare = first
		news.removed++
	}
	c.count -= news.removed
	news.empty = c.count == 0
	return hand, news
}

func (c *calls[T, R, K]) canCollect(wanted bool) bool {
	if c.results.Len() == 0 {
		return false
	}
	first := *c.results.At(0)
	return first.done && (wanted || first.skipped || first.err != nil)
}

func (c *calls[T, R, K]) hasNews(wanted, ended bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.canCollect(wanted) || ended && c.count == 0
}

func (c *calls[T, R, K]) held() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.count
}

func (c *calls[T, R, K]) halt() {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.cancel()
}

// release discards all but the running calls, which their workers abandon.
func (c *calls[T, R, K]) release(reason reactive.Reason) {
	c.mu.Lock()
	c.closed, c.dropping, c.count = true, reason, 0
	ready := c.ready.PopTo(nil, c.ready.Len())
	results := c.results.PopTo(nil, c.results.Len())
	c.mu.Unlock()
	for _, finished := range results {
		if finished.done && finished.err == nil && !finished.skipped {
			c.discardResult.Item(finished.result, reason)
		}
	}
	for _, first := range ready {
		c.discardUnstarted(first, reason)
	}
}

package sink

import (
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// bulkSize is the longest run of queued items that is handed over at once.
const bulkSize = 256

// minCollected is the least capacity with which queueing every item, for a
// boundary to collect, beats handing each one over.
const minCollected = 32

// outlet applies a strategy between any number of producers and one subscriber.
// It is the one implementation of all six.
type outlet[T any] struct {
	stream.Pump
	strategy  Strategy
	out       stream.Out[T]
	discard   reactive.Discard[T]
	passive   bool
	collector *stream.Collector
	// onOverflow tells the producer that the Error strategy has ended the stream.
	onOverflow func()
	refused    int64 // items that used no demand; owner only
	ample      bool  // the demand is as good as unbounded for now; owner only

	// promised is the demand used up or reserved by items that left the queue.
	// It mirrors the pump's own account, for producers to read.
	promised atomic.Int64
	backlog  atomic.Bool // the queue has items, or is closed
	// shedding is set, under mu, while an item would be dropped and nobody would
	// notice. Only a Sink sheds, since it sees each request.
	shedding atomic.Bool
	sheds    bool
	// minded is set once a producer may wait for demand with no item in the queue.
	minded atomic.Bool

	hand []T // the run being emitted

	mu       queue.Lock
	changed  sync.Cond // room, demand or the end
	waiters  int
	queue    queue.Chain[T]
	closed   bool
	finished bool // the end has been reached, so a later stop is no cancellation
	end      error
}

func (o *outlet[T]) init(run *stream.Run, strategy Strategy, out stream.Out[T], down stream.Down, body stream.Body) {
	o.strategy, o.out = strategy, out
	o.discard, o.passive = stream.DiscardOf[T](run), out.IsPassive()
	o.changed.L = &o.mu
	if strategy.capacity == 0 {
		o.mind()
	}
	if strategy.capacity >= minCollected {
		o.collector = stream.CollectorOf(out, &o.Pump)
	}
	o.Init(run, down, body)
	if run.Probe != nil {
		capacity := strategy.capacity
		if capacity == math.MaxInt {
			capacity = -1
		}
		run.Gauge(o.depth, capacity)
	}
}

func (o *outlet[T]) depth() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.queue.Len()
}

// unmet returns the demand that no item outside the queue has used.
func (o *outlet[T]) unmet() int64 { return o.Requested().Less(o.promised.Load()) }

// wanted is unmet() > 0, small enough to be inlined.
func (o *outlet[T]) wanted() bool { return o.Requested().Load() > o.promised.Load() }

// offer delivers, queues or discards item. It reports false once the stream has ended.
func (o *outlet[T]) offer(item T) bool {
	if o.collector == nil && !o.backlog.Load() {
		if o.wanted() {
			if o.TryOwn() && o.emitDirectly(item) {
				return !o.Stopped()
			}
		} else if o.strategy.whenFull == dropNewest && !o.sheds && !o.Stopped() {
			o.discard.Item(item, reactive.Overflow)
			return true
		}
	}
	o.mu.Lock()
	held := o.queue.Len()
	if held == 0 || held >= o.strategy.capacity-1 || o.closed || !o.queue.TryPush(item) {
		return o.enqueue(item)
	}
	// The items ahead have been announced, and whoever takes them takes this one too.
	o.mu.Unlock()
	return true
}

func (o *outlet[T]) emitDirectly(item T) (taken bool) {
	defer o.Disown()
	if o.backlog.Load() || !o.Ready() {
		return false
	}
	taken = true
	counted := !o.ample && o.Demand() != reactive.Unbounded
	if counted {
		o.promised.Add(1)
	}
	if used := o.out.Sender()(item); counted && used {
		o.Spend(true)
	} else if counted {
		o.refused++
		o.promised.Add(-1)
		if o.backlog.Load() || o.minded.Load() {
			o.Wake() // another producer may be waiting for the demand given back
		}
	}
	return true
}

// enqueue applies the strategy, and unlocks.
func (o *outlet[T]) enqueue(item T) bool {
	capacity := o.strategy.capacity
	for !o.closed {
		held := o.queue.Len()
		if held < capacity || held == 0 && o.wanted() {
			o.queue.Push(item)
			if held == 0 {
				o.backlog.Store(true)
			}
			o.mu.Unlock()
			// Without demand there is nothing to drain, and Request wakes the loop.
			if wanted := o.wanted(); wanted && o.collector != nil && held+1 < capacity {
				o.collector.Offer()
			} else if wanted {
				o.Wake()
			}
			return !o.Stopped()
		}
		// While demand covers the excess, this is no overflow: the subscriber is
		// only busy with another producer's item.
		if o.strategy.whenFull != wait && o.unmet() <= int64(held-capacity) {
			return o.overflow(item)
		}
		o.await()
	}
	reason := stream.ReasonFor(o.end)
	o.mu.Unlock()
	o.discard.Item(item, reason)
	return false
}

// overflow applies a lossy strategy to a full queue, and unlocks.
func (o *outlet[T]) overflow(item T) bool {
	switch o.strategy.whenFull {
	case dropOldest:
		item = o.queue.Shift(item)
	case dropNewest:
		if o.sheds && !o.wanted() {
			o.shedding.Store(true)
		}
	case fail:
		o.closeLocked(fmt.Errorf("%w: more than %d items waited for demand", reactive.ErrOverflow, o.strategy.capacity))
		o.mu.Unlock()
		o.discard.Item(item, reactive.Failed)
		o.onOverflow()
		o.Wake()
		return false
	}
	o.mu.Unlock()
	o.discard.Item(item, reactive.Overflow)
	return true
}

func (o *outlet[T]) stopShedding() {
	if o.shedding.Load() {
		o.shedding.Store(false)
	}
}

// mind must come before a look at the demand that its caller then waits on.
func (o *outlet[T]) mind() {
	if !o.minded.Load() {
		o.minded.Store(true)
	}
}

func (o *outlet[T]) await() {
	o.waiters++
	o.changed.Wait()
}

func (o *outlet[T]) notify() {
	if o.waiters > 0 {
		o.waiters = 0
		o.changed.Broadcast()
	}
}

// close ends the stream after the queued items. It reports whether it was open.
func (o *outlet[T]) close(end error) bool {
	o.mu.Lock()
	open := o.closeLocked(end)
	o.mu.Unlock()
	o.Wake()
	return open
}

func (o *outlet[T]) closeLocked(end error) bool {
	if o.closed {
		return false
	}
	o.closed, o.end = true, end
	o.stopShedding()
	o.backlog.Store(true)
	o.notify()
	return true
}

// drain returns how many items it emitted.
func (o *outlet[T]) drain() (emitted int) {
	for o.takeRun() {
		stream.Emit(&o.Pump, &o.out, o.hand)
		if o.Taken < len(o.hand) {
			break // stopped; Release discards the rest
		}
		if o.Demand() != reactive.Unbounded && o.promised.Load() != o.Used() {
			o.refused += o.promised.Load() - o.Used()
			o.promised.Store(o.Used()) // refused items give their demand back
		}
		emitted += o.Taken
		clear(o.hand)
		o.hand = o.hand[:0]
	}
	return emitted
}

// takeRun moves the next items from the queue to the hand, or finishes the stream.
func (o *outlet[T]) takeRun() bool {
	n := o.Demand()
	if o.Stopped() {
		return false
	}
	// Items in the hand are outside the capacity, so user code gets one at a time.
	if n = min(n, bulkSize); !o.passive {
		n = min(n, 1)
	}
	o.mu.Lock()
	o.stopShedding() // a refused item may have given demand back
	o.hand, o.Taken = o.queue.PopTo(o.hand, int(n)), 0
	if len(o.hand) > 0 && o.Demand() != reactive.Unbounded {
		o.promised.Add(int64(len(o.hand)))
	}
	empty, closed, end := o.queue.Len() == 0, o.closed, o.end
	if empty && !closed && len(o.hand) > 0 {
		o.backlog.Store(false)
	}
	finished := len(o.hand) == 0 && empty && closed
	o.finished = finished && !stream.IsCancelled(end)
	o.notify()
	o.mu.Unlock()
	if finished {
		o.Finish(end)
	}
	return len(o.hand) > 0
}

// Release implements [stream.Body].
func (o *outlet[T]) Release(reason reactive.Reason) {
	o.mu.Lock()
	o.closeLocked(stream.ErrCancelled) // Halt may still be on its way
	held := o.queue.PopTo(o.hand[min(o.Taken, len(o.hand)):], o.queue.Len())
	o.hand = nil
	o.mu.Unlock()
	o.discard.Items(held, reason)
}

package operators

import (
	"context"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/demand"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/scheduler"
)

// Calling configures [MapAsync] and [MapByKey].
type Calling struct {
	Name        string // for errors and observers
	Concurrency int    // calls at a time
	// ReadAhead is how many items it holds beyond its concurrency. Zero means the
	// default: 256, or none behind a Latest stage.
	ReadAhead int
	Unordered bool // emit results as they come
}

// MapAsync emits fn's result for each item, with many calls running at once.
func MapAsync[T, R any](src Source[T], fn func(context.Context, T) (R, error), config Calling) Source[R] {
	return concurrently[T, R, struct{}](src, nil, fn, config)
}

// MapByKey is an unordered [MapAsync] in which the calls and results of items
// with the same key stay in order.
func MapByKey[T, R any, K comparable](src Source[T], key func(T) K, fn func(context.Context, T) (R, error), config Calling) Source[R] {
	check.NotNil(config.Name, "key", key != nil)
	config.Unordered = true
	return concurrently(src, key, fn, config)
}

func concurrently[T, R any, K comparable](src Source[T], key func(T) K, fn func(context.Context, T) (R, error), config Calling) Source[R] {
	check.Positive(config.Name, "concurrency", config.Concurrency)
	check.NotNegative(config.Name, "prefetch", config.ReadAhead)
	check.NotNil(config.Name, "fn", fn != nil)
	if config.ReadAhead == 0 && !src.Traits.Latest {
		config.ReadAhead = DefaultPrefetch
	}
	traits := stream.Traits{Ahead: stream.AheadBy(config.ReadAhead)}
	return stream.New(config.Name, traits, func(run *stream.Run, out stream.Out[R], down stream.Down) {
		m := &mapAsync[T, R, K]{out: out}
		m.Init(run, down, m)
		m.calls.init(&m.Pump, &m.up, config, fn)
		// Workers never emit, so a slow subscriber takes none of them away.
		m.turns.init(&m.Pump, scheduler.Single(scheduler.Named(config.Name)), m)
		if run.Probe != nil {
			run.Gauge(m.calls.held, int(m.window()))
		}
		if key == nil {
			src.Attach(run, stream.FuncAndBulk(func(item T) bool { m.calls.add(nil, item); return true }, m), m)
			return
		}
		keyOf := stream.Guard(m.calls.discardItem, func(item T) K {
			k := key(item)
			if k != k { //nolint:gocritic // true for NaN, and panics for a key that cannot be compared
				panic("sluice: " + config.Name + ": a key is not equal to itself")
			}
			return k
		})
		src.Attach(run, stream.Func(func(item T) bool {
			k := keyOf(item)
			m.calls.add(&k, item)
			return true
		}), m)
	})
}

// mapAsync emits the results of its calls, and keeps their window full.
type mapAsync[T, R any, K comparable] struct {
	stream.Pump
	turns  dispatcher
	up     stream.Upstream
	ending stream.Ending
	calls  calls[T, R, K]
	out    stream.Out[R]
	hand   []R // the results being emitted
	freed  int // places in the window that are not yet requested again
}

func (m *mapAsync[T, R, K]) window() int64 {
	return demand.Add(int64(m.calls.Concurrency), int64(m.calls.ReadAhead))
}

func (m *mapAsync[T, R, K]) OnSubscribe(up reactive.Subscription) {
	m.up.Set(up)
	up.Request(m.window())
	m.Start()
}

func (m *mapAsync[T, R, K]) Passive() {}

func (m *mapAsync[T, R, K]) TakeAll(items []T, c *stream.Cursor) {
	m.calls.add(nil, stream.TakeUpTo(c, items, len(items))...)
}

func (m *mapAsync[T, R, K]) OnEnd(end error) {
	m.ending.Set(end)
	m.Wake()
}

func (m *mapAsync[T, R, K]) idle() bool {
	ended, _ := m.ending.Get()
	return !m.calls.hasNews(m.Ready(), ended)
}

func (m *mapAsync[T, R, K]) Drain() {
	for !m.Stopped() {
		ended, end := m.ending.Get()
		var news collected
		m.Taken = 0
		m.hand, news = m.calls.collect(m.hand, int(min(m.Demand(), maxSlice)))
		if len(m.hand) > 0 {
			if stream.Emit(&m.Pump, &m.out, m.hand); m.Taken < len(m.hand) {
				return // stopped; Release discards the rest
			}
			clear(m.hand)
			m.hand = m.hand[:0]
		}
		switch {
		case news.failure != nil:
			m.Finish(news.failure)
		case ended && news.empty:
			m.Finish(end)
		case news.removed == 0:
			return
		case !ended:
			m.replenish(news.removed)
		}
	}
}

func (m *mapAsync[T, R, K]) replenish(n int) {
	if m.freed += n; m.freed >= stream.Replenish(m.calls.ReadAhead) {
		request := int64(m.freed)
		m.freed = 0
		// A synchronous source works inside Request, and results must not wait for it.
		m.Run.Scope.Go(func() { m.up.Request(request) })
	}
}

func (m *mapAsync[T, R, K]) Halt() {
	m.calls.halt()
	m.up.Cancel()
}

func (m *mapAsync[T, R, K]) Release(reason reactive.Reason) {
	m.calls.discardResult.Items(m.hand[min(m.Taken, len(m.hand)):], reason)
	m.hand = nil
	m.calls.release(reason)
}

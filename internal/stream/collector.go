package stream

import "sync/atomic"

// A Collector is a [Passive] boundary that fetches a producer's queued items
// itself, in runs, whenever it has none. That spares the producer a hand-over
// per item, and no item waits for another.
type Collector struct {
	consumer, feeder interface{ Wake() }
	offered          atomic.Bool
}

// CollectorOf returns the Collector behind out, which will wake feeder to fetch
// its items, or nil. Call it before OnSubscribe, and only once per Out.
func CollectorOf[T any](out Out[T], feeder interface{ Wake() }) *Collector {
	in, ok := out.bulk.(*passiveInlet[T])
	if !ok || in.collector.feeder != nil {
		return nil
	}
	in.collector.consumer, in.collector.feeder = in.waker, feeder
	return in.collector
}

// Offer tells the boundary that the feeder has queued a requested item.
func (c *Collector) Offer() {
	if !c.offered.Load() {
		c.wake()
	}
}

func (c *Collector) wake() {
	c.offered.Store(true)
	c.consumer.Wake()
}

// Offered reports whether there is something to fetch.
func (c *Collector) Offered() bool { return c.offered.Load() }

// Fetch has the feeder hand over what it offered. For the boundary's owner.
func (c *Collector) Fetch() {
	if c.offered.Load() {
		c.offered.Store(false)
		c.feeder.Wake()
	}
}

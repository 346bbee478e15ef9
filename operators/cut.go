package operators

import (
	"fmt"
	"time"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// Cutting says where one batch or window ends and the next begins. Each field
// that is set can end it.
type Cutting struct {
	Name     string        // for errors and observers
	Size     int           // items
	MaxWait  time.Duration // from its first item
	Boundary Trigger       // each signal; its end is the stream's end
	Before   bool          // for [CutUntil]: the matching item begins the next one
	Limit    int           // unread items of windows; zero means the default
}

// A Rule makes, for each subscription, the function that judges each item. That
// is told whether the item would be the first of its batch.
type Rule[T any] func() func(item T, first bool) (cut, error)

type cut uint8

const (
	cutNot    cut = iota
	cutAfter      // the item is the last of its batch
	cutBefore     // the item is the first of the next
	cutOut        // the item ends the batch, and belongs to none
)

func cutIf(condition bool, where cut) (cut, error) {
	if condition {
		return where, nil
	}
	return cutNot, nil
}

// CutUntil cuts at each item that matches.
func CutUntil[T any](match func(T) bool, config Cutting) Rule[T] {
	check.NotNil(config.Name, "match", match != nil)
	where := cutAfter
	if config.Before {
		where = cutBefore
	}
	return func() func(T, bool) (cut, error) {
		return func(item T, _ bool) (cut, error) { return cutIf(match(item), where) }
	}
}

// CutWhile cuts at each item that keep refuses, and leaves that item out.
func CutWhile[T any](keep func(T) bool, config Cutting) Rule[T] {
	check.NotNil(config.Name, "keep", keep != nil)
	return func() func(T, bool) (cut, error) {
		return func(item T, _ bool) (cut, error) { return cutIf(!keep(item), cutOut) }
	}
}

// CutChanged cuts between items whose keys differ.
func CutChanged[T any, K comparable](key func(T) K, config Cutting) Rule[T] {
	check.NotNil(config.Name, "key", key != nil)
	return func() func(T, bool) (cut, error) {
		var last K
		return func(item T, first bool) (cut, error) {
			previous := last
			last = key(item)
			return cutIf(!first && last != previous, cutBefore)
		}
	}
}

// CutWeight cuts so that no batch weighs more than most.
func CutWeight[T any](most int, weigh func(T) int, config Cutting) Rule[T] {
	check.Positive(config.Name, "most", most)
	check.NotNil(config.Name, "weigh", weigh != nil)
	return func() func(T, bool) (cut, error) {
		room := most
		return func(item T, first bool) (cut, error) {
			weight := weigh(item)
			switch {
			case weight < 0:
				return cutNot, fmt.Errorf("sluice: %s: an item weighs %d", config.Name, weight)
			case weight > most:
				return cutNot, fmt.Errorf("%w: %s: one item weighs %d, and the most is %d", reactive.ErrOverflow, config.Name, weight, most)
			case first:
				room = most
			case weight > room:
				room = most - weight
				return cutBefore, nil
			}
			room -= weight
			return cutIf(room == 0, cutAfter)
		}
	}
}

// deadline ends the current batch or window by time, or by a boundary's signal.
type deadline struct {
	clock    clock
	maxWait  time.Duration
	due      time.Duration
	boundary trigger
	bounded  bool
	struck   bool // the boundary has fired since the batch began
}

func (d *deadline) open(p *stream.Pump, config Cutting) {
	if d.maxWait = config.MaxWait; d.maxWait > 0 {
		d.clock = newClock()
	}
	if d.bounded = config.Boundary != nil; d.bounded {
		d.boundary.open(p, config.Boundary)
	}
}

// begin is called with the first item.
func (d *deadline) begin(p *stream.Pump) {
	if d.struck = false; d.maxWait > 0 {
		now := d.clock.now()
		d.due = later(now, d.maxWait)
		d.clock.wakeBy(p, now, d.due)
	}
}

// poll takes the boundary's signal, and reports its end.
func (d *deadline) poll() (ended bool, end error) {
	if !d.bounded {
		return false, nil
	}
	ended, end = d.boundary.ending.Get()
	if d.boundary.fired.Load() {
		d.boundary.fired.Store(false)
		d.struck = true
		d.boundary.Request(1)
	}
	return ended, end
}

// passed reports whether the batch that has begun is to end.
func (d *deadline) passed(p *stream.Pump) bool {
	return d.struck || d.maxWait > 0 && d.clock.reached(p, d.due)
}

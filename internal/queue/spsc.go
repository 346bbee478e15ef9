// Package queue has the queues behind every asynchronous boundary. They start
// empty and grow with use, so a huge capacity costs nothing up front; the bound
// is their user's, who knows the demand. Each zero value is ready for use,
// as is that of [Lock].
package queue

import (
	"math/bits"
	"sync/atomic"
)

const (
	minRing = 4
	// maxRing keeps a burst from pinning memory: longer queues chain rings,
	// and each is freed once read.
	maxRing = 4096
)

// ringFor returns the size of a ring that holds n items.
func ringFor(n int) int { return max(minRing, 1<<bits.Len(uint(n-1))) }

// SPSC is a lock-free queue for one producer and one consumer at a time.
type SPSC[T any] struct {
	tail    atomic.Int64
	writing *ring[T]
	room    int64 // the tail may reach this without another look at the head

	_ [40]byte // keeps the two sides on different cache lines

	head    atomic.Int64
	reading *ring[T]
}

type ring[T any] struct {
	slots []T   // a power of two
	first int64 // position of the first item stored here
	next  atomic.Pointer[ring[T]]
}

// Push adds an item. Producer only.
func (q *SPSC[T]) Push(item T) {
	tail := q.tail.Load()
	if tail == q.room {
		q.makeRoom(tail, 1)
	}
	slots := q.writing.slots
	slots[int(tail)&(len(slots)-1)] = item
	q.tail.Store(tail + 1)
}

// PushAll adds a run of items, and publishes once per contiguous part. Producer only.
func (q *SPSC[T]) PushAll(items []T) {
	for tail := q.tail.Load(); len(items) > 0; {
		if tail == q.room {
			q.makeRoom(tail, len(items))
		}
		slots := q.writing.slots
		n := copy(slots[int(tail)&(len(slots)-1):], items[:min(int64(len(items)), q.room-tail)])
		items = items[n:]
		tail += int64(n)
		q.tail.Store(tail)
	}
}

func (q *SPSC[T]) makeRoom(tail int64, wanted int) {
	old, size := q.writing, ringFor(wanted)
	if old != nil {
		q.room = max(q.head.Load(), old.first) + int64(len(old.slots))
		if q.room > tail {
			return
		}
		size = max(size, 4*len(old.slots))
	}
	q.writing = &ring[T]{slots: make([]T, min(size, maxRing)), first: tail}
	q.room = tail + int64(len(q.writing.slots))
	if old == nil {
		q.reading = q.writing // the consumer reads this only once the tail has moved
	} else {
		old.next.Store(q.writing)
	}
}

// Peek returns the oldest items that lie side by side, valid until Drop. It is
// empty only if the queue is. Consumer only.
func (q *SPSC[T]) Peek() []T {
	head, end := q.head.Load(), q.tail.Load()
	if head == end {
		return nil
	}
	next := q.reading.next.Load()
	if next != nil && next.first == head {
		q.reading = next
		next = next.next.Load()
	}
	if next != nil {
		end = min(end, next.first)
	}
	slots := q.reading.slots
	run := slots[int(head)&(len(slots)-1):]
	return run[:min(int64(len(run)), end-head)]
}

// Drop removes items, which must be a prefix of what Peek returned. Consumer only.
func (q *SPSC[T]) Drop(items []T) {
	clear(items)
	q.head.Store(q.head.Load() + int64(len(items)))
}

// Pop removes and returns the oldest item. Consumer only.
func (q *SPSC[T]) Pop() (item T, ok bool) {
	run := q.Peek()
	if len(run) == 0 {
		return item, false
	}
	item = run[0]
	q.Drop(run[:1])
	return item, true
}

// Len returns the number of items. It is safe from any goroutine.
func (q *SPSC[T]) Len() int {
	head := q.head.Load()
	return int(q.tail.Load() - head)
}

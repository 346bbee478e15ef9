package queue

import "sync"

// MPSC is a queue for many producers and one consumer at a time. Producers take
// turns; the consumer never waits for them.
type MPSC[T any] struct {
	producers sync.Mutex
	items     SPSC[T]
}

// Push adds an item.
func (q *MPSC[T]) Push(item T) {
	q.producers.Lock()
	q.items.Push(item)
	q.producers.Unlock()
}

// Pop removes and returns the oldest item. Consumer only.
func (q *MPSC[T]) Pop() (T, bool) { return q.items.Pop() }

// Len returns the number of items. It is safe from any goroutine.
func (q *MPSC[T]) Len() int { return q.items.Len() }

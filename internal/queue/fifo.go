package queue

// FIFO is a queue for use under a lock, or by the owner of a drain loop.
type FIFO[T any] struct {
	slots      []T // a power of two
	head, size int
}

// Len returns the number of items.
func (q *FIFO[T]) Len() int { return q.size }

// At returns the place of the item that has i older ones before it.
func (q *FIFO[T]) At(i int) *T { return &q.slots[(q.head+i)&(len(q.slots)-1)] }

// Push adds an item.
func (q *FIFO[T]) Push(item T) {
	if q.size == len(q.slots) {
		q.resize(max(minRing, 2*q.size))
	}
	*q.At(q.size) = item
	q.size++
}

// PushAll adds a run of items, which must not be empty.
func (q *FIFO[T]) PushAll(items []T) {
	if size := q.size + len(items); size > len(q.slots) {
		q.resize(ringFor(size))
	}
	n := copy(q.slots[(q.head+q.size)&(len(q.slots)-1):], items)
	copy(q.slots, items[n:])
	q.size += len(items)
}

// Pop removes and returns the oldest item. The queue must not be empty.
func (q *FIFO[T]) Pop() T {
	var zero T
	place := q.At(0)
	item := *place
	*place = zero
	q.head++
	q.size--
	if len(q.slots) > maxRing && q.size < len(q.slots)/8 {
		q.resize(len(q.slots) / 2)
	}
	return item
}

// Peek returns the oldest items that lie side by side, valid until the queue
// changes. The queue must not be empty.
func (q *FIFO[T]) Peek() []T {
	run := q.slots[q.head&(len(q.slots)-1):]
	return run[:min(len(run), q.size)]
}

// Drop removes the first n of the items that Peek returns.
func (q *FIFO[T]) Drop(n int) {
	clear(q.Peek()[:n])
	q.head += n
	if q.size -= n; q.size == 0 && len(q.slots) > maxRing {
		q.slots = nil
	}
}

// PopTo moves up to n of the oldest items to the end of dst.
func (q *FIFO[T]) PopTo(dst []T, n int) []T {
	for n = min(n, q.size); n > 0; {
		run := q.Peek()
		run = run[:min(len(run), n)]
		dst = append(dst, run...)
		q.Drop(len(run))
		n -= len(run)
	}
	return dst
}

func (q *FIFO[T]) resize(capacity int) {
	size := q.size
	slots := q.PopTo(make([]T, 0, capacity), size)
	q.slots, q.head, q.size = slots[:capacity], 0, size
}

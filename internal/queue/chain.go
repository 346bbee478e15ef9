package queue

// Chain is a [FIFO] that may grow very long. Past maxRing items it adds rings,
// so that no push copies the whole queue, and each ring is freed once read.
type Chain[T any] struct {
	newest FIFO[T]
	older  FIFO[FIFO[T]]
	before int // items in older
	spare  []T // the ring that was read last
}

// Len returns the number of items.
func (q *Chain[T]) Len() int { return q.before + q.newest.size }

// TryPush is Push if that needs no more memory. It is small enough to be inlined.
func (q *Chain[T]) TryPush(item T) bool {
	ring := &q.newest
	if ring.size == len(ring.slots) {
		return false
	}
	ring.slots[(ring.head+ring.size)&(len(ring.slots)-1)] = item
	ring.size++
	return true
}

// Push adds an item.
func (q *Chain[T]) Push(item T) {
	if q.newest.size == maxRing {
		q.older.Push(q.newest)
		q.before += maxRing
		if q.newest, q.spare = (FIFO[T]{slots: q.spare}), nil; q.newest.slots == nil {
			q.newest.slots = make([]T, maxRing)
		}
	}
	q.newest.Push(item)
}

// Shift removes and returns the oldest item, and adds item. The queue must not be empty.
func (q *Chain[T]) Shift(item T) (oldest T) {
	if q.before > 0 {
		oldest = q.older.At(0).Pop()
		q.took(1)
		q.Push(item)
		return oldest
	}
	var zero T
	ring := &q.newest
	oldest, *ring.At(0) = *ring.At(0), zero
	*ring.At(ring.size) = item
	ring.head++
	return oldest
}

// PopTo moves up to n of the oldest items to the end of dst.
func (q *Chain[T]) PopTo(dst []T, n int) []T {
	for n > 0 && q.before > 0 {
		ring := q.older.At(0)
		run := min(n, ring.size)
		dst, n = ring.PopTo(dst, run), n-run
		q.took(run)
	}
	return q.newest.PopTo(dst, n)
}

// took follows the removal of n items from the oldest ring.
func (q *Chain[T]) took(n int) {
	if q.before -= n; q.older.At(0).size == 0 {
		q.spare = q.older.Pop().slots
	}
}

package writer

import "sync"

// firstRequest is small because nothing is known yet of the rows' size.
const firstRequest = 4

// A window decides how many items a run can hold, and so may request. Its lock
// is the run's, and all methods but snapshot need it held.
type window struct {
	mu                sync.Mutex
	maxRows, maxBytes int
	rows, bytes       int // accepted and not yet settled
	demand            int // requested and not yet received
	lowDemand         int // where to ask again
	received          int // up to maxRows
	rowSize           int // the largest of late
	changed           signal
}

// A signal wakes one goroutine, and remembers one call.
type signal chan struct{}

func (b signal) notify() {
	select {
	case b <- struct{}{}:
	default:
	}
}

func (w *window) arrive() {
	w.received = min(w.received+1, w.maxRows)
	if w.demand--; w.demand == w.lowDemand || w.demand == 0 {
		w.changed.notify()
	}
}

func (w *window) hold(rows, size int) {
	w.rows += rows
	w.bytes += size
	w.rowSize = max(size, w.rowSize-w.rowSize/256-1)
}

func (w *window) release(rows, bytes int) {
	w.rows -= rows
	w.bytes -= bytes
}

// grant returns how many more items to request, and counts them as requested.
func (w *window) grant() int {
	room := min(w.maxRows-w.rows, (w.maxBytes-w.bytes)/max(w.rowSize, 1), max(firstRequest, 2*w.received))
	if w.rows < w.maxRows && w.bytes < w.maxBytes {
		room = max(room, 1) // or one huge row would keep the batches after it from filling
	}
	n := max(room-w.demand, 0)
	if n > 0 {
		w.demand += n
		w.lowDemand = w.demand / 2
	}
	return n
}

func (w *window) snapshot() (held, demand int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.rows, max(w.demand, 0)
}

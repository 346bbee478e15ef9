package writer

import (
	"sync"
	"sync/atomic"
	"time"
)

const turnsAfterDeadlock = time.Minute

// turns has the writers write one at a time for a while after a deadlock. If their
// partitions have keys in common, nearly every transaction would meet the next.
type turns struct {
	mu    sync.Mutex
	until atomic.Pointer[time.Time]
}

func (t *turns) noteDeadlock() { t.until.Store(new(time.Now().Add(turnsAfterDeadlock))) }

// take waits for the caller's turn, if there are turns, and reports whether to release it.
func (t *turns) take() bool {
	if until := t.until.Load(); until == nil || time.Now().After(*until) {
		return false
	}
	t.mu.Lock()
	return true
}

func (t *turns) release() { t.mu.Unlock() }

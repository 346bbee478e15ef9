package scheduler

import (
	"cmp"
	"log/slog"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/reactive"
)

// pool runs tasks in order of arrival, in at most limit slots.
type pool struct {
	name     string
	limit    int
	logger   *slog.Logger // nil for the default one
	watch    *watchdog    // of an event loop; else nil
	patience time.Duration
	waiting  atomic.Int64 // len(tasks), for a look without the lock

	mu    sync.Mutex
	tasks queue.FIFO[func(Worker)]
	free  []*slot
	slots int
}

type slot struct {
	pool  *pool
	name  string
	first func(Worker)
	start func() // work, bound once, so that a go statement allocates nothing
}

func newPool(name string, limit int, options []Option) *pool {
	p := &pool{name: name, limit: limit}
	for _, option := range options {
		check.NotNil("scheduler", "option", option != nil)
		option(p)
	}
	return p
}

func (p *pool) log() *slog.Logger { return cmp.Or(p.logger, slog.Default()) }

func (p *pool) Schedule(task func(Worker)) {
	check.NotNil("Schedule", "task", task != nil)
	p.mu.Lock()
	s := p.takeSlot()
	if s == nil {
		p.tasks.Push(task)
		p.waiting.Add(1)
	}
	p.mu.Unlock()
	if s != nil {
		s.first = task
		go s.start()
	}
}

func (p *pool) takeSlot() *slot {
	if last := len(p.free) - 1; last >= 0 {
		s := p.free[last]
		p.free = p.free[:last]
		return s
	}
	if p.slots == p.limit {
		return nil
	}
	p.slots++
	s := &slot{pool: p, name: p.name + "-" + strconv.Itoa(p.slots)}
	s.start = s.work
	return s
}

func (s *slot) work() {
	growStack(0)
	task := s.first
	s.first = nil
	defer func() {
		if task != nil {
			s.survive(recover())
		}
	}()
	for watch := s.pool.watch; task != nil; task = s.pool.nextTask(s) {
		watch.start()
		task(Worker{s})
		watch.stop()
	}
}

// survive keeps the slot going after a task that panicked or ended its goroutine.
func (s *slot) survive(value any) {
	s.pool.watch.stop()
	if value != nil {
		s.pool.logPanic(reactive.Recovered(value))
	}
	if task := s.pool.nextTask(s); task != nil {
		s.first = task
		go s.start()
	}
}

func (p *pool) logPanic(err *reactive.PanicError) {
	p.log().Error("sluice: a task panicked", "scheduler", p.name, "error", err, "stack", string(err.Stack))
}

// growStack makes a new goroutine's stack large enough for a pipeline while it
// has no frames to move. Growing deep inside one costs several times as much.
//
//go:noinline
func growStack(i int) byte {
	var room [3 << 10]byte
	return room[i]
}

// nextTask returns the oldest waiting task, or frees the slot and returns nil.
func (p *pool) nextTask(s *slot) func(Worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.tasks.Len() == 0 {
		p.free = append(p.free, s)
		return nil
	}
	p.waiting.Add(-1)
	return p.tasks.Pop()
}

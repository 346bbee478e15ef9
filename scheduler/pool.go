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
	pool     *pool
	name     string
	task     func(Worker)
	start    func() // bound once, so that a go statement allocates nothing
	follower *slot  // of any pool: it gets this slot's goroutine when task has returned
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
	p.place(task).launch()
}

// ScheduleAfter is Schedule as the last act of the task that runs on w, which is
// a pool's worker. If task gets a slot, it runs there on w's goroutine.
func (p *pool) ScheduleAfter(w Worker, task func(Worker)) { w.slot.follower = p.place(task) }

// place gives task a slot that has yet to start, or queues it and returns nil.
func (p *pool) place(task func(Worker)) *slot {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.takeSlot()
	if s == nil {
		p.tasks.Push(task)
		p.waiting.Add(1)
		return nil
	}
	s.task = task
	return s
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
	s.start = func() {
		growStack(0)
		s.work()
	}
	return s
}

// launch starts a goroutine for the slot's task. A nil slot has none.
func (s *slot) launch() {
	if s != nil {
		go s.start()
	}
}

func (s *slot) work() {
	defer func() {
		if s != nil {
			s.survive(recover())
		}
	}()
	for s != nil {
		s.pool.watch.start()
		s.task(Worker{s})
		s = s.next()
	}
}

// next ends the slot's task, and returns the slot that this goroutine serves now.
func (s *slot) next() *slot {
	s.pool.watch.stop()
	follower := s.follower
	s.task, s.follower = nil, nil
	if !s.pool.refill(s) {
		return follower
	}
	follower.launch()
	return s
}

// survive keeps the slot going after a task that panicked or ended its goroutine.
func (s *slot) survive(value any) {
	if value != nil {
		s.pool.logPanic(reactive.Recovered(value))
	}
	s.next().launch()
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

// refill gives the slot the oldest waiting task, or frees it and reports false.
func (p *pool) refill(s *slot) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.tasks.Len() == 0 {
		p.free = append(p.free, s)
		return false
	}
	p.waiting.Add(-1)
	s.task = p.tasks.Pop()
	return true
}

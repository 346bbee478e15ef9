package operators

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/demand"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// FirstWithSignal becomes whichever source first emits or ends, and cancels the others.
func FirstWithSignal[T any](sources []Source[T]) Source[T] {
	if len(sources) == 0 {
		return Source[T]{}
	}
	return racing("FirstWithSignal", sources, nil)
}

// FirstWithValue becomes whichever source first emits, and cancels the others.
// If none does, it fails with none, joined with their errors.
func FirstWithValue[T any](sources []Source[T], none error) Source[T] {
	check.NotNil("FirstWithValue", "none", none != nil)
	if len(sources) == 0 {
		return Error[T](none)
	}
	return racing("FirstWithValue", sources, none)
}

func racing[T any](name string, sources []Source[T], none error) Source[T] {
	return stream.New(name, stream.Traits{}, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		r := &race[T]{run: run, out: out, down: down, none: none, runners: make([]runner[T], len(sources)), left: len(sources)}
		down.OnSubscribe(r)
		for i := 0; i < len(sources) && r.winner.Load() == nil; i++ {
			runner := &r.runners[i]
			runner.race = r
			sources[i].Attach(run, stream.FuncAndBulk(runner.take, runner), runner)
		}
	})
}

// race needs no drain loop: only the winner signals downstream.
type race[T any] struct {
	out     stream.Out[T]
	run     *stream.Run
	down    stream.Down
	none    error // nil if an end can win
	runners []runner[T]
	winner  atomic.Pointer[runner[T]]

	mu         sync.Mutex
	requested  int64
	subscribed int
	left       int
}

type runner[T any] struct {
	stream.Upstream
	race *race[T]
	end  error
}

func (r *race[T]) Request(n int64) {
	if winner := r.winner.Load(); winner != nil {
		winner.Request(n)
		return
	}
	r.mu.Lock()
	r.requested = demand.Add(r.requested, n)
	subscribed := r.runners[:r.subscribed]
	r.mu.Unlock()
	for i := range subscribed {
		if !subscribed[i].Cancelled() {
			subscribed[i].Request(n)
		}
	}
}

func (r *race[T]) Cancel() { r.cancelAllBut(nil) }

func (r *race[T]) cancelAllBut(winner *runner[T]) {
	for i := range r.runners {
		if runner := &r.runners[i]; runner != winner {
			runner.Cancel()
		}
	}
}

func (u *runner[T]) take(item T) bool {
	if r := u.race; r.winner.Load() != u && !u.wins() {
		stream.DiscardOf[T](r.run).Item(item, reactive.Cancelled)
		return true
	}
	return u.race.out.Sender()(item)
}

// TakeAll implements [stream.Bulk].
func (u *runner[T]) TakeAll(items []T, c *stream.Cursor) {
	if r := u.race; r.winner.Load() == u || c.More(len(items)) && u.wins() {
		stream.Pass(&r.out, items, c)
	} else {
		stream.TakeEach(items, c, u.take)
	}
}

func (u *runner[T]) wins() bool {
	won := u.race.winner.CompareAndSwap(nil, u)
	if won {
		u.race.cancelAllBut(u)
	}
	return won
}

func (u *runner[T]) OnSubscribe(up reactive.Subscription) {
	r := u.race
	u.Set(up)
	r.mu.Lock()
	r.subscribed++
	requested := r.requested
	r.mu.Unlock()
	if requested > 0 {
		up.Request(requested)
	}
}

func (u *runner[T]) OnEnd(end error) {
	r := u.race
	switch {
	case r.winner.Load() == u, (r.none == nil || stream.IsCancelled(end)) && u.wins():
		r.down.OnEnd(end)
		return
	case r.winner.Load() != nil:
		r.run.LatePanic(end)
		return
	}
	r.mu.Lock()
	u.end = end
	r.left--
	last := r.left == 0
	r.mu.Unlock()
	if last {
		causes := []error{r.none}
		for i := range r.runners {
			causes = append(causes, r.runners[i].end)
		}
		r.down.OnEnd(errors.Join(causes...))
	}
}

package operators

import (
	"context"
	"errors"
	"sync"

	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// ErrEmpty is the result of waiting for a source that completes without a value.
var ErrEmpty = errors.New("sluice: no value")

// awaiter waits for a source of at most one item.
type awaiter[T any] struct {
	blocking
	caller stream.Caller
	value  T
	found  bool
}

// run starts the run, and does the work of a call at its head.
func (a *awaiter[T]) run(ctx context.Context, src Source[T], down stream.Down) {
	call := stream.CallOf(src)
	if call == nil || reactive.ObserverOf(ctx) != nil {
		a.subscribe(ctx, src, down)
		return
	}
	// A bare call sees the context itself, and so needs no subscription.
	a.Run = stream.NewRun(ctx, &a.scope)
	a.scope.Enter()
	end := ctx.Err()
	if end == nil {
		end = a.invoke(call)
	}
	if end != nil {
		a.found = false
		if panicked, ok := errors.AsType[*reactive.PanicError](end); ok && ctx.Err() != nil {
			a.scope.Report(panicked)
			end = stream.ErrCancelled
		}
	}
	down.OnEnd(end)
}

func (a *awaiter[T]) invoke(call stream.CallFunc[T]) (err error) {
	ctx, cancel := context.WithCancel(reactive.WithScope(a.Run.Ctx, &a.scope))
	defer cancel()
	defer catch(&err)
	a.value, a.found, err = call(ctx)
	return err
}

func (a *awaiter[T]) subscribe(ctx context.Context, src Source[T], down stream.Down) {
	a.open(ctx, "Await")
	if src.Traits.Lone {
		a.Run.Caller = &a.caller
	}
	src.Attach(&a.Run, stream.Func(func(item T) bool {
		a.value, a.found = item, true
		return true
	}), down)
	a.caller.Work()
}

// outcome waits until nothing of the run is left running. A value that an error
// keeps from the caller is discarded.
func (a *awaiter[T]) outcome() (value T, err error) {
	switch err = a.wait(); {
	case err != nil:
		a.abandon()
		return value, a.wait()
	case !a.found:
		return value, ErrEmpty
	}
	return a.value, nil
}

func (a *awaiter[T]) abandon() {
	if a.found {
		reason := reactive.Failed
		if stream.IsCancelled(a.Run.End(a.result)) {
			reason = reactive.Cancelled
		}
		stream.DiscardOf[T](&a.Run).Item(a.value, reason)
	}
}

// Await runs a source of at most one item, and returns that item. A call at the
// head of src runs on this goroutine.
func Await[T any](ctx context.Context, src Source[T]) (T, error) {
	a := new(awaiter[T])
	a.run(ctx, src, a)
	return a.outcome()
}

// AwaitAll runs n sources at once, and returns their items in order. The first
// that fails or is empty cancels the others.
func AwaitAll[T any](ctx context.Context, n int, source func(int) Source[T]) ([]T, error) {
	groupCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	g := &awaitGroup{cancel: cancel}
	members := make([]awaitMember[T], n)
	AtOnce(n, func(i int) {
		m := &members[i]
		m.group = g
		m.run(groupCtx, source(i), m)
		if m.scope.Wait() != nil {
			g.fail(nil) // the clean-up's error is joined below
		}
	})
	if !g.failed {
		values := make([]T, n)
		for i := range members {
			values[i] = members[i].value
		}
		return values, nil
	}
	err := g.failure
	for i := range members {
		members[i].abandon()
		err = stream.Join(err, members[i].scope.Wait())
	}
	return nil, err
}

type awaitGroup struct {
	cancel  func()
	once    sync.Once
	failed  bool
	failure error
}

func (g *awaitGroup) fail(err error) {
	g.once.Do(func() {
		g.failed, g.failure = true, err
		g.cancel()
	})
}

type awaitMember[T any] struct {
	awaiter[T]
	group *awaitGroup
}

// OnEnd cancels the others without waiting for this member's clean-up.
func (m *awaitMember[T]) OnEnd(end error) {
	err := stream.Public(m.Result(end))
	if err == nil && !m.found {
		err = ErrEmpty
	}
	if err != nil {
		m.group.fail(err)
	}
	m.awaiter.OnEnd(end)
}

// AtOnce calls fn with each of 0 to n-1, all at once, and waits. The last call
// runs on this goroutine.
func AtOnce(n int, fn func(int)) {
	var others sync.WaitGroup
	defer others.Wait()
	for i := range n - 1 {
		others.Go(func() { fn(i) })
	}
	if n > 0 {
		fn(n - 1)
	}
}

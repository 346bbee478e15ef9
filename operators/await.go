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

// Await runs a source of at most one item, and returns that item. A call at the
// head of src runs on this goroutine.
func Await[T any](ctx context.Context, src Source[T]) (value T, err error) {
	a := new(awaiter[T])
	if a.run(ctx, src); a.scope.Wait() != nil || a.result != nil {
		return value, stream.Join(a.result, a.abandon(ctx))
	}
	return a.value, nil
}

// AwaitAll runs n sources at once, and returns their items in order. The first
// that fails or is empty cancels the others.
func AwaitAll[T any](ctx context.Context, n int, source func(int) Source[T]) ([]T, error) {
	g, groupCtx := new(awaitGroup), ctx
	if n > 1 {
		groupCtx, g.cancel = context.WithCancel(ctx)
		defer g.cancel()
	}
	members := make([]awaiter[T], n)
	AtOnce(n, func(i int) {
		m := &members[i]
		m.group = g
		if m.run(groupCtx, source(i)); m.scope.Wait() != nil {
			g.fail(nil) // the clean-up's error is joined below
		}
	})
	if g.failed {
		err := g.failure
		for i := range members {
			err = stream.Join(err, members[i].abandon(ctx))
		}
		return nil, err
	}
	values := make([]T, n)
	for i := range members {
		values[i] = members[i].value
	}
	return values, nil
}

// AtOnce calls fn with each of 0 to n-1, all at once, and waits. It keeps several
// calls off this goroutine, whose stack would stay grown long after them.
func AtOnce(n int, fn func(int)) {
	if n == 1 {
		fn(0)
		return
	}
	var calls sync.WaitGroup
	calls.Add(n)
	for i := range n {
		go func() {
			defer calls.Done()
			fn(i)
		}()
	}
	calls.Wait()
}

type awaitGroup struct {
	cancel  context.CancelFunc // nil if there is nobody to cancel
	once    sync.Once
	failed  bool
	failure error
}

func (g *awaitGroup) fail(err error) {
	g.once.Do(func() {
		if g.failed, g.failure = true, err; g.cancel != nil {
			g.cancel()
		}
	})
}

// An awaiter is one run of a source of at most one item. Its fields are final
// once its scope is idle.
type awaiter[T any] struct {
	scope  reactive.Scope
	group  *awaitGroup // or nil
	result error
	value  T
	found  bool
}

// run starts the run, and does the work of a call at its head.
func (a *awaiter[T]) run(ctx context.Context, src Source[T]) {
	call := stream.CallOf(src)
	if call == nil || reactive.ObserverOf(ctx) != nil {
		a.subscribe(ctx, src)
		return
	}
	// A bare call sees the context itself, and so needs no subscription.
	end := stream.ErrGoexit
	defer func() { a.callEnded(ctx, end, recover()) }()
	if err := ctx.Err(); err != nil {
		end = err
	} else {
		a.value, a.found, end = call(reactive.WithScope(ctx, &a.scope))
	}
}

func (a *awaiter[T]) callEnded(ctx context.Context, end error, panicValue any) {
	if panicValue != nil {
		end = reactive.Recovered(panicValue)
	}
	a.found = a.found && end == nil
	if panicked, ok := errors.AsType[*reactive.PanicError](end); ok && ctx.Err() != nil {
		a.scope.Report(panicked) // a group would drop the result of a cancelled member
		end = nil
	}
	a.settle(stream.ResultUnder(ctx, end))
}

// settle cancels the group's others without waiting for this run's clean-up.
func (a *awaiter[T]) settle(result error) {
	if result == nil && !a.found {
		result = ErrEmpty
	}
	if a.result = result; result != nil && a.group != nil {
		a.group.fail(result)
	}
}

// abandon discards a value that the caller will not get, and returns the errors
// of the run's clean-up.
func (a *awaiter[T]) abandon(ctx context.Context) error {
	if a.found {
		reason := reactive.Failed
		if ctx.Err() != nil {
			reason = reactive.Cancelled
		}
		reactive.NewDiscard[T](reactive.HookOf(ctx), &a.scope).Item(a.value, reason)
	}
	return a.scope.Wait()
}

func (a *awaiter[T]) subscribe(ctx context.Context, src Source[T]) {
	t := &awaitTerminal[T]{awaiter: a}
	t.Open(ctx, &a.scope, "Await")
	if src.Traits.Lone {
		t.Run.Caller = &t.caller
	}
	src.Attach(&t.Run, stream.Func(func(item T) bool {
		a.value, a.found = item, true
		return true
	}), t)
	t.caller.Work()
}

type awaitTerminal[T any] struct {
	unbounded
	awaiter *awaiter[T]
	caller  stream.Caller
}

func (t *awaitTerminal[T]) OnEnd(end error) {
	result := t.Result(end)
	t.awaiter.settle(stream.Public(result))
	t.Close(result)
}

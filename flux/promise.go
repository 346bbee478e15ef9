package flux

import (
	"context"
	"sync"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/reactive"
)

// A Promise is a result that comes later. It is completed or failed once, from
// any goroutine. The zero Promise is ready for use, and must not be copied.
type Promise[T any] struct {
	mu       sync.Mutex
	settled  bool
	result   Result[T]
	handlers []func(T, error)
	done     chan struct{} // made for the first who waits
}

// Complete settles the promise with value. It reports false, and does nothing,
// if the promise was settled before: the value is then still the caller's.
func (p *Promise[T]) Complete(value T) bool { return p.Settle(value, nil) }

// Fail settles the promise with err, unless it was settled before.
func (p *Promise[T]) Fail(err error) bool {
	check.NotNil("Fail", "err", err != nil)
	var zero T
	return p.Settle(zero, err)
}

// Settle is Fail if err is not nil, and else Complete.
func (p *Promise[T]) Settle(value T, err error) bool {
	result := Result[T]{Err: err}
	if err == nil {
		result.Value = value
	}
	p.mu.Lock()
	if p.settled {
		p.mu.Unlock()
		return false
	}
	handlers := p.handlers
	p.settled, p.result, p.handlers = true, result, nil
	if p.done != nil {
		close(p.done)
	}
	p.mu.Unlock()
	for _, handler := range handlers {
		p.call(handler)
	}
	return true
}

// OnSettled has handler called once with the outcome. Handlers that were set
// before run in order on the goroutine that settles; a later one runs at once.
// A handler's panic is logged, and stops neither the others nor that goroutine.
func (p *Promise[T]) OnSettled(handler func(T, error)) {
	check.NotNil("OnSettled", "handler", handler != nil)
	p.mu.Lock()
	settled := p.settled
	if !settled {
		p.handlers = append(p.handlers, handler)
	}
	p.mu.Unlock()
	if settled {
		p.call(handler)
	}
}

// OnSuccess is OnSettled for a promise that is completed.
func (p *Promise[T]) OnSuccess(handler func(T)) {
	check.NotNil("OnSuccess", "handler", handler != nil)
	p.OnSettled(func(value T, err error) {
		if err == nil {
			handler(value)
		}
	})
}

// OnFailure is OnSettled for a promise that fails.
func (p *Promise[T]) OnFailure(handler func(error)) {
	check.NotNil("OnFailure", "handler", handler != nil)
	p.OnSettled(func(_ T, err error) {
		if err != nil {
			handler(err)
		}
	})
}

func (p *Promise[T]) call(handler func(T, error)) {
	var unwaited *reactive.Scope
	unwaited.Report(reactive.Try(func() error { handler(p.result.Value, p.result.Err); return nil }))
}

// Done returns a channel that is closed once the promise is settled.
func (p *Promise[T]) Done() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.done == nil {
		if p.done = make(chan struct{}); p.settled {
			close(p.done)
		}
	}
	return p.done
}

// Await returns the outcome, or the context's error. Leaving does not settle
// the promise.
func (p *Promise[T]) Await(ctx context.Context) (value T, err error) {
	select {
	case <-p.Done():
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return value, err
	}
	return p.result.Value, p.result.Err
}

// Mono gives the one outcome to each subscriber, whenever it comes.
func (p *Promise[T]) Mono[_ Lazy]() Mono[T] { return Call(p.Await) }

// FromCallback makes a Mono of an API that calls back. For each subscriber it
// calls start with a new promise. When the subscriber leaves, the context ends
// and the promise fails, so a late Complete reports false.
func FromCallback[T any](start func(context.Context, *Promise[T])) Mono[T] {
	check.NotNil("FromCallback", "start", start != nil)
	return Call(func(ctx context.Context) (T, error) {
		p := new(Promise[T])
		start(ctx, p)
		select {
		case <-p.Done():
		case <-ctx.Done():
			p.Fail(ctx.Err())
		}
		return p.result.Value, p.result.Err
	})
}

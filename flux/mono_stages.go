package flux

import (
	"math"
	"time"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/operators"
	"github.com/sluice/sluice/scheduler"
)

// following returns stage, which subscribes to head first and to nothing beside it,
// as a Mono. So Await may still run a call at the head on its own goroutine.
func following[T, R any](head Mono[T], stage operators.Source[R]) Mono[R] {
	stage.Traits.Lone = head.src.Traits.Lone
	return Mono[R]{stage}
}

// Map gives fn's result for the value. For a function that blocks, use FlatMap
// and [Call], or simply Await twice.
func (m Mono[T]) Map[R any](fn func(T) R) Mono[R] { return Mono[R]{operators.Map(m.src, fn)} }

// TryMap is Map with a function that can fail.
func (m Mono[T]) TryMap[R any](fn func(T) (R, error)) Mono[R] {
	return Mono[R]{operators.TryMap(m.src, fn)}
}

// Filter is empty unless keep accepts the value.
func (m Mono[T]) Filter[_ Lazy](keep func(T) bool) Mono[T] {
	return Mono[T]{operators.Filter(m.src, keep)}
}

// FlatMap goes on with the Mono that fn makes of the value.
func (m Mono[T]) FlatMap[R any](fn func(T) Mono[R]) Mono[R] {
	return following(m, operators.Flatten(claimed(m.src, true), unwrap(fn), concatenating("FlatMap", nil)))
}

// FlatMapMany goes on with the stream that fn makes of the value. It holds up to
// 32 of that stream's items.
func (m Mono[T]) FlatMapMany[R any](fn func(T) Flux[R]) Flux[R] {
	return Flux[R]{operators.Flatten(claimed(m.src, true), unwrap(fn), concatenating("FlatMapMany", nil))}
}

// Then goes on with next once m has completed, with a value or without. It
// discards that value as filtered.
func (m Mono[T]) Then[R any](next Mono[R]) Mono[R] {
	return following(m, operators.Then("Then", m.src, next.src))
}

// ZipWith runs m and other at once, and gives fn's result for their values. If
// either fails or is empty, so is the result, and the other is cancelled.
func (m Mono[T]) ZipWith[U, R any](other Mono[U], fn func(T, U) R) Mono[R] {
	check.NotNil("ZipWith", "fn", fn != nil)
	return Mono[R]{operators.Zip(m.src, other.src, fn, 1)}
}

// Into stores the value in target. It lets [AwaitAll] wait for any number of calls
// of different types. Read the target only after that wait has succeeded.
func (m Mono[T]) Into[_ Lazy](target *T) Mono[struct{}] {
	check.NotNil("Into", "target", target != nil)
	return Mono[struct{}]{operators.Map(m.src, func(value T) struct{} { *target = value; return struct{}{} })}
}

// SwitchIfEmpty goes on with other if m completes without a value.
func (m Mono[T]) SwitchIfEmpty[_ Lazy](other Mono[T]) Mono[T] {
	return following(m, operators.SwitchIfEmpty("SwitchIfEmpty", m.src, other.src))
}

// DefaultIfEmpty gives value if m completes without one.
func (m Mono[T]) DefaultIfEmpty[_ Lazy](value T) Mono[T] {
	return following(m, operators.SwitchIfEmpty("DefaultIfEmpty", m.src, operators.Just(value)))
}

// Timeout cancels m, and fails with [ErrTimeout], if it has given neither value nor end
// d after the request. Before Retry it limits each try, and after it all of them.
func (m Mono[T]) Timeout[_ Lazy](d time.Duration) Mono[T] {
	return following(m, operators.Timeout(m.src, d, math.MaxInt64)) // a fallback after the value would be a second one
}

// Delay subscribes to m only after d. With [FirstToSucceed] it makes a hedged call.
func (m Mono[T]) Delay[_ Lazy](d time.Duration) Mono[T] {
	return Mono[T]{operators.DelaySubscription(m.src, d)}
}

// Retry runs m again after an error, up to n times, as [Flux.Retry] does.
func (m Mono[T]) Retry[_ Lazy](n int, options ...RetryOption) Mono[T] {
	return following(m, operators.Retry(m.src, retrying("Retry", n, options)))
}

// Repeat runs m, and then n more times, and emits the values.
func (m Mono[T]) Repeat[_ Lazy](n int) Flux[T] { return Flux[T]{operators.Repeat(m.src, n)} }

// OnErrorResume falls back on the Mono that fn makes of an error. To pass some
// errors on, return [Failure]. It never sees a cancellation.
func (m Mono[T]) OnErrorResume[_ Lazy](fn func(error) Mono[T]) Mono[T] {
	return following(m, operators.OnErrorResume(m.src, unwrap(fn)))
}

// OnErrorReturn gives value in place of an error.
func (m Mono[T]) OnErrorReturn[_ Lazy](value T) Mono[T] {
	return following(m, operators.OnErrorReturn(m.src, value))
}

// OnErrorMap fails with fn's result in place of an error, or is empty if that is nil.
func (m Mono[T]) OnErrorMap[_ Lazy](fn func(error) error) Mono[T] {
	return Mono[T]{operators.OnErrorMap(m.src, fn)}
}

// Cache runs m once for all subscribers, those that wait together and those that
// come later. An error is not kept: the next subscriber runs m again. The run has
// no subscriber's context, and is cancelled when the last of them leaves early.
// Each that had to wait goes on from there on a goroutine of its own.
func (m Mono[T]) Cache[_ Lazy]() Mono[T] {
	return Mono[T]{operators.Cache(m.src, operators.Sharing{Name: "Cache", History: 1, Single: true})}
}

// CacheFor is Cache that runs m again once its result is ttl old.
func (m Mono[T]) CacheFor[_ Lazy](ttl time.Duration) Mono[T] {
	check.Positive("CacheFor", "ttl", ttl)
	return Mono[T]{operators.Cache(m.src, operators.Sharing{Name: "CacheFor", History: 1, Single: true, TTL: ttl})}
}

// Name names the call. An observer shows that name, and so does its error, which
// becomes a [*StageError].
func (m Mono[T]) Name[_ Lazy](name string) Mono[T] { return Mono[T]{operators.Name(m.src, name)} }

// Log logs each signal, as [Flux.Log] does.
func (m Mono[T]) Log[_ Lazy](name string, options ...LogOption) Mono[T] {
	return Mono[T](Flux[T](m).Log(name, options...))
}

// DoOnNext calls fn with the value before it goes on.
func (m Mono[T]) DoOnNext[_ Lazy](fn func(T)) Mono[T] { return Mono[T]{operators.DoOnNext(m.src, fn)} }

// DoOnError calls fn with an error before it goes on.
func (m Mono[T]) DoOnError[_ Lazy](fn func(error)) Mono[T] {
	return Mono[T]{operators.DoOnError(m.src, fn)}
}

// DoFinally calls fn exactly once with m's end: nil, the error or
// [context.Canceled]. The value or the error goes on when fn has returned.
func (m Mono[T]) DoFinally[_ Lazy](fn func(end error)) Mono[T] {
	return following(m, operators.Single(operators.DoFinally(m.src, fn), nil))
}

// PublishOn runs the stages after it on s, such as a key's event loop.
func (m Mono[T]) PublishOn[_ Lazy](s scheduler.Scheduler) Mono[T] {
	return following(m, operators.PublishOn(m.src, s, 1))
}

// SubscribeOn subscribes and requests on s. A [Call] still has a goroutine of its
// own; to bound calls, use [CallOn].
func (m Mono[T]) SubscribeOn[_ Lazy](s scheduler.Scheduler) Mono[T] {
	return Mono[T]{operators.SubscribeOn(m.src, s)}
}

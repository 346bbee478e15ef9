package operators

import (
	"context"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// Using acquires a resource for each subscription, emits the source that use
// makes of it, and releases it once all the work of that source has ended.
func Using[T, D any](acquire func(context.Context) (D, error), use func(D) Source[T], release func(D, error) error) Source[T] {
	check.NotNil("Using", "acquire", acquire != nil)
	check.NotNil("Using", "use", use != nil)
	check.NotNil("Using", "release", release != nil)
	return stream.New("Using", stream.Traits{}, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		u := &using{end: stream.ErrCancelled}
		u.ctx, u.cancel = run.Context()
		down.OnSubscribe(u)
		run.Scope.Go(func() {
			// What follows user code is deferred, as that may end the goroutine.
			var resource D
			acquired, failure := false, stream.ErrGoexit
			defer func() { down.OnEnd(u.result(run, acquired, failure)) }()
			failure = reactive.Try(func() (err error) {
				if u.ctx.Err() == nil {
					resource, err = acquire(u.ctx)
					acquired = err == nil
				}
				return err
			})
			if !acquired {
				return
			}
			defer func() {
				cleanup := u.scope.Wait()
				outcome := stream.Public(joinEnd(u.end, cleanup))
				failure = joinEnd(cleanup, stream.ErrGoexit) // unless release returns
				failure = joinEnd(cleanup, reactive.Try(func() error { return release(resource, outcome) }))
			}()
			if u.ctx.Err() == nil {
				inner := *run
				inner.Scope, inner.Enclosed = &u.scope, true
				u.scope.Enter()
				attachMade(func() Source[T] { return use(resource) }, &inner, out, u)
			}
		})
	})
}

// using has a scope of its own, since a cancelled stage may send its end while
// the goroutines behind it still use the resource.
type using struct {
	arbiter
	ctx    context.Context
	cancel context.CancelFunc
	scope  reactive.Scope
	end    error
}

func (u *using) Cancel() {
	u.arbiter.Cancel()
	u.cancel()
}

func (u *using) OnSubscribe(up reactive.Subscription) { u.switchTo(up, 0) }

func (u *using) OnEnd(end error) {
	u.end = end
	u.scope.Leave()
}

// result adds the failure of acquiring or of cleaning up to the stream's end.
func (u *using) result(run *stream.Run, acquired bool, failure error) error {
	defer u.cancel()
	switch {
	case u.ctx.Err() == nil:
		return joinEnd(u.end, failure)
	case acquired:
		run.Scope.Report(failure) // downstream no longer listens
	default:
		run.LatePanic(failure)
	}
	if failure != nil && u.end == nil {
		return stream.ErrCancelled
	}
	return u.end
}

// joinEnd adds a failure, if there is one, to an end.
func joinEnd(end, failure error) error {
	if failure == nil || stream.IsFailure(end) {
		return stream.Join(end, failure)
	}
	return failure
}

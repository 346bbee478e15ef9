package operators

import (
	"runtime"

	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// A coroutine runs a function only while a caller waits for it, and passes its
// panic or Goexit on to that caller. iter.Pull does that faster, but it ends the
// process if one of its callers is locked to a thread and another is not.
type coroutine struct {
	resumed, paused chan struct{}
	stopping, over  bool
	failure         error
}

// resume lets body run until it pauses or returns. The first call starts it.
func (c *coroutine) resume(scope *reactive.Scope, body func()) {
	if c.resumed != nil {
		c.resumed <- struct{}{}
	} else {
		c.resumed, c.paused = make(chan struct{}, 1), make(chan struct{}, 1)
		scope.Go(func() {
			failure := stream.ErrGoexit
			defer func() {
				c.over, c.failure = true, failure
				c.paused <- struct{}{}
			}()
			failure = try(body)
		})
	}
	if <-c.paused; c.failure == stream.ErrGoexit { //nolint:errorlint // a panic may wrap it
		runtime.Goexit()
	} else if c.failure != nil {
		panic(c.failure)
	}
}

// pause is for the body. It reports false once that must return.
func (c *coroutine) pause() bool {
	if !c.stopping {
		c.paused <- struct{}{}
		<-c.resumed
	}
	return !c.stopping
}

// stop ends a paused body, and returns its panic.
func (c *coroutine) stop() error {
	if c.resumed == nil || c.over {
		return nil
	}
	c.stopping = true
	c.resumed <- struct{}{}
	<-c.paused
	return c.failure
}

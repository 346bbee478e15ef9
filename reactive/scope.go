package reactive

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
)

// A Scope counts the work that one run has started, so that a blocking call
// can wait for all of it, and collects the errors of that work's clean-up.
//
// The zero value is ready for use. A nil Scope, that of a run which nobody
// waits for, runs the work and counts nothing.
type Scope struct {
	active  atomic.Int64
	touched atomic.Bool // Wait is free for a run that never left its goroutine

	mu   sync.Mutex
	idle sync.Cond
	errs []error
}

type scopeKey struct{}

// WithScope returns a context whose runs count their work in scope.
func WithScope(ctx context.Context, scope *Scope) context.Context {
	return context.WithValue(ctx, scopeKey{}, scope)
}

// ScopeOf returns the scope of the run that ctx belongs to, or nil.
func ScopeOf(ctx context.Context) *Scope {
	scope, _ := ctx.Value(scopeKey{}).(*Scope)
	return scope
}

// Go runs fn on a new goroutine that the scope waits for.
func (s *Scope) Go(fn func()) {
	s.Enter()
	go func() {
		defer s.Leave()
		fn()
	}()
}

// Enter counts one piece of work until the matching Leave.
func (s *Scope) Enter() {
	if s != nil {
		s.active.Add(1)
	}
}

// Leave ends the work that Enter counted.
func (s *Scope) Leave() {
	if s != nil && s.active.Add(-1) == 0 && s.touched.Load() {
		s.mu.Lock()
		s.idle.Broadcast()
		s.mu.Unlock()
	}
}

// Report adds an error that can no longer travel down the stream, such as a
// failed clean-up, to the result of Wait. It ignores nil. A nil Scope has no
// result, and logs the error to the default logger.
func (s *Scope) Report(err error) {
	if err == nil {
		return
	}
	if s == nil {
		slog.Error("sluice: error after the end of a stream", "error", err)
		return
	}
	s.touched.Store(true)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.errs = append(s.errs, err)
}

// Wait blocks until no work is counted, and returns the reported errors joined.
func (s *Scope) Wait() error {
	if s == nil || s.active.Load() == 0 && !s.touched.Load() {
		return nil
	}
	s.touched.Store(true)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.idle.L == nil {
		s.idle.L = &s.mu
	}
	for s.active.Load() > 0 {
		s.idle.Wait()
	}
	return errors.Join(s.errs...)
}

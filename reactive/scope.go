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
	waiting atomic.Pointer[waiting] // nil in a run that never left its goroutine
}

type waiting struct {
	mu   sync.Mutex
	idle sync.Cond
	errs []error
}

// lock returns the part of the scope that only some runs need, locked.
func (s *Scope) lock() *waiting {
	if s.waiting.Load() == nil {
		w := new(waiting)
		w.idle.L = &w.mu
		s.waiting.CompareAndSwap(nil, w)
	}
	w := s.waiting.Load()
	w.mu.Lock()
	return w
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
	if s != nil && s.active.Add(-1) == 0 && s.waiting.Load() != nil {
		w := s.lock()
		w.idle.Broadcast()
		w.mu.Unlock()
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
	w := s.lock()
	defer w.mu.Unlock()
	w.errs = append(w.errs, err)
}

// Wait blocks until no work is counted, and returns the reported errors joined.
func (s *Scope) Wait() error {
	if s == nil || s.active.Load() == 0 && s.waiting.Load() == nil {
		return nil
	}
	w := s.lock()
	defer w.mu.Unlock()
	for s.active.Load() > 0 {
		w.idle.Wait()
	}
	return errors.Join(w.errs...)
}

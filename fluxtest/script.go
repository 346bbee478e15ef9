package fluxtest

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/sluice/sluice/reactive"
)

// A Mode changes how a [Script] plays.
type Mode uint8

// All modes but Async break a rule.
const (
	Async          Mode = 1 << iota // signal from another goroutine, never inside Request
	IgnoreDemand                    // emit items that were not requested (rule 1.1)
	IgnoreCancel                    // go on after Cancel (rule 1.8)
	IgnoreEnd                       // play what follows Complete or Error (rule 1.7)
	SubscribeTwice                  // call OnSubscribe a second time (rule 2.12)
)

// A Script is a Publisher that plays a list of steps to each subscriber from
// the start. An item waits for demand, and the steps behind it wait too. Steps
// may be added at any time and from any goroutine, so a test can also drive a
// run by hand.
type Script[T any] struct {
	mode Mode

	mu    sync.Mutex
	steps []Event[T] // with no Kind, a pause of At
	plays []*play[T]
}

// A Run is what a [Script] has seen of one subscription.
type Run[T any] struct {
	Requests  []int64 // each call of Request
	Demand    int64   // requested and not yet emitted
	Emitted   []T
	Cancelled bool // by Cancel or by the context, before the end
	Ended     bool // OnError or OnComplete was called
}

// NewScript returns a Script with no steps.
func NewScript[T any](modes ...Mode) *Script[T] {
	s := new(Script[T])
	for _, mode := range modes {
		s.mode |= mode
	}
	return s
}

// Next adds items.
func (s *Script[T]) Next(items ...T) *Script[T] {
	steps := make([]Event[T], len(items))
	for i, item := range items {
		steps[i] = Event[T]{Kind: Next, Item: item}
	}
	return s.add(steps...)
}

// Pause adds a wait of d, which starts when the step before it has been played.
func (s *Script[T]) Pause(d time.Duration) *Script[T] { return s.add(Event[T]{At: d}) }

// Complete adds a completion.
func (s *Script[T]) Complete() *Script[T] { return s.add(Event[T]{Kind: Complete}) }

// Error adds a failure.
func (s *Script[T]) Error(err error) *Script[T] { return s.add(Event[T]{Kind: Error, Err: err}) }

func (s *Script[T]) add(steps ...Event[T]) *Script[T] {
	s.mu.Lock()
	s.steps = append(s.steps, steps...)
	plays := slices.Clone(s.plays)
	s.mu.Unlock()
	for _, p := range plays {
		p.update(func() {})
	}
	return s
}

// Runs returns a snapshot of each subscription so far, oldest first.
func (s *Script[T]) Runs() []Run[T] {
	s.mu.Lock()
	defer s.mu.Unlock()
	runs := make([]Run[T], len(s.plays))
	for i, p := range s.plays {
		runs[i] = p.Run
		runs[i].Requests, runs[i].Emitted = slices.Clone(p.Requests), slices.Clone(p.Emitted)
	}
	return runs
}

// Last returns a snapshot of the newest subscription, or the zero Run.
func (s *Script[T]) Last() Run[T] {
	if runs := s.Runs(); len(runs) > 0 {
		return runs[len(runs)-1]
	}
	return Run[T]{}
}

// Subscribe implements [reactive.Publisher].
func (s *Script[T]) Subscribe(ctx context.Context, subscriber reactive.Subscriber[T]) {
	p := &play[T]{script: s, ctx: ctx, scope: reactive.ScopeOf(ctx), subscriber: subscriber, playing: true}
	s.mu.Lock()
	s.plays = append(s.plays, p)
	p.unwatch = context.AfterFunc(ctx, func() { p.update(func() {}) })
	s.mu.Unlock()
	subscriber.OnSubscribe(p)
	if s.mode&SubscribeTwice != 0 {
		subscriber.OnSubscribe(&play[T]{script: s})
	}
	p.update(func() { p.playing = false })
}

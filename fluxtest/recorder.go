package fluxtest

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/sluice/sluice/reactive"
)

// A Recorder is a Subscriber for one run. It keeps the timeline, and notes each
// rule that the publisher breaks. It requests nothing by itself. Its methods
// are safe from any goroutine.
type Recorder[T any] struct {
	// Subscribed and Received, if set before the run, are called inside
	// OnSubscribe and OnNext.
	Subscribed func()
	Received   func(T)

	start   time.Time
	changed chan struct{}

	mu           sync.Mutex
	subscription reactive.Subscription
	events       []Event[T]
	items        []T
	requested    int64
	inNext       int
	inSubscribe  bool
	calling      int // calls of Request and Cancel that have not returned
	ended        bool
	err          error
	violations   []error
}

// NewRecorder returns a Recorder whose timeline starts now.
func NewRecorder[T any]() *Recorder[T] {
	return &Recorder[T]{start: time.Now(), changed: make(chan struct{}, 1)}
}

// OnSubscribe implements [reactive.Subscriber].
func (r *Recorder[T]) OnSubscribe(subscription reactive.Subscription) {
	r.mu.Lock()
	accept := r.subscription == nil && subscription != nil
	r.note(subscription == nil, "2.13", "OnSubscribe(nil)")
	r.note(r.subscription != nil, "2.12", "OnSubscribe was called twice")
	if accept {
		r.subscription, r.inSubscribe = subscription, true
	}
	r.mu.Unlock()
	if !accept {
		return
	}
	defer r.locked(func() { r.inSubscribe = false })
	if r.Subscribed != nil {
		r.Subscribed()
	}
}

// OnNext implements [reactive.Subscriber].
func (r *Recorder[T]) OnNext(item T) {
	r.mu.Lock()
	r.signal(Event[T]{Kind: Next, Item: item})
	r.items = append(r.items, item)
	r.note(int64(len(r.items)) > r.requested, "1.1", "more items than were requested")
	r.inNext++
	nested := r.inNext > 1
	r.mu.Unlock()
	defer r.locked(func() { r.inNext-- })
	if r.Received != nil && !nested { // or a publisher that recurses would overflow the stack
		r.Received(item)
	}
}

// OnError implements [reactive.Subscriber].
func (r *Recorder[T]) OnError(err error) { r.end(Event[T]{Kind: Error, Err: err}) }

// OnComplete implements [reactive.Subscriber].
func (r *Recorder[T]) OnComplete() { r.end(Event[T]{Kind: Complete}) }

func (r *Recorder[T]) end(event Event[T]) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.signal(event)
	r.note(event.Kind == Error && event.Err == nil, "2.13", "OnError(nil)")
	if !r.ended {
		r.ended, r.err = true, event.Err
	}
}

// signal records a signal, and checks the rules that hold for all three kinds.
func (r *Recorder[T]) signal(event Event[T]) {
	r.record(event)
	r.note(r.subscription == nil, "1.9", "a signal came before OnSubscribe")
	r.note(r.ended, "1.7", "a signal came after the end")
	// A publisher may answer a call on the caller's stack, but not with an item during an item.
	answer := r.calling > 0
	r.note(r.inSubscribe && !answer, "1.3", "a signal overlapped OnSubscribe")
	r.note(r.inNext > 0 && !answer, "1.3", "a signal overlapped OnNext")
	r.note(r.inNext > 0 && answer && event.Kind == Next, "3.3", "OnNext was called during OnNext and Request")
	select {
	case r.changed <- struct{}{}:
	default:
	}
}

func (r *Recorder[T]) record(event Event[T]) {
	event.At = time.Since(r.start)
	r.events = append(r.events, event)
}

// note keeps each violation once.
func (r *Recorder[T]) note(broken bool, rule, what string) {
	if !broken {
		return
	}
	found := &Violation{rule, what}
	if !slices.ContainsFunc(r.violations, func(known error) bool { return known.Error() == found.Error() }) {
		r.violations = append(r.violations, found)
	}
}

func (r *Recorder[T]) locked(fn func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	fn()
}

// Request passes n, valid or not, to the subscription.
func (r *Recorder[T]) Request(n int64) {
	r.call(Event[T]{Kind: Request, N: n}, "3.16", func(s reactive.Subscription) { s.Request(n) })
}

// Cancel cancels the subscription.
func (r *Recorder[T]) Cancel() { r.call(Event[T]{Kind: Cancel}, "3.15", reactive.Subscription.Cancel) }

func (r *Recorder[T]) call(event Event[T], rule string, fn func(reactive.Subscription)) {
	r.mu.Lock()
	subscription := r.subscription
	r.note(subscription == nil, "1.9", "OnSubscribe has not been called")
	r.record(event)
	r.requested = addDemand(r.requested, event.N)
	r.calling++
	r.mu.Unlock()
	defer r.locked(func() { r.calling-- })
	if subscription == nil {
		return
	}
	if err := reactive.Try(func() error { fn(subscription); return nil }); err != nil {
		r.locked(func() { r.note(true, rule, event.String()+" did not return normally: "+err.Error()) })
	}
}

// Items returns the items so far.
func (r *Recorder[T]) Items() []T {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.items)
}

// Count returns the number of items so far.
func (r *Recorder[T]) Count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.items)
}

// Ended reports whether OnError or OnComplete has been called.
func (r *Recorder[T]) Ended() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.ended
}

// Err returns the error that ended the run, if any.
func (r *Recorder[T]) Err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

// Events returns the timeline so far.
func (r *Recorder[T]) Events() []Event[T] {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.events)
}

// Violations returns each [*Violation] so far, joined, or nil.
func (r *Recorder[T]) Violations() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return errors.Join(r.violations...)
}

// Await tries done now and after each signal, and returns true once it holds.
// It returns false after an hour without a signal, which takes no real time in
// a synctest bubble. One goroutine at a time may wait.
func (r *Recorder[T]) Await(done func() bool) bool {
	timer := time.NewTimer(patience)
	defer timer.Stop()
	for !done() {
		timer.Reset(patience)
		select {
		case <-r.changed:
		case <-timer.C:
			return done()
		}
	}
	return true
}

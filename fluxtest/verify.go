package fluxtest

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/reactive"
)

// Verify subscribes and takes the steps. It must be called in a synctest bubble.
// It fails t on a step that does not hold, a signal that no step expects, a
// broken rule or a failed clean-up. A run that is still going is then cancelled,
// and all that it started must end.
func (v Verifier[T]) Verify(t testing.TB) {
	t.Helper()
	if err := v.verify(); err != nil {
		t.Fatal(err)
	}
}

// A verification is one run of a Verifier.
type verification[T any] struct {
	*Recorder[T]
	cursor int      // the events before it are dealt with
	last   Event[T] // the signal that was last expected

	discardMu sync.Mutex
	discards  []discard
}

type discard struct {
	item     any
	reason   reactive.Reason
	at       time.Duration
	expected bool
}

func (d discard) String() string { return fmt.Sprintf("discard %s (%v)", show(d.item), d.reason) }

func (v Verifier[T]) verify() error {
	if reactive.Try(func() error { synctest.Wait(); return nil }) != nil {
		return errors.New("fluxtest: call Verify inside synctest.Test, from one goroutine at a time")
	}
	run := &verification[T]{Recorder: NewRecorder[T]()}
	scope := new(reactive.Scope)
	ctx := reactive.WithScope(v.ctx, scope)
	if v.discards {
		ctx = reactive.WithDiscard(ctx, run.discarded)
	}
	subscribe(ctx, v.publisher, run.Recorder)

	failed, err := v.take(run)
	actual := run.timeline()
	run.Cancel()
	if err = errors.Join(err, awaitScope(scope), run.Violations()); err == nil {
		return nil
	}
	var expected strings.Builder
	for i, step := range v.steps {
		mark := " "
		if i == failed {
			mark = ">"
		}
		fmt.Fprintf(&expected, "  %s %s\n", mark, step.text)
	}
	return fmt.Errorf("%w\nexpected:\n%sactual:\n%s", err, &expected, actual)
}

// take returns the first failure, and the index of its step.
func (v Verifier[T]) take(run *verification[T]) (int, error) {
	for i, step := range v.steps {
		if err := step.take(run); err != nil {
			return i, fmt.Errorf("step %d (%s): %w", i+1, strings.TrimSpace(step.text), err)
		}
	}
	synctest.Wait()
	if e := run.pending(); e != nil {
		return -1, fmt.Errorf("after the last step: got %v", e)
	}
	run.discardMu.Lock()
	defer run.discardMu.Unlock()
	for _, d := range run.discards {
		if !d.expected {
			return -1, fmt.Errorf("no step expects %v", d)
		}
	}
	return -1, nil
}

// pending returns the oldest signal that no step has expected, or nil.
func (run *verification[T]) pending() *Event[T] {
	run.mu.Lock()
	defer run.mu.Unlock()
	for ; run.cursor < len(run.events); run.cursor++ {
		if e := run.events[run.cursor]; e.isSignal() {
			return &e
		}
	}
	return nil
}

func (run *verification[T]) discarded(item any, reason reactive.Reason) {
	run.discardMu.Lock()
	defer run.discardMu.Unlock()
	run.discards = append(run.discards, discard{item: item, reason: reason, at: time.Since(run.start)})
}

func (run *verification[T]) claim(want discard) error {
	run.discardMu.Lock()
	defer run.discardMu.Unlock()
	i := slices.IndexFunc(run.discards, func(d discard) bool {
		return !d.expected && d.reason == want.reason && reflect.DeepEqual(d.item, want.item)
	})
	if i < 0 {
		return errors.New("there was no such discard")
	}
	run.discards[i].expected = true
	return nil
}

func (run *verification[T]) timeline() string {
	var lines strings.Builder
	for _, e := range run.Events() {
		fmt.Fprintf(&lines, "    %-8v %v\n", e.At, e)
	}
	run.discardMu.Lock()
	defer run.discardMu.Unlock()
	for _, d := range run.discards {
		fmt.Fprintf(&lines, "    %-8v %v\n", d.at, d)
	}
	return lines.String()
}

// subscribe subscribes r, and notes whether Subscribe itself kept the rules.
func subscribe[T any](ctx context.Context, publisher reactive.Publisher[T], r *Recorder[T]) {
	err := reactive.Try(func() error { publisher.Subscribe(ctx, r); return nil })
	r.locked(func() {
		r.note(err != nil, "1.9", fmt.Sprint("Subscribe did not return normally: ", err))
		r.note(r.subscription == nil, "1.9", "Subscribe returned before OnSubscribe")
	})
}

// awaitScope returns the clean-up errors of a run, or says that it does not end.
func awaitScope(scope *reactive.Scope) error {
	result := make(chan error, 1)
	go func() { result <- scope.Wait() }()
	select {
	case err := <-result:
		return err
	case <-time.After(patience):
		return violation("leak", "work of the run goes on %v after its end", patience)
	}
}

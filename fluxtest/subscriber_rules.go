package fluxtest

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/sluice/sluice/reactive"
)

// CheckSubscriber fails t at the first rule of Reactive Streams 1.0.4 that a
// subscriber breaks, and if it leaves a goroutine behind. The item function
// gives the items to feed it. Calls of the Subscription may overlap: Sluice
// does not ask for rule 2.7.
//
// Each check calls newSubscriber in a synctest bubble of its own, so do not
// call CheckSubscriber in one.
func CheckSubscriber[T any](t *testing.T, newSubscriber func() reactive.Subscriber[T], item func(i int) T) {
	t.Helper()
	if err := checkSubscriber(t, newSubscriber, item); err != nil {
		t.Fatal(err)
	}
}

var errUpstream = errors.New("fluxtest: the upstream failed")

func checkSubscriber[T any](t *testing.T, newSubscriber func() reactive.Subscriber[T], item func(int) T) error {
	fail := func(s reactive.Subscriber[T]) { s.OnError(errUpstream) }
	complete := reactive.Subscriber[T].OnComplete
	nothing := func(reactive.Subscriber[T], *spy) error { return nil }
	feed := func(s reactive.Subscriber[T], upstream *spy) error {
		pass(aWhile)
		if seen := upstream.snapshot(); seen.requested == 0 && !seen.cancelled {
			return violation("2.1", "it neither requests nor cancels")
		}
		// What was requested keeps coming after a Cancel, as rule 2.8 allows.
		for i := 0; i < enough && int64(i) < upstream.snapshot().requested; i++ {
			s.OnNext(item(i))
			synctest.Wait()
		}
		return nil
	}
	again := func(s reactive.Subscriber[T], _ *spy) error {
		second := new(spy)
		s.OnSubscribe(second)
		pass(aWhile)
		if seen := second.snapshot(); !seen.cancelled || seen.requested > 0 {
			return violation("2.5", "it must cancel a second subscription, and request nothing of it")
		}
		return nil
	}
	for _, check := range []struct {
		name, rule string // the rule that a panic breaks
		run        func(reactive.Subscriber[T], *spy) error
		end        func(reactive.Subscriber[T])
	}{
		{"items and completion", "2.13", feed, complete},
		{"items and an error", "2.13", feed, fail},
		{"completion at once", "2.9", nothing, complete},
		{"an error at once", "2.10", nothing, fail},
		{"a second OnSubscribe", "2.5", again, complete},
	} {
		err := inBubble(t, func() (err error) {
			s, upstream := newSubscriber(), new(spy)
			panicked := reactive.Try(func() error {
				s.OnSubscribe(upstream)
				err = check.run(s, upstream)
				synctest.Wait()
				upstream.update(func(seen *sightings) { seen.ending = true })
				defer upstream.update(func(seen *sightings) { seen.ending = false })
				check.end(s)
				return nil
			})
			pass(patience)
			if panicked != nil {
				return violation(check.rule, "a signal did not return normally: %v", panicked)
			}
			return cmp.Or(upstream.snapshot().broken, err)
		})
		if err != nil {
			return fmt.Errorf("with %s: %w", check.name, err)
		}
	}
	return nil
}

// A spy is a Subscription that only takes notes.
type spy struct {
	mu   sync.Mutex
	seen sightings
}

type sightings struct {
	requested int64
	cancelled bool
	ending    bool // OnComplete or OnError is running
	broken    error
}

func (s *spy) update(change func(*sightings)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.seen)
}

func (s *spy) snapshot() (seen sightings) {
	s.update(func(now *sightings) { seen = *now })
	return seen
}

func (s *spy) Request(n int64) {
	s.called("Request", func(seen *sightings) {
		seen.requested = addDemand(seen.requested, n)
		if n <= 0 {
			seen.broken = violation("3.9", "it called Request(%d)", n)
		}
	})
}

func (s *spy) Cancel() { s.called("Cancel", func(seen *sightings) { seen.cancelled = true }) }

func (s *spy) called(method string, change func(*sightings)) {
	s.update(func(seen *sightings) {
		change(seen)
		if seen.ending {
			seen.broken = violation("2.3", "it called %s during OnComplete or OnError", method)
		}
	})
}

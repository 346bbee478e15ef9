package fluxtest

import (
	"fmt"
	"time"

	"github.com/sluice/sluice/reactive"
)

// A Kind says what happened in an [Event].
type Kind uint8

// The first three kinds are signals of the publisher, the others calls of the subscriber.
const (
	Next Kind = iota + 1
	Error
	Complete
	Request
	Cancel
)

// An Event is one entry in the timeline of a run.
type Event[T any] struct {
	At   time.Duration // since the Recorder was made
	Kind Kind
	Item T     // of Next
	Err  error // of Error
	N    int64 // of Request
}

func (e Event[T]) isSignal() bool { return e.Kind <= Complete }

func (e Event[T]) String() string {
	switch e.Kind {
	case Next:
		return "next " + show(e.Item)
	case Error:
		return fmt.Sprint("error ", e.Err)
	case Complete:
		return "complete"
	case Request:
		if e.N == reactive.Unbounded {
			return "request unbounded"
		}
		return fmt.Sprint("request ", e.N)
	default:
		return "cancel"
	}
}

// show quotes strings, so that an empty one or a trailing space can be seen.
func show(item any) string {
	if text, ok := item.(string); ok {
		return fmt.Sprintf("%q", text)
	}
	return fmt.Sprintf("%+v", item)
}

// addDemand is the kit's own, so that it shares no mistake with the code under test.
func addDemand(demand, n int64) int64 { return demand + min(max(n, 0), reactive.Unbounded-demand) }

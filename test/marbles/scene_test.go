package marbles

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/internal/demand"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/sink"
)

const (
	tick    = time.Second
	horizon = 14 // ticks
)

var errBroken = errors.New("broken")

type kind uint8

const (
	item kind = iota
	discarded
	completed
	failed
	cancelled
)

type mark struct {
	tick int
	kind kind
	text string
}

// A lane is what passed over one subscription.
type lane struct {
	name     string
	isInput  bool
	start    int
	marks    []mark
	requests map[int]int64 // by tick; nil for a lane without demand
}

// A scene is one run in virtual time.
type scene struct {
	ctx   context.Context
	began time.Time

	mu    sync.Mutex
	lanes []*lane
	over  bool
}

// record runs play up to the horizon, and returns its lanes.
func record(t *testing.T, play func(*scene)) []*lane {
	s := new(scene)
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(reactive.WithDiscard(t.Context(), s.discard))
		s.ctx, s.began = ctx, time.Now()
		play(s)
		s.sleepUntil(ctx, s.began.Add(horizon*tick-tick/2))
		s.change(func(int) { s.over = true })
		cancel()
	})
	return s.lanes
}

func (s *scene) change(fn func(now int)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.over {
		fn(int(time.Since(s.began) / tick))
	}
}

func (*scene) sleepUntil(ctx context.Context, moment time.Time) bool {
	select {
	case <-time.After(time.Until(moment)):
		return true
	case <-ctx.Done():
		return false
	}
}

func (s *scene) open(l *lane) *lane {
	s.change(func(now int) { l.start, s.lanes = now, append(s.lanes, l) })
	return l
}

// add ignores what comes after a lane's end, such as a cancel that does nothing.
func (s *scene) add(l *lane, k kind, text string) {
	s.change(func(now int) {
		if !l.ended() {
			l.marks = append(l.marks, mark{now, k, text})
		}
	})
}

func (l *lane) ended() bool { return len(l.marks) > 0 && l.marks[len(l.marks)-1].kind >= completed }

func (s *scene) discard(text string, _ reactive.Reason) {
	s.change(func(int) {
		for _, l := range s.lanes {
			for at, m := range slices.Backward(l.marks) {
				if l.isInput && m.kind == item && m.text == text {
					l.marks[at].kind = discarded
					return
				}
			}
		}
	})
}

// input is a cold source with a character for each tick: "-" is nothing, "|" the
// end, "#" an error, and any other an item, which waits for demand if it must.
func (s *scene) input(name, timeline string) text {
	return flux.From[string](spied[string]{s, name, true, flux.Create(sink.Buffer(0), func(ctx context.Context, out *sink.Sink[string]) error {
		// Inputs that share a tick take turns by name, so that every run is alike.
		began := time.Now().Truncate(tick).Add(time.Duration(name[len(name)-1]) * time.Millisecond)
		for at, c := range timeline {
			switch {
			case c == '-':
			case !s.sleepUntil(ctx, began.Add(time.Duration(at)*tick)), c == '|':
				return ctx.Err()
			case c == '#':
				return errBroken
			default:
				out.Next(string(c))
			}
		}
		<-ctx.Done()
		return ctx.Err()
	})})
}

func (s *scene) in(timeline string) text { return s.input("in", timeline) }

// calls returns a function that marks a lane of side effects.
func (s *scene) calls() func(string) {
	l := s.open(&lane{name: "calls"})
	return func(text string) { s.add(l, item, text) }
}

// returns draws the result of a blocking call.
func (s *scene) returns(call func(context.Context) (string, error)) {
	l := s.open(&lane{name: "returns"})
	if value, err := call(s.ctx); err != nil {
		s.add(l, failed, "")
	} else {
		s.add(l, item, value)
		s.add(l, completed, "")
	}
}

func out[T any](s *scene, asks string, p reactive.Publisher[T]) { show(s, "out", asks, p) }

// show subscribes with a character for each tick: a digit requests that many, "*"
// everything, "x" cancels, and a leading space puts off subscribing.
func show[T any](s *scene, name, asks string, p reactive.Publisher[T]) {
	began := time.Now().Truncate(tick)
	go func() {
		var subscriber *asker[T]
		for at, c := range asks {
			if c == ' ' || !s.sleepUntil(s.ctx, began.Add(time.Duration(at)*tick+time.Microsecond)) {
				continue
			}
			if subscriber == nil {
				subscriber = new(asker[T])
				spied[T]{s, name, false, p}.Subscribe(s.ctx, subscriber)
			}
			switch {
			case c == 'x':
				subscriber.Cancel()
			case c == '*':
				subscriber.Request(reactive.Unbounded)
			case strings.ContainsRune("123456789", c):
				subscriber.Request(int64(c - '0'))
			}
		}
	}()
}

type asker[T any] struct{ reactive.Subscription }

func (a *asker[T]) OnSubscribe(up reactive.Subscription) { a.Subscription = up }
func (*asker[T]) OnNext(T)                               {}
func (*asker[T]) OnError(error)                          {}
func (*asker[T]) OnComplete()                            {}

// spied gives each subscription to a publisher a lane.
type spied[T any] struct {
	scene   *scene
	name    string
	isInput bool
	source  reactive.Publisher[T]
}

func (p spied[T]) Subscribe(ctx context.Context, down reactive.Subscriber[T]) {
	l := p.scene.open(&lane{name: p.name, isInput: p.isInput, requests: map[int]int64{}})
	p.source.Subscribe(ctx, &spy[T]{scene: p.scene, lane: l, down: down})
}

type spy[T any] struct {
	scene *scene
	lane  *lane
	up    reactive.Subscription
	down  reactive.Subscriber[T]
}

func (s *spy[T]) OnSubscribe(up reactive.Subscription) { s.up = up; s.down.OnSubscribe(s) }
func (s *spy[T]) OnNext(v T)                           { s.scene.add(s.lane, item, fmt.Sprint(v)); s.down.OnNext(v) }
func (s *spy[T]) OnError(err error)                    { s.scene.add(s.lane, failed, ""); s.down.OnError(err) }
func (s *spy[T]) OnComplete()                          { s.scene.add(s.lane, completed, ""); s.down.OnComplete() }
func (s *spy[T]) Cancel()                              { s.scene.add(s.lane, cancelled, ""); s.up.Cancel() }

func (s *spy[T]) Request(n int64) {
	s.scene.change(func(now int) {
		if !s.lane.ended() {
			s.lane.requests[now] = demand.Add(s.lane.requests[now], n)
		}
	})
	s.up.Request(n)
}

package fluxtest

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/reactive"
)

var errBoom = errors.New("boom")

func upTo(n int, modes ...Mode) *Script[int] {
	s := NewScript[int](modes...)
	for i := range n {
		s.Next(i)
	}
	return s
}

func TestScriptsKeepTheRules(t *testing.T) {
	for name, script := range map[string]func() reactive.Publisher[int]{
		"empty":   func() reactive.Publisher[int] { return upTo(0).Complete() },
		"short":   func() reactive.Publisher[int] { return upTo(20).Complete() },
		"long":    func() reactive.Publisher[int] { return upTo(2 * enough) },
		"async":   func() reactive.Publisher[int] { return upTo(20, Async).Complete() },
		"failing": func() reactive.Publisher[int] { return upTo(3).Error(errBoom) },
		"timed":   func() reactive.Publisher[int] { return upTo(1).Pause(time.Second).Next(1).Complete() },
	} {
		t.Run(name, func(t *testing.T) { CheckPublisher(t, script) })
	}
	CheckPublisher(t, func() reactive.Publisher[int] { return upTo(3) }, Endless)
}

type publisherFunc func(context.Context, reactive.Subscriber[int])

func (f publisherFunc) Subscribe(ctx context.Context, s reactive.Subscriber[int]) { f(ctx, s) }

// A tamperer passes everything through, but for the calls that a test replaces.
type tamperer struct {
	reactive.Subscriber[int]
	reactive.Subscription
	request func(*tamperer, int64)
	cancel  func(*tamperer)
	next    func(*tamperer, int)
}

func (b *tamperer) OnSubscribe(s reactive.Subscription) {
	b.Subscription = s
	b.Subscriber.OnSubscribe(b)
}

func (b *tamperer) OnNext(item int) {
	if b.next == nil {
		b.Subscriber.OnNext(item)
	} else {
		b.next(b, item)
	}
}

func (b *tamperer) Request(n int64) {
	if b.request == nil {
		b.Subscription.Request(n)
	} else {
		b.request(b, n)
	}
}

func (b *tamperer) Cancel() {
	if b.cancel == nil {
		b.Subscription.Cancel()
	} else {
		b.cancel(b)
	}
}

func tampered(b tamperer) reactive.Publisher[int] {
	return publisherFunc(func(ctx context.Context, s reactive.Subscriber[int]) {
		b := b
		b.Subscriber = s
		upTo(20).Complete().Subscribe(ctx, &b)
	})
}

// recursive emits on the stack of each Request.
func recursive() reactive.Publisher[int] {
	left := 20
	return tampered(tamperer{
		cancel: func(b *tamperer) { left = -1; b.Subscription.Cancel() },
		request: func(b *tamperer, n int64) {
			for ; n > 0 && left > 0; n-- {
				left--
				b.Subscriber.OnNext(left)
			}
			if left == 0 {
				left--
				b.OnComplete()
			}
		},
	})
}

// overlapping completes from another goroutine while its last item is being delivered.
func overlapping() reactive.Publisher[int] {
	return publisherFunc(func(ctx context.Context, s reactive.Subscriber[int]) {
		r := s.(*Recorder[int])
		received := r.Received
		r.Received = func(item int) {
			var other sync.WaitGroup
			other.Go(s.OnComplete)
			other.Wait()
			if received != nil {
				received(item)
			}
		}
		r.Subscribed = func() { r.Request(1) }
		upTo(1).Subscribe(ctx, s)
	})
}

func overflowing() reactive.Publisher[int] {
	var mu sync.Mutex
	var total int64
	return tampered(tamperer{request: func(b *tamperer, n int64) {
		mu.Lock()
		total += n
		wrapped := n > 0 && total < 0
		mu.Unlock()
		if wrapped {
			n = -1
		}
		b.Subscription.Request(n)
	}})
}

func TestBrokenPublishersAreCaught(t *testing.T) {
	type publisher = reactive.Publisher[int]
	good := func() publisher { return upTo(20).Complete() }
	for name, c := range map[string]struct {
		rule string
		make func() publisher
	}{
		"ignores demand":       {"1.1", func() publisher { return upTo(20, IgnoreDemand).Complete() }},
		"overlaps signals":     {"1.3", overlapping},
		"never ends":           {"1.5", func() publisher { return upTo(20) }},
		"ends twice":           {"1.7", func() publisher { return upTo(20, IgnoreEnd).Complete().Error(errBoom) }},
		"subscribes twice":     {"2.12", func() publisher { return upTo(20, SubscribeTwice).Complete() }},
		"fails with nil":       {"2.13", func() publisher { return upTo(20).Error(nil) }},
		"recurses":             {"3.3", recursive},
		"ignores Cancel":       {"3.6", func() publisher { return upTo(20, IgnoreCancel).Complete() }},
		"lets demand overflow": {"3.17", overflowing},
		"skips OnSubscribe": {"1.9", func() publisher {
			return publisherFunc(func(_ context.Context, s reactive.Subscriber[int]) { s.OnComplete() })
		}},
		"loses a request made in OnNext": {"3.2", func() publisher {
			emitting := false
			return tampered(tamperer{
				next: func(b *tamperer, item int) { emitting = true; b.Subscriber.OnNext(item); emitting = false },
				request: func(b *tamperer, n int64) {
					if !emitting {
						b.Subscription.Request(n)
					}
				},
			})
		}},
		"ignores Request(0)": {"3.9", func() publisher {
			return tampered(tamperer{request: func(b *tamperer, n int64) {
				if n > 0 {
					b.Subscription.Request(n)
				}
			}})
		}},
		"keeps its subscriber": {"3.13", func() publisher {
			var kept []reactive.Subscriber[int]
			return publisherFunc(func(ctx context.Context, s reactive.Subscriber[int]) {
				kept = append(kept, s)
				good().Subscribe(ctx, s)
			})
		}},
		"panics in Cancel":  {"3.15", func() publisher { return tampered(tamperer{cancel: func(*tamperer) { panic("no") }}) }},
		"panics in Request": {"3.16", func() publisher { return tampered(tamperer{request: func(*tamperer, int64) { panic("no") }}) }},
		"ignores its context": {"context", func() publisher {
			return publisherFunc(func(ctx context.Context, s reactive.Subscriber[int]) {
				good().Subscribe(context.WithoutCancel(ctx), s)
			})
		}},
		"leaks a goroutine": {"leak", func() publisher {
			go func() { <-make(chan int) }()
			runtime.Gosched()
			return good()
		}},
	} {
		t.Run(name, func(t *testing.T) { wantRule(t, c.rule, checkPublisher(t, c.make, nil)) })
	}
}

func wantRule(t *testing.T, rule string, err error) {
	t.Helper()
	if v, ok := errors.AsType[*Violation](err); !ok || v.Rule != rule {
		t.Errorf("want a violation of rule %s, got: %v", rule, err)
	}
}

// A sloppy subscriber keeps every rule but the one it names.
type sloppy struct {
	breaks       string
	subscription reactive.Subscription
	items        int
}

func (s *sloppy) OnSubscribe(subscription reactive.Subscription) {
	if s.subscription != nil && s.breaks != "2.5" {
		subscription.Cancel()
		return
	}
	s.subscription = subscription
	switch s.breaks {
	case "2.1":
	case "3.9":
		subscription.Request(0)
	case "leak":
		go func() { <-make(chan int) }()
		fallthrough
	default:
		subscription.Request(3)
	}
}

func (s *sloppy) OnNext(int) {
	s.items++
	s.subscription.Cancel()
	s.panicIf("2.13", s.items > 1)
}

func (s *sloppy) OnError(error) { s.panicIf("2.10", s.items == 0) }

func (s *sloppy) OnComplete() {
	s.panicIf("2.9", s.items == 0)
	if s.breaks == "2.3" {
		s.subscription.Cancel()
	}
}

func (s *sloppy) panicIf(rule string, unprepared bool) {
	if s.breaks == rule && unprepared {
		panic("unprepared")
	}
}

func TestBrokenSubscribersAreCaught(t *testing.T) {
	item := func(i int) int { return i }
	CheckSubscriber(t, func() reactive.Subscriber[int] { return new(sloppy) }, item)
	for _, rule := range []string{"2.1", "2.3", "2.5", "2.9", "2.10", "2.13", "3.9", "leak"} {
		wantRule(t, rule, checkSubscriber(t, func() reactive.Subscriber[int] { return &sloppy{breaks: rule} }, item))
	}
}

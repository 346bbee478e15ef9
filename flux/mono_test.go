package flux_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxtest"
	"github.com/sluice/sluice/reactive"
)

var errCall = errors.New("refused")

// answerAfter is a call that takes this many seconds, and gives their number or err.
func answerAfter(seconds int, err error) flux.Mono[int] {
	return flux.Call(func(ctx context.Context) (int, error) {
		select {
		case <-time.After(time.Duration(seconds) * time.Second):
			return seconds, err
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	})
}

// awaitAllOf is AwaitAll as a Mono.
func awaitAllOf(monos ...flux.Mono[int]) flux.Mono[string] {
	return flux.Call(func(ctx context.Context) (string, error) {
		values, err := flux.AwaitAll(ctx, monos...)
		return fmt.Sprint(values), err
	})
}

func TestWaitingTimelines(t *testing.T) {
	text := func(m flux.Mono[int]) flux.Mono[string] { return m.Map(func(v int) string { return fmt.Sprint(v) }) }
	ok := func(seconds int) flux.Mono[int] { return answerAfter(seconds, nil) }
	add := func(a, b int) int { return a + b }
	stubborn := flux.Call(func(context.Context) (int, error) { time.Sleep(5 * time.Second); panic("late") })
	for name, c := range map[string]struct {
		mono flux.Mono[string]
		want string
	}{
		"zero is a value":   {text(flux.Value(0)), "0 <nil> 0s"},
		"empty":             {text(flux.NoValue[int]()), " sluice: no value 0s"},
		"named":             {text(answerAfter(1, errCall).Name("stock")), " stock: refused 1s"},
		"timeout":           {text(ok(9).Timeout(time.Second).OnErrorReturn(-1)), "-1 <nil> 1s"},
		"timeout each try":  {text(ok(9).Timeout(time.Second).Retry(2).Name("x")), " x: sluice: timeout: no item for 1s 3s"},
		"flat-map":          {text(ok(2).FlatMap(ok)), "2 <nil> 4s"},
		"zip":               {text(ok(2).ZipWith(ok(3), add)), "5 <nil> 3s"},
		"zip fails at once": {text(ok(9).ZipWith(answerAfter(1, errCall), add)), " refused 1s"},
		"zip fails, left":   {text(answerAfter(1, errCall).ZipWith(ok(9), add)), " refused 1s"},
		"first to succeed":  {text(flux.FirstToSucceed(answerAfter(1, errCall), ok(9), ok(2))), "2 <nil> 2s"},
		"hedge":             {text(flux.FirstToSucceed(ok(9), ok(1).Delay(time.Second))), "1 <nil> 2s"},
		"all":               {awaitAllOf(ok(3), ok(1), flux.Value(0), ok(2)), "[3 1 0 2] <nil> 3s"},
		"all of none":       {awaitAllOf(), "[] <nil> 0s"},
		"all, first fails":  {awaitAllOf(answerAfter(1, errCall), ok(9)), " refused 1s"},
		"all, last fails":   {awaitAllOf(ok(9).Retry(3), answerAfter(1, errCall).Name("b")), " b: refused 1s"},
		"all, one empty":    {awaitAllOf(ok(9), flux.NoValue[int]()), " sluice: no value 0s"},
		"all, late panic":   {awaitAllOf(stubborn, answerAfter(1, errCall)), " refused\nsluice: panic: late 5s"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				value, err := c.mono.Await(t.Context())
				if got := fmt.Sprintf("%s %v %v", value, err, time.Since(start)); got != c.want {
					t.Errorf("got %q, want %q", got, c.want)
				}
			})
		})
	}
}

// The three ways in which Await can run a call.
func eachAwaitPath(t *testing.T, test func(t *testing.T, via func(flux.Mono[int]) flux.Mono[int])) {
	for name, via := range map[string]func(flux.Mono[int]) flux.Mono[int]{
		"bare":      func(m flux.Mono[int]) flux.Mono[int] { return m },
		"staged":    func(m flux.Mono[int]) flux.Mono[int] { return m.Timeout(time.Hour) },
		"goroutine": func(m flux.Mono[int]) flux.Mono[int] { return m.Delay(time.Nanosecond) },
	} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, via) }) })
	}
}

func TestMonoTimeoutEndsWithTheValue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slowToClose := flux.Using(func(context.Context) (int, error) { return 1, nil }, func(v int) ints { return flux.Just(v) },
			func(int, error) error { time.Sleep(5 * second); return nil })
		unbounded(slowToClose.Next().Timeout(second).OnErrorReturn(9)).ExpectNext(1).ExpectComplete().Verify(t)
	})
}

func TestAwaitRunsACallOnItsOwnGoroutine(t *testing.T) {
	eachAwaitPath(t, func(t *testing.T, via func(flux.Mono[int]) flux.Mono[int]) {
		var stack string
		_, err := via(flux.Call(func(context.Context) (int, error) { stack = string(debug.Stack()); return 0, nil })).Await(t.Context())
		if inline := strings.Contains(stack, "operators.Await["); err != nil || inline == strings.HasSuffix(t.Name(), "goroutine") {
			t.Errorf("%v, on the stack\n%s", err, stack)
		}
	})
}

func TestCancelledAwaitDiscardsALateValue(t *testing.T) {
	eachAwaitPath(t, func(t *testing.T, via func(flux.Mono[int]) flux.Mono[int]) {
		var calls int
		var discards []string
		ctx := reactive.WithDiscard(t.Context(), func(v int, why reactive.Reason) { discards = append(discards, fmt.Sprint(v, why)) })
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		late := via(flux.Call(func(context.Context) (int, error) { calls++; time.Sleep(time.Minute); return 7, nil }))
		for range 2 { // the second starts with a context that has ended
			if value, err := late.Await(ctx); value != 0 || !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v, %v", value, err)
			}
		}
		if got := fmt.Sprint(calls, discards); got != "1 [7 cancelled]" {
			t.Errorf("calls and discards: %s", got)
		}
	})
}

func TestAwaitWaitsForWhatACallStarted(t *testing.T) {
	eachAwaitPath(t, func(t *testing.T, via func(flux.Mono[int]) flux.Mono[int]) {
		_, err := via(flux.Call(func(ctx context.Context) (int, error) {
			scope := reactive.ScopeOf(ctx)
			scope.Go(func() { <-ctx.Done(); time.Sleep(time.Second); scope.Report(errCall) })
			panic("boom")
		})).Await(t.Context())
		if _, panicked := errors.AsType[*reactive.PanicError](err); !panicked || !errors.Is(err, errCall) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAwaitAllDiscardsWhatArrived(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var discards []string
		ctx := reactive.WithDiscard(t.Context(), func(v int, why reactive.Reason) { discards = append(discards, fmt.Sprint(v, why)) })
		values, err := flux.AwaitAll(ctx, answerAfter(1, nil), answerAfter(2, errCall), answerAfter(3, nil))
		if got := fmt.Sprint(values, err, discards); got != "[] refused [1 failed]" {
			t.Error(got)
		}
	})
}

func TestAwaitSettledWaitsForEveryOutcome(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		results := flux.AwaitSettled(t.Context(), answerAfter(3, nil), answerAfter(1, errCall), flux.NoValue[int](), answerAfter(2, nil))
		if got := fmt.Sprint(results, time.Since(start)); got != "[{3 <nil>} {0 refused} {0 sluice: no value} {2 <nil>}] 3s" {
			t.Error(got)
		}
	})
}

func TestMonoCacheSharesOneCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		cached := flux.Call(func(context.Context) (int64, error) {
			if time.Sleep(time.Second); calls.Add(1) == 1 {
				return 0, errCall
			}
			return calls.Load(), nil
		}).CacheFor(time.Minute)
		for _, want := range []string{"[{0 refused} {0 refused}]", "[{2 <nil>} {2 <nil>}]", "[{2 <nil>} {2 <nil>}]", "[{3 <nil>} {3 <nil>}]"} {
			if got := fmt.Sprint(flux.AwaitSettled(t.Context(), cached, cached)); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
			time.Sleep(40 * time.Second)
		}
	})
}

func TestPromiseSettlesOnce(t *testing.T) {
	for range 200 {
		var p flux.Promise[int]
		var wins, handled atomic.Int64
		var racers sync.WaitGroup
		for i := range 3 {
			racers.Go(func() {
				if i == 0 && p.Fail(errCall) || i > 0 && p.Complete(i) {
					wins.Add(1)
				}
			})
			racers.Go(func() {
				p.OnSuccess(func(int) { handled.Add(1) })
				p.OnFailure(func(error) { handled.Add(1) })
			})
		}
		value, err := p.Mono().Await(t.Context())
		if racers.Wait(); wins.Load() != 1 || handled.Load() != 3 || (value == 0) != (err != nil) {
			t.Fatalf("%d won, %d handlers ran, result %v, %v", wins.Load(), handled.Load(), value, err)
		}
	}
}

func TestLateCallbackKeepsItsValue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var promise *flux.Promise[int]
		_, err := flux.FromCallback(func(_ context.Context, p *flux.Promise[int]) { promise = p }).Timeout(time.Second).Await(t.Context())
		if !errors.Is(err, flux.ErrTimeout) || promise.Complete(1) {
			t.Errorf("got %v, or the promise took a value", err)
		}
	})
}

type countingStream struct {
	received, closed atomic.Int64
	end              error
}

func (s *countingStream) Recv() (int64, error) {
	if s.received.Load() == 3 {
		return 0, s.end
	}
	return s.received.Add(1), nil
}

func (s *countingStream) Close() error { s.closed.Add(1); return nil }

func TestFromRecvReadsOnlyOnDemand(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &countingStream{end: fmt.Errorf("connection lost: %w", io.EOF)}
		fluxtest.Steps(flux.FromRecv(func(context.Context) (*countingStream, error) { return s, nil })).
			Request(2).ExpectNext(1, 2).Wait(time.Second).
			Then(func() {
				if n := s.received.Load(); n != 2 {
					t.Errorf("%d calls of Recv for a demand of 2", n)
				}
			}).
			Request(2).ExpectNext(3).ExpectError(s.end).Verify(t)
		if n := s.closed.Load(); n != 1 {
			t.Errorf("closed %d times", n)
		}
	})
}

func BenchmarkAwait(b *testing.B) {
	call := flux.Call(func(context.Context) (int, error) { return 1, nil })
	for name, m := range map[string]flux.Mono[int]{"Call": call, "Timeout": call.Timeout(time.Hour)} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := m.Await(b.Context()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

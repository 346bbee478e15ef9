package flux_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/sink"
)

// Each of these reads a cache a second time while the first reader waits. That
// must work as well before the cache is full as after.
func TestCacheCanBeReadWhileAnotherReaderWaits(t *testing.T) {
	const n, gap = 2000, 1000
	count := func(ctx context.Context, f ints) int {
		total, err := f.Count().Await(ctx)
		if err != nil {
			t.Error(err)
		}
		return total
	}
	readers := map[string]func(context.Context, ints) (got, want int){
		"joined with itself": func(ctx context.Context, cached ints) (int, int) {
			return count(ctx, cached.ConcatMap(func(int) ints { return cached.Skip(n - 1) })), n
		},
		"zipped with its tail": func(ctx context.Context, cached ints) (int, int) {
			return count(ctx, flux.Zip(cached, cached.Skip(gap), user.minus)), n - gap
		},
		"in a nested range": func(ctx context.Context, cached ints) (got, want int) {
			for _, err := range cached.All(ctx) {
				if got += count(ctx, cached); err != nil {
					t.Error(err)
				}
			}
			return got, n * n
		},
		"in a nested ForEach": func(ctx context.Context, cached ints) (got, want int) {
			if err := cached.ForEach(ctx, func(int) error { got += count(ctx, cached); return nil }); err != nil {
				t.Error(err)
			}
			return got, n * n
		},
	}
	for name, read := range readers {
		for history, options := range map[string][]flux.CacheOption{"all": nil, "History": {flux.History(n)}} {
			t.Run(name+"/"+history, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					runs := 0
					cached := flux.Range(0, n).DoOnSubscribe(func() { runs++ }).Cache(options...)
					if got, want := read(t.Context(), cached); got != want || runs != 1 {
						t.Errorf("got %d from %d runs, want %d from one", got, runs, want)
					}
				})
			})
		}
	}
}

func TestCachedMonoCanBeAwaitedByItsOwnSubscriber(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := 0
		token := flux.Call(func(context.Context) (int, error) { calls++; return 7, nil }).Cache()
		got, err := token.TryMap(func(int) (int, error) { return token.Await(t.Context()) }).Await(t.Context())
		if got != 7 || err != nil || calls != 1 {
			t.Errorf("got %d, %v after %d calls, want 7 after one", got, err, calls)
		}
	})
}

func TestResubscriberDoesNotJoinTheRunThatItLeft(t *testing.T) {
	timelines(t, map[string]func(*testing.T){
		"after Take": func(t *testing.T) {
			cached := flux.Interval(second).Cache(flux.History(1))
			unbounded(cached.Take(2).Repeat(1)).ExpectNext(0, 1, 0, 1).ExpectComplete().Verify(t)
		},
		"which has let go of its source": func(t *testing.T) {
			hot := sink.NewUnicast[int](t.Context(), sink.Buffer(1))
			time.AfterFunc(3*second, func() { hot.Next(7); hot.Complete() })
			unbounded(flux.From(hot).Share().Timeout(2 * second).Retry(1)).ExpectNext(7).ExpectComplete().Verify(t)
		},
		"after Timeout": func(t *testing.T) {
			var calls atomic.Int32
			hangsOnce := flux.Call(func(ctx context.Context) (int, error) {
				if calls.Add(1) == 1 {
					<-ctx.Done()
				}
				return 7, ctx.Err()
			})
			for _, shared := range []ints{hangsOnce.Cache().Flux(), hangsOnce.Flux().Share()} {
				calls.Store(0)
				unbounded(shared.Timeout(second).Retry(1)).ExpectNext(7).ExpectComplete().Verify(t)
			}
		},
	})
}

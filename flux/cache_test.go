package flux_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/sluice/sluice/flux"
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
			return count(ctx, flux.Zip(cached, cached.Skip(gap), func(a, b int) int { return b - a })), n - gap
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

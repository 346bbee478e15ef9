package flux_test

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/scheduler"
	"github.com/sluice/sluice/sink"
)

func waitsForItself(err error) bool {
	return err != nil && strings.Contains(err.Error(), "waits for itself")
}

// asParts is src as groups and as windows.
func asParts(src ints) []flux.Flux[ints] {
	return []flux.Flux[ints]{src.GroupBy(modulo(2)).Map(groupFlux), src.Window(2)}
}

func TestBlockingOnAPart(t *testing.T) {
	timelines(t, map[string]func(*testing.T){
		"in the function of FlatMap it fails at once, even if the error is ignored": func(t *testing.T) {
			for _, src := range []ints{flux.Range(0, 10), bursts()} {
				groups := src.GroupBy(modulo(2)).FlatMap(func(g intGroup) ints {
					items, err := g.ToSlice(t.Context())
					if !waitsForItself(err) {
						t.Errorf("ToSlice gave %v", err)
					}
					return flux.FromSlice(items)
				})
				windows := src.Window(2).ConcatMap(func(w ints) ints {
					n, _ := w.Count().Await(t.Context())
					return flux.Just(n).Filter(func(n int) bool { return n > 0 })
				})
				for _, f := range []ints{groups, windows} {
					unbounded(f).ExpectErrorMatch("waits for itself", waitsForItself).At(0).Verify(t)
				}
			}
		},
		"through another goroutine it fails after a minute": func(t *testing.T) {
			unbounded(flux.Range(0, 10).Window(2).FlatMap(func(w ints) ints {
				_, _ = flux.AwaitAll(t.Context(), w.Count(), flux.Value(1))
				return flux.Empty[int]()
			})).ExpectErrorMatch("waits for itself", waitsForItself).Verify(t)
		},
		"a goroutine may read it while the function is slow": func(t *testing.T) {
			var readers sync.WaitGroup
			sizes := make([]int, 2)
			_, err := flux.Range(0, 10).GroupBy(modulo(2)).FlatMap(func(g intGroup) ints {
				readers.Go(func() { sizes[g.Key], _ = g.Count().Await(t.Context()) })
				time.Sleep(30 * second)
				return flux.Empty[int]()
			}).ToSlice(t.Context())
			if readers.Wait(); err != nil || !slices.Equal(sizes, []int{5, 5}) {
				t.Errorf("got %v, %v", sizes, err)
			}
		},
		"inside Call it works": func(t *testing.T) {
			for _, parts := range asParts(flux.Range(0, 4)) {
				unbounded(parts.FlatMapMono(func(part ints) flux.Mono[int] { return flux.Call(part.Count().Await) })).
					ExpectNext(2, 2).ExpectComplete().Verify(t)
			}
		},
	})
}

// oneIn gives every n-th item the key 1, and the others 0.
func oneIn(n int) func(int) int {
	return func(v int) int { return 1 - min(1, v%n) }
}

func wantCount(t *testing.T, f ints, want int) {
	t.Helper()
	if got, err := f.Count().Await(t.Context()); got != want || err != nil {
		t.Errorf("got %d items and %v, want %d", got, err, want)
	}
}

func zipPair(pair []intGroup) ints { return flux.Zip(pair[0].Flux, pair[1].Flux, user.plus) }

func TestPartsInLockstep(t *testing.T) {
	timelines(t, map[string]func(*testing.T){
		"Zip of uneven groups finishes, or names the limit": func(t *testing.T) {
			zipped := func(n int, options ...flux.UnreadOption) flux.Mono[int] {
				return flux.Range(0, n).GroupBy(oneIn(1000), options...).Buffer(2).FlatMap(zipPair).Count()
			}
			unbounded(zipped(50_000)).ExpectNext(50).ExpectComplete().At(0).Verify(t)
			unbounded(zipped(100_000)).ExpectErrorMatch("MaxUnread", namesMaxUnread).At(second).Verify(t)
			unbounded(zipped(100_000, flux.MaxUnread(100_000))).ExpectNext(100).ExpectComplete().Verify(t)
		},
		"so does MergeSorted": func(t *testing.T) {
			merged := flux.Range(0, 50_000).GroupBy(oneIn(1000)).Buffer(2).FlatMap(func(pair []intGroup) ints {
				return flux.MergeSorted([]ints{pair[0].Flux, pair[1].PublishOn(scheduler.Single())}, cmp.Compare[int])
			})
			unbounded(merged.Count()).ExpectNext(50_000).ExpectComplete().Verify(t)
		},
		"so does Zip of two long windows": func(t *testing.T) {
			zipped := flux.Range(0, 8000).Window(2000).Buffer(2).ConcatMap(func(pair []ints) ints { return flux.Zip(pair[0], pair[1], user.plus) })
			unbounded(zipped.Count()).ExpectNext(4000).ExpectComplete().Verify(t)
		},
		"a slow subscriber of the Zip is no error": func(t *testing.T) {
			zipped := flux.Range(0, 4000).GroupBy(func(v int) int { return v / 1000 % 2 }, flux.MaxUnread(1500)).Buffer(2).FlatMap(zipPair)
			wantCount(t, zipped.DelayElements(time.Hour), 2000)
		},
		"Zip of shared groups finishes, or names the limit": func(t *testing.T) {
			never := func(int) bool { return false }
			for name, zip := range map[string]func(a, b ints) ints{
				"Share":       func(a, b ints) ints { return flux.Zip(a.Share(), b.Share(), user.plus) },
				"twice":       func(a, b ints) ints { return flux.Zip(a.Share().Share(), b.Share().Share(), user.plus) },
				"PublishWith": func(a, b ints) ints { return flux.Zip(a, b.PublishWith(selfOf), user.plus) },
				"not the first subscriber": func(a, b ints) ints {
					b = b.Publish().RefCount(2)
					return flux.Merge(b.Filter(never), flux.Zip(a, b, user.plus).DelaySubscription(time.Millisecond))
				},
			} {
				zipped := func(n int) flux.Mono[int] {
					groups := flux.Range(0, n).GroupBy(oneIn(2000), flux.MaxUnread(5000))
					return groups.Buffer(2).FlatMap(func(pair []intGroup) ints { return zip(pair[0].Flux, pair[1].Flux) }).Count()
				}
				if got, err := zipped(4001).Await(t.Context()); got != 3 || err != nil {
					t.Errorf("%s: got %d items and %v, want 3", name, got, err)
				}
				unbounded(zipped(20_000)).ExpectErrorMatch("MaxUnread", namesMaxUnread).Verify(t)
			}
		},
		"so do groups that are read in turn, shared or subscribed to late": func(t *testing.T) {
			late := func(g intGroup) time.Duration { return time.Duration(3-g.Key) * time.Millisecond }
			for _, inTurn := range []func(flux.Flux[intGroup]) ints{
				func(groups flux.Flux[intGroup]) ints {
					return groups.FlatMap(func(g intGroup) ints { return g.DelaySubscription(late(g)) }, flux.Ordered())
				},
				func(groups flux.Flux[intGroup]) ints {
					return groups.FlatMap(func(g intGroup) ints { return g.Share().DelaySubscription(late(g)) }, flux.Ordered())
				},
				func(groups flux.Flux[intGroup]) ints {
					return groups.Buffer(3).FlatMap(func(all []intGroup) ints {
						return flux.Just(all[2], all[1], all[0]).FlatMap(func(g intGroup) ints { return g.Share() }, flux.Ordered())
					})
				},
			} {
				groups := func(n int) flux.Flux[intGroup] { return flux.Range(0, n).GroupBy(modulo(3), flux.MaxUnread(5000)) }
				unbounded(inTurn(groups(4500)).Count()).ExpectNext(4500).ExpectComplete().Verify(t)
				unbounded(inTurn(groups(30_000)).Count()).ExpectErrorMatch("MaxUnread", namesMaxUnread).Verify(t)
			}
		},
		"a shared group may be zipped with itself, slowly": func(t *testing.T) {
			wantCount(t, flux.Range(0, 4000).GroupBy(modulo(2), flux.MaxUnread(10)).FlatMap(func(g intGroup) ints {
				shared := g.Publish().RefCount(2)
				return flux.Zip(shared, shared.DelayElements(time.Hour), user.plus)
			}), 4000)
		},
		"a slow partner is no error": func(t *testing.T) {
			zipped := flux.Range(0, 2000).GroupBy(oneIn(1000), flux.MaxUnread(10)).FlatMap(func(g intGroup) ints {
				return flux.Zip(g.Flux, flux.Interval(time.Hour), user.plus)
			})
			wantCount(t, zipped, 2000)
		},
	})
}

func TestGroupShapes(t *testing.T) {
	timelines(t, map[string]func(*testing.T){
		"100,000 keys name the limit, or finish with enough concurrency": func(t *testing.T) {
			groups := flux.Range(0, 100_000).GroupBy(selfOf)
			unbounded(groups.FlatMap(groupSize).Count()).ExpectErrorMatch("MaxUnread", namesMaxUnread).At(second).Verify(t)
			unbounded(groups.FlatMap(groupSize, flux.Concurrency(100_000)).Count()).ExpectNext(100_000).ExpectComplete().Verify(t)
		},
		"PublishOn before and in the groups": func(t *testing.T) {
			on := scheduler.Single()
			all := flux.Range(0, 9000).GroupBy(modulo(7)).PublishOn(on).FlatMap(func(g intGroup) ints { return g.PublishOn(on) })
			unbounded(all.Count()).ExpectNext(9000).ExpectComplete().Verify(t)
		},
		"a subscriber that comes late is waited for": func(t *testing.T) {
			late := flux.Range(0, 100).GroupBy(modulo(2), flux.MaxUnread(10)).FlatMap(func(g intGroup) ints {
				return g.DelaySubscription(time.Duration(g.Key) * 30 * second)
			})
			unbounded(late.Count()).ExpectNext(100).ExpectComplete().Verify(t)
		},
		"so is a slow stage after Take": func(t *testing.T) {
			firsts := flux.Range(0, 100).GroupBy(modulo(5), flux.MaxUnread(10)).ConcatMap(func(g intGroup) ints { return g.Take(1).DelayElements(30 * second) })
			unbounded(firsts.Take(5)).ExpectNext(0, 1, 2, 3, 4).ExpectComplete().Verify(t)
		},
		"an ignored group names the limit": func(t *testing.T) {
			ignored := flux.Range(0, 100).GroupBy(modulo(2), flux.MaxUnread(10)).FlatMap(func(intGroup) ints { return flux.Empty[int]() })
			unbounded(ignored).ExpectErrorMatch("MaxUnread", namesMaxUnread).Verify(t)
		},
		"the first group that is read in turn may be slow": func(t *testing.T) {
			odd := flux.Range(0, 2000).GroupBy(modulo(2), flux.MaxUnread(10)).Filter(func(g intGroup) bool { return g.Key == 1 })
			wantCount(t, odd.FlatMap(groupFlux, flux.Ordered()).DelayElements(time.Hour), 1000)
		},
		"a window that is discarded has its items discarded": func(t *testing.T) {
			unbounded(flux.Range(0, 1000).Window(2, flux.MaxUnread(10)).Count()).ExpectNext(500).ExpectComplete().Verify(t)
			wantCount(t, flux.Range(0, 1000).GroupBy(modulo(7), flux.MaxUnread(10)).Count().Flux(), 1)
			var filtered []int
			ctx := reactive.WithDiscard(t.Context(), func(v int, _ reactive.Reason) { filtered = append(filtered, v) })
			kept, err := flux.Range(0, 4).Window(2).Skip(1).ConcatMap(selfOf).ToSlice(ctx)
			if !slices.Equal(kept, []int{2, 3}) || !slices.Equal(filtered, []int{0, 1}) || err != nil {
				t.Errorf("kept %v, discarded %v, %v", kept, filtered, err)
			}
		},
		"a panic in one window's reader leaves the other windows whole": func(t *testing.T) {
			for _, windows := range []flux.Flux[ints]{flux.Range(0, 6).Window(2), flux.Range(0, 6).WindowUntil(func(v int) bool { return v%2 == 1 })} {
				unbounded(windows.ConcatMap(func(w ints) ints {
					return flux.Merge(w, flux.Empty[int]()).Map(func(v int) int { return v + 0/(v-1) }).OnErrorReturn(-1)
				})).ExpectNext(0, -1, 2, 3, 4, 5).ExpectComplete().Verify(t)
			}
		},
		"a group whose reader is cancelled before it subscribes is discarded": func(t *testing.T) {
			late := flux.Range(0, 2).GroupBy(selfOf).FlatMap(func(g intGroup) ints { return g.DelaySubscription(time.Duration(g.Key+1) * second) })
			unbounded(late.Take(1)).ExpectNext(0).ExpectComplete().ExpectDiscards(reactive.Cancelled, 1).Verify(t)
		},
		"a cancelled run ends a blocking call on a window": func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), second)
			defer cancel()
			src := flux.Create(sink.Buffer(0), func(ctx context.Context, s *sink.Sink[int]) error { s.Next(1); <-ctx.Done(); return nil })
			err := src.Window(2).ForEach(ctx, func(w ints) error { _, err := w.ToSlice(t.Context()); return err })
			if err == nil {
				t.Error("got no error")
			}
		},
	})
}

func withResource[T any](f flux.Flux[T]) flux.Flux[T] {
	acquire := func(context.Context) (int, error) { return 0, nil }
	return flux.Using(acquire, func(int) flux.Flux[T] { return f }, func(int, error) error { return nil })
}

func TestPartsOutliveTheTakeAfterThem(t *testing.T) {
	size := func(ctx context.Context, part ints) (int, error) { return part.Count().Await(ctx) }
	late := func(part ints) ints { return part.DelaySubscription(second).Count().Flux() }
	endless := flux.Range(0, math.MaxInt)
	twoOfThree := []flux.Flux[ints]{endless.Window(3).Take(2), flux.Range(0, 9).GroupBy(modulo(3)).Take(2).Map(groupFlux)}
	timelines(t, map[string]func(*testing.T){
		"for a stage that subscribes later": func(t *testing.T) {
			for _, parts := range twoOfThree {
				for _, sizes := range []ints{parts.FlatMap(late), parts.PublishOn(scheduler.Single()).ConcatMap(late), parts.MapAsync(1, size)} {
					unbounded(sizes).ExpectNext(3, 3).ExpectComplete().Verify(t)
				}
			}
			unbounded(endless.Window(3).Next().FlatMapMany(late)).ExpectNext(3).ExpectComplete().Verify(t)
		},
		"for a range loop and ForEach": func(t *testing.T) {
			for _, parts := range twoOfThree {
				var sizes []int
				read := func(part ints) error {
					time.Sleep(second)
					n, err := size(t.Context(), part)
					sizes = append(sizes, n)
					return err
				}
				err := parts.PublishOn(scheduler.Single()).ForEach(t.Context(), read)
				for part, failure := range parts.All(t.Context()) {
					err = errors.Join(err, failure, read(part))
				}
				if !slices.Equal(sizes, []int{3, 3, 3, 3}) || err != nil {
					t.Errorf("got %v, %v", sizes, err)
				}
			}
		},
		"inside Using": func(t *testing.T) {
			windows := withResource(flux.Interval(second).Window(3).Take(2))
			unbounded(windows.ConcatMap(late)).ExpectNext(3, 3).ExpectComplete().Verify(t)
			groups := withResource(flux.Just(0, 1).ConcatWith(flux.Never[int]()).GroupBy(selfOf).Take(2).Map(groupFlux))
			for _, unread := range []flux.Flux[ints]{windows, groups} {
				if err := unread.ForEach(t.Context(), func(ints) error { return nil }); err != nil {
					t.Error(err)
				}
			}
		},
		"but not the stage that leaves them unread": func(t *testing.T) {
			groups := flux.Just(0, 1).ConcatWith(flux.Never[int]()).GroupBy(selfOf).Take(2)
			key := func(g intGroup) int { return g.Key }
			for _, keys := range []ints{groups.Map(key), groups.MapParallel(2, key), groups.Map(key).Window(1).ConcatMap(selfOf)} {
				unbounded(keys).ExpectNext(0, 1).ExpectComplete().At(0).ExpectDiscards(reactive.Cancelled, 0, 1).Verify(t)
			}
			if err := groups.ForEach(t.Context(), func(intGroup) error { return nil }); err != nil {
				t.Error(err)
			}
		},
	})
}

// Readers on several goroutines come, go and fail while the source runs on another.
func TestEachItemOfAPartIsAccountedFor(t *testing.T) {
	const items = 1500
	for seed := range uint64(150) {
		random, on := rand.New(rand.NewPCG(seed, 0)), scheduler.Single()
		var emitted, accounted [items]atomic.Int32
		src := flux.Range(0, items).DoOnNext(func(v int) { emitted[v].Add(1) })
		src = []ints{src, src.PublishOn(on)}[random.IntN(2)]
		parts := []flux.Flux[ints]{src.GroupBy(modulo(100)).Map(groupFlux), src.Window(1 + random.IntN(90)), src.WindowUntil(endsBatch)}[random.IntN(3)]
		fails, shapes := random.IntN(2*items), 1+random.IntN(4)
		var turn atomic.Int32
		read := func(part ints) ints {
			return []ints{part, part.PublishOn(scheduler.Single()), part.Take(3), part.SubscribeOn(on)}[int(turn.Add(1))%shapes]
		}
		all := []ints{
			parts.FlatMap(read), parts.ConcatMap(read), parts.FlatMap(read, flux.Ordered()),
			src.GroupBy(modulo(100)).FlatMap(func(g intGroup) ints { return read(g.Flux) }),
		}[random.IntN(4)].Map(func(v int) int { return v + 0/(v-fails) })
		ctx := reactive.WithDiscard(t.Context(), func(v int, _ reactive.Reason) { accounted[v].Add(1) })
		got, err := []ints{all, all.PublishOn(scheduler.Single())}[random.IntN(2)].Take(1 + random.IntN(2*items)).ToSlice(ctx)
		if _, panicked := errors.AsType[*reactive.PanicError](err); err != nil && !panicked {
			t.Errorf("seed %d: %v", seed, err)
		}
		for _, v := range got {
			accounted[v].Add(1)
		}
		for v := range items {
			if in, out := emitted[v].Load(), accounted[v].Load(); in != out {
				t.Errorf("seed %d: item %d was emitted %d times, and accounted for %d times", seed, v, in, out)
				break
			}
		}
	}
}

package flux_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxtest"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/sink"
)

// listen subscribes a recorder with this demand.
func listen[T any](t *testing.T, p reactive.Publisher[T], demand int64) *fluxtest.Recorder[T] {
	r := fluxtest.NewRecorder[T]()
	if p.Subscribe(t.Context(), r); demand > 0 {
		r.Request(demand)
	}
	return r
}

func heard(t *testing.T, r *fluxtest.Recorder[int], want ...int) {
	t.Helper()
	synctest.Wait()
	if got := r.Items(); !slices.Equal(got, want) || r.Violations() != nil {
		t.Errorf("got %v, want %v; violations: %v", got, want, r.Violations())
	}
}

func pushAll(hot *sink.Hot[int], items ...int) {
	for _, item := range items {
		hot.Next(item)
	}
}

func TestHotSinkTimelines(t *testing.T) {
	timelines(t, map[string]func(*testing.T){
		"the slowest sets the pace, and the strategy has the rest": func(t *testing.T) {
			hot := sink.NewMulticast[int](t.Context(), sink.DropOldest(2))
			fast, slow := listen(t, hot, 9), listen(t, hot, 1)
			pushAll(hot, 1, 2, 3, 4)
			heard(t, fast, 1)
			slow.Request(9)
			heard(t, fast, 1, 3, 4)
			heard(t, slow, 1, 3, 4)
		},
		"a strategy per subscriber holds up nobody": func(t *testing.T) {
			hot := sink.NewMulticast[int](t.Context(), sink.Error(0))
			fast, slow := listen(t, hot, 9), listen(t, flux.From(hot).OnBackpressure(sink.Latest()), 0)
			pushAll(hot, 1, 2, 3)
			slow.Request(9)
			heard(t, fast, 1, 2, 3)
			heard(t, slow, 3)
		},
		"one subscriber cancels; the other and the producer go on": func(t *testing.T) {
			hot := sink.NewMulticast[int](t.Context(), sink.Buffer(0))
			leaves, stays := listen(t, hot, 1), listen(t, hot, 9)
			go pushAll(hot, 1, 2, 3)
			heard(t, stays, 1)
			leaves.Cancel()
			heard(t, stays, 1, 2, 3)
		},
		"one subscriber panics; the other goes on": func(t *testing.T) {
			hot := sink.NewMulticast[int](t.Context(), sink.Buffer(0))
			panics, stays := listen(t, flux.From(hot).DoOnNext(func(int) { panic(errUpstream) }), 9), listen(t, hot, 9)
			pushAll(hot, 1, 2)
			if heard(t, stays, 1, 2); !errors.Is(panics.Err(), errUpstream) {
				t.Errorf("got %v", panics.Err())
			}
		},
		"after the last subscriber has left, the next gets the later items": func(t *testing.T) {
			hot := sink.NewMulticast[int](t.Context(), sink.Buffer(9))
			pushAll(hot, 1, 2, 3, 4)
			unbounded(flux.From(hot).DoOnNext(func(v int) {
				if v == 2 {
					hot.Next(5)
				}
			}).Take(2)).ExpectNext(1, 2).ExpectComplete().Verify(t)
			hot.Complete()
			retried := flux.From(hot).TryMap(func(v int) (int, error) { return v, map[int]error{4: errUpstream}[v] }).Retry(1)
			unbounded(retried).ExpectNext(3, 5).ExpectComplete().Verify(t)
		},
		"many goroutines emit, one item after the other": func(t *testing.T) {
			hot := sink.NewMulticast[int](t.Context(), sink.Drop())
			a, b := listen(t, hot, reactive.Unbounded), listen(t, hot, 800)
			var producers sync.WaitGroup
			for range 4 {
				producers.Go(func() { pushAll(hot, make([]int, 200)...) })
			}
			producers.Wait()
			heard(t, a, make([]int, 800)...)
			heard(t, b, make([]int, 800)...)
		},
		"unicast has one subscriber at a time": func(t *testing.T) {
			hot := sink.NewUnicast[int](t.Context(), sink.Unbounded())
			pushAll(hot, 1, 2)
			first := listen(t, hot, 1)
			unbounded(hot).ExpectError(sink.ErrSubscribed).Verify(t)
			first.Cancel()
			heard(t, listen(t, hot, 9), 2)
		},
		"replay, before and after the end": func(t *testing.T) {
			hot := sink.NewReplay[int](t.Context(), 2, sink.Buffer(0))
			pushAll(hot, 1, 2, 3)
			early := listen(t, hot, 9)
			hot.Next(4)
			hot.Fail(errUpstream)
			heard(t, early, 2, 3, 4)
			fluxtest.Steps(hot).Request(1).ExpectNext(3).ExpectNothingFor(second).Request(1).ExpectNext(4).ExpectError(errUpstream).Verify(t)
		},
		"a slow subscriber of a replay falls behind by the history, and no further": func(t *testing.T) {
			hot := sink.NewReplay[int](t.Context(), 2, sink.Drop())
			fast, slow := listen(t, hot, 9), listen(t, hot, 1)
			pushAll(hot, 1, 2, 3, 4)
			heard(t, fast, 1, 2, 3)
			slow.Request(1)
			pushAll(hot, 5, 6)
			slow.Request(9)
			heard(t, fast, 1, 2, 3, 5)
			heard(t, slow, 1, 2, 3, 5)
		},
		"the context frees a producer, and fails the subscribers": func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), second)
			defer cancel()
			hot := sink.NewMulticast[int](ctx, sink.Buffer(0))
			idle := listen(t, hot, 0)
			if hot.Next(1) || !idle.Await(idle.Ended) || !errors.Is(idle.Err(), context.Canceled) || hot.Subscribers() != 0 {
				t.Errorf("the subscriber got %v", idle.Err())
			}
		},
	})
}

func TestShareTimelines(t *testing.T) {
	timelines(t, map[string]func(*testing.T){
		"the run outlives the first subscriber's context, and the last waits for its clean-up": func(t *testing.T) {
			var cleaned atomic.Bool
			shared := flux.Create(sink.Buffer(0), func(ctx context.Context, s *sink.Sink[int]) error {
				for time.Sleep(second); s.Next(1); time.Sleep(second) {
				}
				time.Sleep(time.Minute)
				cleaned.Store(ctx.Err() != nil)
				return nil
			}).Share()
			go func() {
				ctx, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
				defer cancel()
				if items, _ := shared.ToSlice(ctx); len(items) != 1 || cleaned.Load() {
					t.Errorf("the first got %v, and waited: %v", items, cleaned.Load())
				}
			}()
			synctest.Wait()
			if items, err := shared.Take(3).ToSlice(t.Context()); len(items) != 3 || err != nil || !cleaned.Load() {
				t.Errorf("the last got %v, %v, and waited: %v", items, err, cleaned.Load())
			}
		},
		"two subscribers that race onto a one-item source both end": func(t *testing.T) {
			for range 200 {
				shared := flux.Just(1).Share()
				var racers sync.WaitGroup
				for range 2 {
					racers.Go(func() {
						if _, err := shared.ToSlice(t.Context()); err != nil {
							t.Error(err)
						}
					})
				}
				racers.Wait()
			}
		},
		"Retry connects anew": func(t *testing.T) {
			unbounded(flux.From(scripted().Next(1).Error(errUpstream)).Share().Retry(1)).ExpectNext(1, 1).ExpectError(errUpstream).Verify(t)
		},
		"RefCount and AutoConnect wait for their number": func(t *testing.T) {
			for _, f := range []flux.Flux[int]{flux.Range(1, 2).Publish().RefCount(2), flux.Range(1, 2).Publish().AutoConnect(t.Context(), 2)} {
				first := listen(t, f, 9)
				heard(t, first)
				heard(t, listen(t, f, 9), 1, 2)
				heard(t, first, 1, 2)
			}
		},
		"Connect": func(t *testing.T) {
			published := bursts().Publish(flux.History(1))
			early := listen(t, published.Flux(), 9)
			ctx, cancel := context.WithTimeout(t.Context(), 5*second)
			defer cancel()
			time.AfterFunc(second, func() {
				if err := published.Connect(ctx); !errors.Is(err, flux.ErrConnected) {
					t.Errorf("a second Connect gave %v", err)
				}
			})
			if err := published.Connect(ctx); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v", err)
			}
			heard(t, early, 1, 2, 3)
			unbounded(published.Flux()).ExpectNext(3).ExpectError(context.Canceled).Verify(t)
		},
		"one who joins while the source is busy gets the item that it is making": func(t *testing.T) {
			var late *fluxtest.Recorder[int]
			var shared ints
			shared = flux.Just(1).DoOnNext(func(int) { late = listen(t, shared, 9) }).Share()
			if got, err := shared.ToSlice(t.Context()); len(got) != 1 || err != nil {
				t.Errorf("the first got %v, %v", got, err)
			}
			heard(t, late, 1)
		},
		"Cache keeps a whole result for its TTL, and no error": func(t *testing.T) {
			runs := 0
			cached := flux.Defer(func(context.Context) flux.Flux[int] {
				if runs++; runs == 1 {
					return flux.Error[int](errUpstream)
				}
				return flux.Just(0, runs)
			}).Cache(flux.TTL(1000 * time.Hour))
			unbounded(cached).ExpectError(errUpstream).Verify(t)
			unbounded(cached).ExpectNext(0, 2).ExpectComplete().Verify(t)
			unbounded(cached).ExpectNext(0, 2).ExpectComplete().Verify(t)
			time.Sleep(1000 * time.Hour)
			unbounded(cached).ExpectNext(0, 3).ExpectComplete().Verify(t)
		},
	})
}

type record = ack.Envelope[*ack.Record]

func oneRecord(t *testing.T) (flux.Flux[record], *ack.Claim) {
	claim := ack.NewLedger(func(err error) { t.Error(err) }).Claim(t.Context(), ack.Partition{}, 0)
	claim.Append(make([]ack.Record, 1), 1, 0)
	return flux.FromSlice(claim.Issue(nil, 1)), claim
}

func TestFanOutNeverAcksEarly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		records, claim := oneRecord(t)
		shared := records.Publish().RefCount(2)
		first, second := listen(t, shared.DoOnNext(func(r record) { r.Ack(); r.Ack() }), 1), listen(t, shared, 1)
		if synctest.Wait(); first.Count() != 1 || claim.Collect().Position != 0 {
			t.Fatal("the record was finished by one subscriber's acks")
		}
		if second.Items()[0].Ack(); claim.Collect().Position != 1 {
			t.Error("the record is not finished after both acks")
		}
	})
}

func TestStagesThatCannotCountRefuse(t *testing.T) {
	left := func(r, _ record) record { return r }
	for name, stage := range map[string]func(flux.Flux[record]) flux.Flux[record]{
		"Cache":         func(f flux.Flux[record]) flux.Flux[record] { return f.Cache() },
		"CombineLatest": func(f flux.Flux[record]) flux.Flux[record] { return flux.CombineLatest(f, flux.Never[record](), left) },
		"WithLatest":    func(f flux.Flux[record]) flux.Flux[record] { return flux.Never[record]().WithLatestFrom(f, left) },
		"Sliding":       func(f flux.Flux[record]) flux.Flux[record] { return f.BufferSliding(2, 1).FlatMapSlice(selfOf) },
		"SwitchMap": func(f flux.Flux[record]) flux.Flux[record] {
			return f.SwitchMap(func(r record) flux.Flux[record] { return flux.Just(r) })
		},
	} {
		records, claim := oneRecord(t)
		if _, err := stage(records).ToSlice(t.Context()); !errors.Is(err, flux.ErrUncounted) || claim.Collect().Position != 0 {
			t.Errorf("%s: got %v at position %d", name, err, claim.Collect().Position)
		}
	}
	records, _ := oneRecord(t)
	items, _ := records.ToSlice(t.Context())
	if sink.NewReplay[record](t.Context(), 1, sink.Drop()).Next(items[0]) {
		t.Error("a replay sink took a record")
	}
}

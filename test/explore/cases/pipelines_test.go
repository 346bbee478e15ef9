//go:build explore

package cases

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/cmd/sluice/test/explore"
	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxtest"
	"github.com/sluice/sluice/internal/demand"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/operators"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/sink"
)

type ints = flux.Flux[int]

var errInput = errors.New("the input failed")

// A world is one execution of a pipeline. Its books are plain variables, which
// only All could not see every order of.
type world struct {
	fails     bool
	emitted   []int
	used      []int
	discarded []int
	broken    error
}

// in returns n items from first, which a thread of their own emits on demand.
func (w *world) in(first, n int) ints { return flux.From(input{w, first, n}) }

// pulled returns n items from first, which are emitted inside Request.
func (w *world) pulled(first, n int) ints {
	return flux.Range(first, n).DoOnNext(func(item int) { w.emitted = append(w.emitted, item) })
}

// failOn returns a function that fails on one item, and must not be called after that.
func (w *world) failOn(bad int) func(int) error {
	return func(item int) error {
		if item > bad {
			w.broken = fmt.Errorf("item %d came after the function failed on %d", item, bad)
		}
		if item == bad {
			return errInput
		}
		return nil
	}
}

type input struct {
	*world
	first, n int
}

type subscription struct {
	demand    int64
	cancelled bool
}

func (s *subscription) Request(n int64) {
	explore.Step(s, true, nil)
	s.demand = demand.Add(s.demand, n)
}

func (s *subscription) Cancel() {
	explore.Step(s, true, nil)
	s.cancelled = true
}

func (in input) Subscribe(_ context.Context, subscriber reactive.Subscriber[int]) {
	s := new(subscription)
	subscriber.OnSubscribe(s)
	explore.Go(func() {
		for i := range in.n {
			if explore.Step(s, true, func() bool { return s.cancelled || s.demand > int64(i) }); s.cancelled {
				return
			}
			in.emitted = append(in.emitted, in.first+i)
			subscriber.OnNext(in.first + i)
		}
		if in.fails && in.first == 0 {
			subscriber.OnError(errInput)
		} else {
			subscriber.OnComplete()
		}
	})
}

// A pipeline must give each item of its inputs once, or discard it.
type pipeline struct {
	build   func(*world) ints
	ordered bool // its items rise
	lossy   bool
	shared  bool // it discards in a run of its own, so only what it delivers is known
}

// running has two threads request an item at a time, while a third may cancel.
func running(p pipeline, fails, cancels bool) explore.Case {
	return func() func() error {
		w, r, scope := &world{fails: fails}, fluxtest.NewRecorder[int](), new(reactive.Scope)
		ctx := reactive.WithDiscard(reactive.WithScope(context.Background(), scope), func(item int, _ reactive.Reason) {
			w.discarded = append(w.discarded, item)
		})
		r.Received = func(int) { explore.Step(nil, true, nil) }
		r.Subscribed = func() {
			explore.Go(func() { r.Request(1); r.Request(1) })
			explore.Go(func() {
				r.Request(1)
				if explore.Settle(); r.Count() < 3 && !r.Ended() && !cancels {
					w.broken = fmt.Errorf("lost wake-up: %v", r.Events())
				}
				r.Request(20)
			})
			if cancels {
				explore.Go(r.Cancel)
			}
		}
		explore.Go(func() {
			p.build(w).Subscribe(ctx, r)
			cleanUp := scope.Wait()
			w.broken = errors.Join(w.broken, cleanUp)
		})
		return func() error {
			items := r.Items()
			fates := slices.Sorted(slices.Values(slices.Concat(items, w.used, w.discarded)))
			slices.Sort(w.emitted)
			if p.shared && (cancels || fails) {
				w.emitted = slices.DeleteFunc(w.emitted, func(item int) bool { return !slices.Contains(fates, item) })
			}
			switch {
			case w.broken != nil || r.Violations() != nil:
				return errors.Join(w.broken, r.Violations())
			case !cancels && !r.Ended(), r.Err() != nil && !errors.Is(r.Err(), errInput):
				return fmt.Errorf("a wrong end: %v", r.Events())
			case !slices.Equal(fates, w.emitted), p.ordered && !slices.IsSorted(items),
				r.Ended() && !p.lossy && (p.ordered || !fails) && len(w.discarded) > 0:
				return fmt.Errorf("emitted %v, delivered %v, used %v, discarded %v", w.emitted, items, w.used, w.discarded)
			}
			return nil
		}
	}
}

func TestPipelines(t *testing.T) {
	once := func(c explore.Case) (int, error) { return explore.Preempted(1, c) }
	for name, p := range pipelines {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { // stops the clock, by which schedulers size their slices
				if name == "From" {
					search(t, "one preemption", once, running(p, false, false))
				}
				sample(t, "completing", running(p, false, false))
				sample(t, "failing", running(p, true, false))
				sample(t, "cancelled", running(p, false, true))
			})
		})
	}
}

// With no discard hook, Drop sheds items without a look at the demand.
func TestSheddingEndsWithARequest(t *testing.T) {
	search(t, "two preemptions", func(c explore.Case) (int, error) { return explore.Preempted(2, c) }, func() func() error {
		r := fluxtest.NewRecorder[int]()
		explore.Go(func() {
			flux.Create(sink.Drop(), func(_ context.Context, s *sink.Sink[int]) error {
				explore.Go(func() { s.Next(0); s.OnRequest(func(int64) {}) }) // the second owns the loop for a moment
				r.Request(1)
				s.Next(1)
				return nil
			}).Subscribe(context.Background(), r)
		})
		return func() error { return wantItems([]int{r.Count()}, []int{1}) }
	})
}

type forEach struct{ stream.Terminal }

func (f *forEach) OnSubscribe(up reactive.Subscription) {
	f.Set(up)
	up.Request(reactive.Unbounded)
}

func (f *forEach) OnEnd(error) {}

// The context's Cancel may be half done when ForEach's function fails, or a range loop is left.
func TestTerminalStopsBeforeTheNextItem(t *testing.T) {
	search(t, "a failure and a cancellation", explore.All, func() func() error {
		w, end := new(world), new(forEach)
		end.Open(context.Background(), nil, "ForEach")
		explore.Go(func() {
			operators.Range(0, 2).Attach(&end.Run, new(stream.Last[int]).Out(w.failOn(0), &end.Terminal), end)
		})
		explore.Go(end.Cancel)
		return func() error { return w.broken }
	})
}

// The same, where FlatMap leaves the emitting to an inner stream.
func TestTerminalStopsADirectInnerStream(t *testing.T) {
	twice := func(c explore.Case) (int, error) { return explore.Preempted(2, c) }
	search(t, "a failure and a cancellation", twice, func() func() error {
		w, end := new(world), new(forEach)
		end.Open(context.Background(), nil, "ForEach")
		inner := operators.Map(operators.Range(0, 2), func(item int) int { return item })
		flat := operators.Merge([]operators.Source[int]{inner}, operators.Flattening{Name: "Merge", Concurrency: 1, Prefetch: 1})
		explore.Go(func() { flat.Attach(&end.Run, new(stream.Last[int]).Out(w.failOn(0), &end.Terminal), end) })
		explore.Go(end.Cancel)
		return func() error { return w.broken }
	})
}

// A cancellation takes the batch as the timer does, while upstream adds to it with no lock.
func TestBufferTimeoutLosesNoItemToATake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		search(t, "two preemptions", func(c explore.Case) (int, error) { return explore.Preempted(2, c) }, func() func() error {
			w, r := new(world), fluxtest.NewRecorder[[]int]()
			ctx := reactive.WithDiscard(context.Background(), func(item int, _ reactive.Reason) { w.discarded = append(w.discarded, item) })
			r.Subscribed = func() { explore.Go(r.Cancel) }
			explore.Go(func() { w.pulled(0, 3).BufferTimeout(4, time.Hour).Subscribe(ctx, r) })
			return func() error { return wantItems(w.discarded, w.emitted) }
		})
	})
}

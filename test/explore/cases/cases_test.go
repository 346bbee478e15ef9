//go:build explore

// Package cases has the cases that the tests of package explore run.
package cases

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/sluice/sluice/cmd/sluice/test/explore"
	"github.com/sluice/sluice/cmd/sluice/test/explore/atomic"
	"github.com/sluice/sluice/internal/demand"
	"github.com/sluice/sluice/internal/drain"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/reactive"
)

var (
	first = flag.Uint64("seed", 0, "the first seed")
	seeds = flag.Uint64("seeds", 100, "how many seeds to try for each case")
)

func search(t *testing.T, name string, how func(explore.Case) (int, error), c explore.Case) {
	t.Helper()
	if executions, err := how(c); err != nil {
		t.Errorf("%s: execution %d: %v", name, executions, err)
	} else {
		t.Logf("%s: %d executions", name, executions)
	}
}

func sample(t *testing.T, name string, c explore.Case) {
	t.Helper()
	for i := range *seeds {
		if err := explore.Seeded(*first+i, c); err != nil {
			t.Errorf("%s: %v", name, err)
			return
		}
	}
}

func upTo(n int) (items []int) {
	for i := range n {
		items = append(items, i)
	}
	return items
}

func wantItems(got, want []int) error {
	if !slices.Equal(got, want) {
		return fmt.Errorf("want the items %v, got %v", want, got)
	}
	return nil
}

// waking has threads post work and wake the loop, of which tryers first try to take it.
func waking(wakers, tryers, posts int) explore.Case {
	return func() func() error {
		var loop drain.Loop
		var posted, owners atomic.Int64
		var seen int64
		overlapped := false
		work := func() {
			if owners.Add(1) > 1 {
				overlapped = true
			}
			seen = posted.Load()
			owners.Add(-1)
		}
		for i := range wakers + tryers {
			explore.Go(func() {
				for range posts {
					posted.Add(1)
					for owner := i < tryers && loop.TryEnter() || loop.Enter(); owner; owner = !loop.Leave() {
						work()
					}
				}
			})
		}
		return func() error {
			switch {
			case overlapped:
				return errors.New("two owners at once")
			case seen != posted.Load() || loop.WIP() != 0:
				return fmt.Errorf("lost wake-up: saw %d of %d, WIP %d", seen, posted.Load(), loop.WIP())
			}
			return nil
		}
	}
}

func TestDrain(t *testing.T) {
	search(t, "two threads wake twice", explore.All, waking(2, 0, 2))
	search(t, "one wakes, one tries, twice", explore.All, waking(1, 1, 2))
	search(t, "three threads wake once", explore.All, waking(3, 0, 1))
	sample(t, "five threads", waking(3, 2, 3))
}

// handing has a producer push runs of these lengths while a consumer looks polls times.
func handing(polls int, runs ...int) explore.Case {
	return func() func() error {
		var q queue.SPSC[int]
		var got []int
		sent := 0
		explore.Go(func() {
			for _, n := range runs {
				if sent += n; n == 1 {
					q.Push(sent - 1)
				} else {
					q.PushAll(upTo(sent)[sent-n:])
				}
			}
		})
		take := func(limit int) bool {
			run := q.Peek()
			run = run[:min(len(run), limit)]
			got = append(got, run...)
			q.Drop(run)
			return len(run) > 0
		}
		explore.Go(func() {
			for i := range polls {
				take(1 + 9*(i%2))
			}
		})
		return func() error {
			for len(got) <= sent && take(sent) {
			}
			return wantItems(got, upTo(sent))
		}
	}
}

func TestSPSC(t *testing.T) {
	search(t, "six items across a wrap or a new ring", explore.All, handing(4, 1, 1, 1, 1, 1, 1))
	search(t, "runs across three rings", explore.All, handing(4, 3, 3, 1, 17))
	sample(t, "long", handing(30, 1, 1, 3, 1, 1, 5, 1, 20, 1, 1, 70, 1))
}

// draining is the shape of every asynchronous stage: push, then drain.
func draining(producers, items int) explore.Case {
	return func() func() error {
		var q queue.MPSC[int]
		var loop drain.Loop
		var got []int
		for p := range producers {
			explore.Go(func() {
				for i := range items {
					q.Push(p*items + i)
					for owner := loop.Enter(); owner; owner = !loop.Leave() {
						for item, ok := q.Pop(); ok; item, ok = q.Pop() {
							got = append(got, item)
						}
					}
				}
			})
		}
		return func() error {
			slices.SortStableFunc(got, func(a, b int) int { return a/items - b/items }) // by producer
			return wantItems(got, upTo(producers*items))
		}
	}
}

func TestMPSC(t *testing.T) {
	search(t, "two producers of two items", explore.All, draining(2, 2))
	sample(t, "four producers", draining(4, 6))
}

// locking has threads take the lock in turn. One that stays parked is a deadlock.
func locking(threads, turns int) explore.Case {
	return func() func() error {
		var lock queue.Lock
		var count atomic.Int64
		for range threads {
			explore.Go(func() {
				for range turns {
					lock.Lock()
					count.Store(count.Load() + 1)
					lock.Unlock()
				}
			})
		}
		return func() error { return wantItems([]int{int(count.Load())}, []int{threads * turns}) }
	}
}

func TestLock(t *testing.T) {
	search(t, "three threads, two preemptions", func(c explore.Case) (int, error) { return explore.Preempted(2, c) }, locking(3, 1))
	sample(t, "five threads", locking(5, 3))
}

func TestDemand(t *testing.T) {
	search(t, "three threads saturate", explore.All, func() func() error {
		var total demand.Total
		for range 3 {
			explore.Go(func() { total.Add(reactive.Unbounded/3 + 1) })
		}
		return func() error { return wantItems([]int{int(total.Less(1))}, []int{reactive.Unbounded}) }
	})
}

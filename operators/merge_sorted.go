package operators

import (
	"container/heap"
	"errors"
	"slices"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
)

// Sorting configures [MergeSorted].
type Sorting struct {
	Prefetch    int  // per source; zero means the default
	Eager       bool // choose among the items at hand, and wait for no source
	DelayErrors bool // let the other sources finish before failing
}

// MergeSorted emits the least of the sources' next items, again and again. Of
// equal items, that of the earlier source comes first.
func MergeSorted[T any](sources []Source[T], compare func(a, b T) int, config Sorting) Source[T] {
	check.NotNil("MergeSorted", "compare", compare != nil)
	return stream.New("MergeSorted", modeOfAll(sources), func(run *stream.Run, out stream.Out[T], down stream.Down) {
		m := &sortedMerge[T]{Sorting: config, out: out}
		m.Init(run, down, m)
		var feeds []feed[T]
		feeds, m.inputs = openAll(&m.Pump, &m.lockstep, sources, config.Prefetch)
		for i := range feeds {
			m.hungry = append(m.hungry, &rankedFeed[T]{&feeds[i], i})
		}
		m.heads.compare = compare
		m.gauge(run, config.Prefetch)
		m.StartAfter(m.attach)
	})
}

type sortedMerge[T any] struct {
	stream.Pump
	inputs
	Sorting
	out      stream.Out[T]
	heads    feedHeap[T]
	hungry   []*rankedFeed[T] // those with no item at hand
	delayed  []error
	lockstep stream.Lockstep
}

func (m *sortedMerge[T]) Drain() {
	for !m.Stopped() {
		if len(m.hungry) > 0 {
			m.hungry = slices.DeleteFunc(m.hungry, m.fill)
		}
		if len(m.heads.feeds) == 0 && len(m.hungry) == 0 {
			m.Finish(errors.Join(m.delayed...))
		}
		if len(m.heads.feeds) == 0 || len(m.hungry) > 0 && !m.Eager || !m.Ready() {
			if len(m.hungry) > 0 && m.Ready() {
				m.lockstep.Await(m.hungry[0].leg)
			}
			return
		}
		m.lockstep.Await(nil)
		least := m.heads.feeds[0]
		least.taken++
		if m.Spend(m.out.Sender()(least.run[least.taken-1])); least.taken < len(least.run) {
			heap.Fix(&m.heads, 0)
		} else {
			heap.Pop(&m.heads)
			m.hungry = append(m.hungry, least)
		}
	}
}

// fill reports whether f has an item now, or never will.
func (m *sortedMerge[T]) fill(f *rankedFeed[T]) bool {
	if len(f.peek()) > 0 {
		heap.Push(&m.heads, f)
		return true
	}
	ended, end := f.ended()
	if m.DelayErrors && stream.IsFailure(end) {
		m.delayed = append(m.delayed, end)
	} else if end != nil {
		m.Finish(end)
	}
	return ended
}

type rankedFeed[T any] struct {
	*feed[T]
	rank int
}

type feedHeap[T any] struct {
	feeds   []*rankedFeed[T]
	compare func(a, b T) int
}

func (h *feedHeap[T]) Len() int      { return len(h.feeds) }
func (h *feedHeap[T]) Swap(i, j int) { h.feeds[i], h.feeds[j] = h.feeds[j], h.feeds[i] }
func (h *feedHeap[T]) Push(f any)    { h.feeds = append(h.feeds, f.(*rankedFeed[T])) }

func (h *feedHeap[T]) Pop() any {
	h.feeds = h.feeds[:len(h.feeds)-1]
	return nil
}

func (h *feedHeap[T]) Less(i, j int) bool {
	a, b := h.feeds[i], h.feeds[j]
	order := h.compare(a.run[a.taken], b.run[b.taken])
	return order < 0 || order == 0 && a.rank < b.rank
}

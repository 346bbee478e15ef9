package operators

import (
	"errors"
	"maps"
	"slices"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// ErrNotSingle ends a stream that needed one item and got a second.
var ErrNotSingle = errors.New("sluice: more than one value")

// storing is the Bulk of a reducer that runs no user code.
type storing[T any] func([]T)

func (storing[T]) Passive() {}

func (s storing[T]) TakeAll(items []T, c *stream.Cursor) {
	if items = stream.TakeUpTo(c, items, len(items)); len(items) > 0 {
		s(items)
	}
}

// Count emits the number of items.
func Count[T any](src Source[T]) Source[int] {
	return reduce("Count", src, func(r *reducer[int]) stream.Out[T] {
		r.has = true
		return stream.FuncAndBulk(func(T) bool { r.value++; return true },
			storing[T](func(items []T) { r.value += len(items) }))
	})
}

// CollectList emits all items as one slice.
func CollectList[T any, S ~[]T](src Source[T]) Source[S] {
	return reduce("CollectList", src, func(r *reducer[S]) stream.Out[T] {
		discard := stream.DiscardOf[T](r.Run)
		r.has, r.discard = true, func(items S, reason reactive.Reason) { discard.Items(items, reason) }
		return stream.FuncAndBulk(func(item T) bool { r.value = append(r.value, item); return true },
			storing[T](func(items []T) { r.value = append(r.value, items...) }))
	})
}

// CollectSortedList is [CollectList] with a stable sort.
func CollectSortedList[T any, S ~[]T](name string, src Source[T], compare func(a, b T) int) Source[S] {
	check.NotNil(name, "compare", compare != nil)
	return stream.Named(Map(CollectList[T, S](src), func(items S) S {
		slices.SortStableFunc(items, compare)
		return items
	}), name)
}

// CollectMap emits the last item of each key as one map.
func CollectMap[T any, K comparable, M ~map[K]T](src Source[T], key func(T) K) Source[M] {
	check.NotNil("CollectMap", "key", key != nil)
	return reduce("CollectMap", src, func(r *reducer[M]) stream.Out[T] {
		discard := stream.DiscardOf[T](r.Run)
		r.value, r.has = M{}, true
		r.discard = func(items M, reason reactive.Reason) { discard.Items(slices.Collect(maps.Values(items)), reason) }
		return stream.Func(stream.Guard(discard, func(item T) bool {
			k := key(item)
			if discard != nil {
				if old, ok := r.value[k]; ok {
					discard(old, reactive.Filtered)
				}
			}
			r.value[k] = item
			return true
		}))
	})
}

// Find emits want as soon as test returns that for an item, and else its opposite.
// It is Any for true, and Every for false.
func Find[T any](name string, src Source[T], test func(T) bool, want bool) Source[bool] {
	check.NotNil(name, "test", test != nil)
	return reduce(name, src, func(r *reducer[bool]) stream.Out[T] {
		r.value, r.has = !want, true
		f := &find[T]{r, stream.Guard(stream.DiscardOf[T](r.Run), test), want}
		return stream.FuncAndBulk(func(item T) bool { return f.taker()(item) }, f)
	})
}

type find[T any] struct {
	r    *reducer[bool]
	test func(T) bool
	want bool
}

func (f *find[T]) TakeAll(items []T, c *stream.Cursor) { stream.TakeEach(items, c, f.taker()) }

func (f *find[T]) taker[_ lazy]() func(T) bool {
	return func(item T) bool {
		if f.test(item) == f.want {
			f.r.value = f.want
			f.r.decide(nil)
		}
		return true
	}
}

// keepingLast returns the Out of a reducer that keeps only its last n items.
// Where nobody would notice their discards, it never looks at the others.
func keepingLast[T any](n int, discard reactive.Discard[T], each func(T) bool) stream.Out[T] {
	if discard != nil {
		return stream.Func(each)
	}
	return stream.FuncAndBulk(each, storing[T](func(items []T) {
		for _, item := range items[max(0, len(items)-n):] {
			each(item)
		}
	}))
}

// IgnoreElements discards every item as filtered, and ends as src does.
func IgnoreElements[T, R any](src Source[T]) Source[R] {
	return reduce("IgnoreElements", src, func(r *reducer[R]) stream.Out[T] {
		discard := stream.DiscardOf[T](r.Run)
		return keepingLast(0, discard, func(item T) bool { discard.Item(item, reactive.Filtered); return true })
	})
}

// Last emits the last item, or fails with [ErrEmpty].
func Last[T any](src Source[T]) Source[T] {
	return reduce("Last", src, func(r *reducer[T]) stream.Out[T] {
		r.discard, r.ifEmpty = stream.DiscardOf[T](r.Run), ErrEmpty
		return keepingLast(1, r.discard, func(item T) bool {
			if r.discard != nil && r.has {
				r.discard(r.value, reactive.Filtered)
			}
			r.value, r.has = item, true
			return true
		})
	})
}

// Single emits the only item. It fails with [ErrNotSingle] at a second, and ends
// with ifEmpty, which may be nil, if there is none.
func Single[T any](src Source[T], ifEmpty error) Source[T] {
	return reduce("Single", src, func(r *reducer[T]) stream.Out[T] {
		r.discard, r.ifEmpty = stream.DiscardOf[T](r.Run), ifEmpty
		return stream.Func(func(item T) bool {
			if r.has {
				r.discard.Item(item, reactive.Failed)
				r.decide(ErrNotSingle)
			} else {
				r.value, r.has = item, true
			}
			return true
		})
	})
}

// TakeLast emits the last n items, once src has completed.
func TakeLast[T any](src Source[T], n int) Source[T] {
	check.NotNegative("TakeLast", "n", n)
	type tail = *queue.FIFO[T]
	all := func(q tail) []T { return q.PopTo(nil, q.Len()) }
	return FlatMapSlice("TakeLast", reduce("TakeLast", src, func(r *reducer[tail]) stream.Out[T] {
		q, discard := new(queue.FIFO[T]), stream.DiscardOf[T](r.Run)
		r.value, r.has = q, true
		r.discard = func(q tail, reason reactive.Reason) { discard.Items(all(q), reason) }
		each := func(item T) bool {
			if q.Push(item); q.Len() > n {
				discard.Item(q.Pop(), reactive.Filtered)
			}
			return true
		}
		return keepingLast(n, discard, each)
	}), all)
}

// Sort emits all items in order, once src has completed.
func Sort[T any](src Source[T], compare func(a, b T) int) Source[T] {
	return FlatMapSlice("Sort", CollectSortedList[T, []T]("Sort", src, compare), identity[[]T])
}

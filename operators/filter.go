package operators

import (
	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
)

// Filter passes on the items that keep accepts.
func Filter[T any](src Source[T], keep func(T) bool) Source[T] {
	check.NotNil("Filter", "keep", keep != nil)
	return stream.New("Filter", src.Traits, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		discard := stream.DiscardOf[T](run)
		src.Attach(run, stream.Filtered(out, stream.Guard(discard, keep), discard), down)
	})
}

// filtering is [Filter] with a function that is made for each subscription.
func filtering[T any](name string, src Source[T], open func() (keep func(T) bool)) Source[T] {
	return stream.New(name, src.Traits, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		discard := stream.DiscardOf[T](run)
		src.Attach(run, stream.Filtered(out, stream.Guard(discard, open()), discard), down)
	})
}

// Distinct drops each item whose key it has seen before.
func Distinct[T any, K comparable](src Source[T], key func(T) K) Source[T] {
	check.NotNil("Distinct", "key", key != nil)
	return filtering("Distinct", src, func() func(T) bool {
		seen := map[K]struct{}{}
		return func(item T) bool {
			before := len(seen)
			seen[key(item)] = struct{}{}
			return len(seen) > before
		}
	})
}

// DistinctUntilChanged drops each item whose key is that of the item before.
func DistinctUntilChanged[T any, K comparable](src Source[T], key func(T) K) Source[T] {
	check.NotNil("DistinctUntilChanged", "key", key != nil)
	return filtering("DistinctUntilChanged", src, func() func(T) bool {
		var last K
		started := false
		return func(item T) bool {
			k := key(item)
			changed := !started || k != last
			last, started = k, true
			return changed
		}
	})
}

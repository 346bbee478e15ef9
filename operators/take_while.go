package operators

import (
	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// TakeWhile passes on items until keep refuses one, which it discards as cancelled.
func TakeWhile[T any](src Source[T], keep func(T) bool) Source[T] {
	check.NotNil("TakeWhile", "keep", keep != nil)
	return takeTo("TakeWhile", src, keep, false)
}

// TakeUntil passes on items up to and with the first that last accepts.
func TakeUntil[T any](src Source[T], last func(T) bool) Source[T] {
	check.NotNil("TakeUntil", "last", last != nil)
	return takeTo("TakeUntil", src, last, true)
}

// takeTo ends at the first item for which test returns until, and emits it if until.
func takeTo[T any](name string, src Source[T], test func(T) bool, until bool) Source[T] {
	return stream.New(name, src.Traits, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		relay, next, discard := &stream.Relay{Down: down}, out.Next(), stream.DiscardOf[T](run)
		test := stream.Guard(discard, test)
		src.Attach(run, stream.Func(func(item T) bool {
			switch {
			case test(item) != until:
				return next(item)
			case until:
				next(item)
			default:
				discard.Item(item, reactive.Cancelled) // not filtered: a later run must see it
			}
			relay.Finish(nil)
			return true
		}), relay)
	})
}

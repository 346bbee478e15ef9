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
		t := &takeWhile[T]{relay: stream.Relay{Down: down}, until: until, out: out, discard: stream.DiscardOf[T](run)}
		t.test = stream.Guard(t.discard, test)
		src.Attach(run, stream.FuncAndBulk(func(item T) bool { return t.taker()(item) }, t), &t.relay)
	})
}

type takeWhile[T any] struct {
	relay   stream.Relay
	test    func(T) bool
	until   bool
	out     stream.Out[T]
	discard reactive.Discard[T]
}

func (t *takeWhile[T]) TakeAll(items []T, c *stream.Cursor) { stream.TakeEach(items, c, t.taker()) }

func (t *takeWhile[T]) taker[_ lazy]() func(T) bool {
	send := t.out.Sender()
	return func(item T) bool {
		switch {
		case t.test(item) != t.until:
			return send(item)
		case t.until:
			t.out.Send(item)
		default:
			t.discard.Item(item, reactive.Cancelled) // not filtered: a later run must see it
		}
		t.relay.Finish(nil)
		return true
	}
}

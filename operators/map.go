package operators

import (
	"errors"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// Map emits fn's result for each item.
func Map[T, R any](src Source[T], fn func(T) R) Source[R] {
	check.NotNil("Map", "fn", fn != nil)
	return stream.Map(&src, fn)
}

// TryMap is [Map] with a function that can fail the stream, or skip its item.
func TryMap[T, R any](src Source[T], fn func(T) (R, error)) Source[R] {
	check.NotNil("TryMap", "fn", fn != nil)
	return stream.New("TryMap", src.Traits, func(run *stream.Run, out stream.Out[R], down stream.Down) {
		m := &tryMap[T, R]{relay: stream.Relay{Down: down}, run: run, out: out, discard: stream.DiscardOf[T](run)}
		m.fn = guardTry(m.discard, fn)
		src.Attach(run, stream.FuncAndBulk(func(item T) bool { return m.taker()(item) }, m), &m.relay)
	})
}

type tryMap[T, R any] struct {
	relay   stream.Relay
	run     *stream.Run
	fn      func(T) (R, error)
	out     stream.Out[R]
	discard reactive.Discard[T]
}

func (m *tryMap[T, R]) TakeAll(items []T, c *stream.Cursor) { stream.TakeEach(items, c, m.taker()) }

func (m *tryMap[T, R]) taker[_ lazy]() func(T) bool {
	send := m.out.Sender()
	return func(item T) bool {
		result, err := m.fn(item)
		switch {
		case err == nil:
			return send(result)
		case errors.Is(err, reactive.ErrSkip):
			m.discard.Item(item, reactive.Filtered)
		default:
			m.discard.Item(item, reactive.Failed)
			m.relay.Finish(m.run.End(err))
		}
		return false
	}
}

// guardTry is [stream.Guard] for a function that can fail: where a discard would
// be noticed, a panic comes back as the function's error.
//
//go:noinline
func guardTry[T, R any](discard reactive.Discard[T], fn func(T) (R, error)) func(T) (R, error) {
	if discard == nil {
		return fn
	}
	return func(item T) (result R, err error) {
		defer catch(&err)
		return fn(item)
	}
}

// catch, when deferred, turns a panic into an error.
func catch(err *error) {
	if value := recover(); value != nil {
		*err = reactive.Recovered(value)
	}
}

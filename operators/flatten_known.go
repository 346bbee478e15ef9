package operators

import (
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// unread is what Flatten has yet to emit of a known source.
type unread[R any] struct {
	src      Source[R]
	at, end  int
	emitting bool // at lags behind by the pump's Taken, as it does after a panic
	cut      bool // a failure has moved end forward
}

// pass emits all items of a source that has them at hand, if there is demand for
// all. Owner only.
func (f *flatten[R]) pass(src Source[R]) bool {
	count := stream.Known(src)
	if count < 0 {
		return f.passSync(src)
	}
	if f.Demand() < int64(count) || f.Stopped() {
		return false
	}
	rest := &f.passing
	rest.src, rest.at, rest.end = src, 0, count
	for rest.at < count {
		if f.emitKnown(rest); rest.at < count && (f.Stopped() || f.failure.Load() != nil) {
			f.releaseKnown(rest, reactive.Cancelled)
			break
		}
	}
	return true
}

// emitKnown emits one run of rest. There must be demand. Owner only.
func (f *flatten[R]) emitKnown(rest *unread[R]) {
	if value, isScalar := stream.Value(rest.src); isScalar {
		rest.at++
		f.Spend(f.out.Send(value))
		return
	}
	chunk := stream.Chunk(&rest.src, rest.at, f.Demand(), &f.scratch)
	rest.emitting = true
	stream.Emitter(&f.Pump, &f.out)(chunk[:min(len(chunk), rest.end-rest.at, maxSlice)])
	rest.emitting = false
	rest.at += f.Taken
}

func (f *flatten[R]) releaseKnown(rest *unread[R], reason reactive.Reason) {
	if rest.emitting {
		rest.at += f.Taken
	}
	stream.DiscardUnread(f.Run, rest.src, rest.at, reason)
	*rest = unread[R]{}
}

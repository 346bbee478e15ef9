package operators

import (
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// offerPart gives p to Flatten, from the loop that feeds p. User code that waits
// for p meanwhile would wait for ever, so that fails the stream.
//
//go:noinline
func offerPart[K comparable, T, G any](p *part[K, T], wrapped G, flatten *stream.Out[G]) bool {
	if p.mark.CompareAndSwap(unmarked, offered) {
		defer p.endOffer()
	}
	return flatten.Send(wrapped)
}

func (p *part[K, T]) endOffer() {
	p.mark.Store(unmarked)
	if gate := p.gate.Load(); gate != nil {
		close(*gate)
	}
	if p.stuck.Load() {
		p.Discarded(reactive.Failed)
		p.hub.stuck = p.selfWait()
	}
	p.hub.serve(p)
}

func (p *part[K, T]) selfWait() error {
	return fmt.Errorf("sluice: %s: a blocking call on a group or window, inside the function of FlatMap or ConcatMap, waits for itself; "+
		"return a stream such as Count().Flux() from that function, or make the call in ForEach, TryMap or flux.Call", p.hub.name)
}

// afterOffer returns the part for another run, which has come during the offer.
func (p *part[K, T]) afterOffer(run *stream.Run) Source[T] {
	if blocking := run.Scope != reactive.ScopeOf(run.Ctx); blocking && insideOffer() {
		p.stuck.Store(true)
		return Error[T](p.selfWait())
	}
	// The function may be waiting for this goroutine, or may only be slow.
	return Concat(p.hub.name, stream.Blocking(p.hub.name, func(waiter *stream.Producer[T]) error {
		gate := make(chan struct{})
		if p.gate.CompareAndSwap(nil, &gate); p.mark.Load() == offered {
			select {
			case <-*p.gate.Load():
			case <-waiter.Ctx.Done():
			case <-time.After(longPatience):
				p.stuck.Store(true)
				return p.selfWait()
			}
		}
		return nil
	}), p.Source())
}

// insideOffer reports whether offerPart is among the nearest callers.
func insideOffer() bool {
	var callers [64]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers[:])])
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.Contains(frame.Function, "/operators.offerPart[") {
			return true
		}
	}
	return false
}

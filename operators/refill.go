package operators

import (
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/stream"
)

// refill makes a feed's later requests. A source that answers inside a request is
// several times cheaper to read if the loop's owner asks, as the items then come in
// a run. But until the last of them, the pump neither emits nor hears of a
// cancellation. So how long the source takes to subscribe decides who asks.
type refill struct {
	pump *stream.Pump
	sole bool  // the pump has no other input, and so may owe this one
	due  int64 // for the loop's owner

	began      time.Time
	over, slow atomic.Bool
}

func (r *refill) begin() { r.began = time.Now() }

func (r *refill) end() {
	r.slow.Store(time.Since(r.began) >= sliceTime)
	r.over.Store(true)
	r.pump.Wake()
}

// ask requests what is due, unless that is better done later. Owner only.
func (r *refill) ask(up *stream.Upstream) {
	if up.Cancelled() || !r.over.Load() && time.Since(r.began) < sliceTime {
		return
	}
	n := r.due
	if r.due = 0; r.sole && r.slow.Load() {
		r.pump.Owe(up, n)
	} else {
		up.Request(n)
	}
}

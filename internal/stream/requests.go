package stream

import (
	"github.com/sluice/sluice/internal/demand"
	"github.com/sluice/sluice/internal/drain"
)

// Requests passes demand to user code in calls that never overlap or nest.
type Requests struct {
	loop    drain.Loop
	pending demand.Total
}

// Forward calls to with n, or adds n to the next call of the one that is running.
// The function must not panic.
func (r *Requests) Forward(n int64, to func(int64)) {
	r.pending.Add(n)
	for owner := r.loop.Enter(); owner; owner = !r.loop.Leave() {
		if pending := r.pending.Take(); pending > 0 {
			to(pending)
		}
	}
}

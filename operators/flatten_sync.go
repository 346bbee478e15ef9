package operators

import (
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// passSync runs a Sync source to its end, straight into downstream, if nothing
// needs its items counted or its errors told from downstream's. Owner only.
func (f *flatten[R]) passSync(src Source[R]) bool {
	if src.Traits.Mode != stream.Sync || f.Demand() != reactive.Unbounded || f.DelayErrors ||
		f.added.Load() != f.retired.Load() || f.Stopped() {
		return false
	}
	f.direct.requested.Add(reactive.Unbounded)
	src.Attach(f.Run, f.out, &f.direct)
	return true
}

// direct is the subscriber of one such source after another.
type direct struct {
	arbiter
	pump *stream.Pump
}

func (d *direct) OnSubscribe(up reactive.Subscription) { d.switchTo(up, 0) }

func (d *direct) OnEnd(end error) {
	if end != nil && !d.cancelled.Load() {
		d.pump.Abort(end)
	} else {
		d.pump.Run.LatePanic(end)
	}
}

package flux

import (
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/internal/demand"
	"github.com/sluice/sluice/internal/drain"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/stream"
)

var _ = passOnBodies

// passOnBodies is never called. Operators are generic, so they are compiled in
// the user's package, which can inline a function of a package that it does not
// import only if this package has inlined it too. These are those that run per item.
func passOnBodies(p *stream.Pump, up *stream.Upstream, ending *stream.Ending, c *stream.Collector, loop *drain.Loop, lease *stream.Lease, solo *stream.Solo) {
	p.Spend(p.Ready() && p.More(1) && !p.Stopped() && !p.Missed() && !p.Kept())
	p.Owe(up, demand.Add(p.Demand(), p.Used()))
	p.Requested().Add(p.Requested().Load() + p.Requested().Less(int64(stream.Replenish(1))))
	up.Request(1)
	up.Close()
	c.Offer()
	lease.End()
	_, end := ending.Get()
	ending.Set(end)

	var (
		mu      sync.Mutex
		lock    queue.Lock
		flag    atomic.Bool
		count   atomic.Int64
		pointer atomic.Pointer[error]
	)
	mu.Lock()
	lock.Lock()
	flag.Store(up.Cancelled() || solo.Ready() || c.Offered() || stream.IsFailure(end) || loop.Enter() || loop.TryEnter() || loop.Leave())
	flag.CompareAndSwap(flag.Load(), count.CompareAndSwap(count.Add(1), count.Load()))
	count.Store(count.Swap(0))
	pointer.Store(pointer.Load())
	lock.Unlock()
	mu.Unlock()
}

package operators

import (
	"time"

	"github.com/sluice/sluice/internal/stream"
)

// Cache is a shared source whose result, once complete, is replayed to later
// subscribers. After an error or a disconnection, the next one connects anew.
func Cache[T any](src Source[T], config Sharing) Source[T] {
	p := Publish(src, config)
	stale := func(c *connection[T]) bool {
		ended, end := c.fan.Ended()
		return ended && (end != nil || config.TTL > 0 && time.Since(c.endedAt) >= config.TTL)
	}
	return p.source(func(run *stream.Run, out stream.Out[T], down stream.Down) {
		c := p.enter(stale)
		if hasEnded(c) {
			p.join(c, 1, run, out, down)
			return
		}
		// A subscriber may block, even to read this cache again. On the goroutine
		// that fills it, that would hold up the others, or wait for itself.
		filling := stream.New("", stream.Traits{Latest: src.Traits.Latest}, func(run *stream.Run, out stream.Out[T], down stream.Down) {
			p.join(c, 1, run, out, down)
		})
		stream.Named(PublishOn(filling, config.worker(), config.Prefetch), "").Attach(run, out, down)
	})
}

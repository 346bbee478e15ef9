//go:build servers

package main

import (
	"os"
	"syscall"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

func TestSecondSignalAbandonsAStalledWrite(t *testing.T) {
	eachPipe(t, keyed, func(t *testing.T, p *pipe) {
		blocker, err := p.db.DB.BeginTx(t.Context(), nil)
		must(t, err)
		_, err = blocker.Exec("INSERT INTO items (id) VALUES (2)")
		must(t, err)
		p.produce(t, `{"id":1}`, `{"id":2}`)
		running := p.run(t, "copy", "--batch-rows=1", "--listen=:0")
		running.untilWriterHas(t, 1, 1)
		running.signal(t, os.Interrupt)
		running.untilSays(t, "signal again")
		running.signal(t, os.Interrupt)
		running.fails(t, 1, "abandoned")

		must(t, blocker.Rollback())
		p.copyAll(t).exits(t, 0)
		p.holds(t, "id", "1", "2")
	})
}

func TestSignalEndsACopyWhoseDatabaseHasGoneSilent(t *testing.T) {
	eachPipe(t, keyed, func(t *testing.T, p *pipe) {
		proxy := testenv.NewProxy(t, p.db.Addr)
		running := p.run(t, "copy", "--dsn", p.db.Via(proxy), "--silence-timeout=1s", "--drain-timeout=1s")
		p.produce(t, `{"id":1}`)
		running.until(t, "the first row", func() bool { return p.count(t) == 1 })
		proxy.SilenceForGood()
		p.produce(t, `{"id":2}`)
		running.untilSays(t, "has been silent")
		running.signal(t, syscall.SIGTERM)
		running.fails(t, 1, "abandoned")

		proxy.CutAll()
		p.copyAll(t).exits(t, 0)
		p.holds(t, "id", "1", "2")
	})
}

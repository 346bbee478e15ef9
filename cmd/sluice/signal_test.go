//go:build servers

package main

import (
	"os"
	"testing"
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

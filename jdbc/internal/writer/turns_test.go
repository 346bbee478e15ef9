package writer

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestWritersTakeTurnsForAWhileAfterADeadlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var turns turns
		if turns.take() {
			t.Fatal("turns before a deadlock")
		}
		if turns.noteDeadlock(); !turns.take() || turns.mu.TryLock() {
			t.Fatal("no turns after it")
		}
		turns.release()
		if time.Sleep(turnsAfterDeadlock + 1); turns.take() {
			t.Fatal("turns for ever")
		}
	})
}

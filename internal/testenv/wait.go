package testenv

import (
	"testing"
	"time"
)

// Patience only turns a hang into a failure, so it is far above any real wait.
const Patience = 2 * time.Minute

// Eventually waits until done reports true, and fails the test if it never does.
// It is for servers and other processes, where virtual time cannot reach.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}

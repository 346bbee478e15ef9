//go:build servers

package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

// released is the commit whose stored formats every later one must open.
const released = "cc3d08c"

func installReleased(t *testing.T) program {
	t.Helper()
	if exec.CommandContext(t.Context(), "git", "cat-file", "-e", released).Run() != nil {
		t.Skip("this copy of the source has no history to build the release from")
	}
	dir := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "sh", "-c", `git -C ../.. archive "$0" | tar -x -C "$1"`, released, dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return installFrom(t, filepath.Join(dir, "cmd", "sluice"))
}

func TestUpgradeFromTheRelease(t *testing.T) {
	t.Parallel()
	release := installReleased(t)
	t.Run("after it has ended", func(t *testing.T) { takeOver(t, release) })
	t.Run("while it runs", func(t *testing.T) { joinRunning(t, release) })
}

func takeOver(t *testing.T, release program) {
	t.Parallel()
	for _, kind := range append(testenv.Kinds(), testenv.SQLite) {
		for _, delivery := range []string{"--delivery=exactly-once", "--delivery=at-least-once"} {
			t.Run(kind+delivery, func(t *testing.T) {
				t.Parallel()
				p := newPipe(t, testenv.Shared().Database(t, kind), 3, "id INT")
				old := *p
				old.program = release
				p.produceIDs(t, 0, 30, 3)
				if delivery == "--delivery=at-least-once" {
					old.copyAll(t, delivery).exits(t, 0)
				} else { // after a crash, the offset table alone has the progress
					crashing := old.run(t, "copy", "--commit-interval=1h", "--session-timeout=2s")
					crashing.until(t, "the rows", func() bool { return p.count(t) == 30 })
					crashing.kill()
				}
				p.produceIDs(t, 30, 60, 3)
				p.copyAll(t, delivery).exits(t, 0)
				p.holdsOnce(t, "items", 60)

				p.produceIDs(t, 60, 90, 3)
				old.copyAll(t, delivery).fails(t, 1, "format version")
				p.db.Exec(t, "CREATE TABLE second (id INT)")
				p.copyAll(t, delivery, "--table=second").fails(t, 1, "another destination")
				p.copyAll(t).exits(t, 0)
				p.holdsOnce(t, "items", 90)
			})
		}
	}
}

func joinRunning(t *testing.T, release program) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, db *testenv.Database) {
		p := newPipe(t, db, 4, "id INT")
		old := *p
		old.program = release
		first := old.run(t, "copy", "--session-timeout=2s")
		first.untilSays(t, "partitions assigned")
		second, produced := p.run(t, "copy", "--session-timeout=2s"), 0
		second.until(t, "the new copy to have partitions", func() bool {
			p.produceIDs(t, produced, produced+20, 4)
			produced += 20
			return strings.Contains(second.output(t), "partitions assigned")
		})
		first.kill()
		p.produceIDs(t, produced, produced+20, 4)
		second.until(t, "all rows", func() bool { return p.count(t) >= int64(produced+20) })
		second.terminate(t)
		p.holdsOnce(t, "items", produced+20)
	})
}

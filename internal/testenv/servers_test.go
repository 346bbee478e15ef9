//go:build servers

package testenv_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

// Tests start and restart servers while other tests query theirs. The name is
// short because it becomes part of a socket's path.
func TestStartSparesTempTables(t *testing.T) {
	shared := t.TempDir()
	t.Setenv("TMPDIR", shared)
	table := filepath.Join(shared, "#sql-temptable-1.MAI")
	if err := os.WriteFile(table, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	testenv.StartPrivate(t, testenv.MariaDB)
	if _, err := os.Stat(table); err != nil {
		t.Error(err)
	}
}

package filejournal

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/sluice/sluice/kafka"
)

func TestOpenRefuses(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	journal, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Open(path); err == nil || !strings.Contains(err.Error(), "another process") {
		t.Errorf("a file in use: %v", err)
	}
	err = journal.db.Update(func(tx *bbolt.Tx) error { return tx.Bucket(metaBucket).Put(versionKey, []byte("2")) })
	if err := errors.Join(err, journal.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(path); !errors.Is(err, kafka.ErrJournalFormat) || !strings.Contains(err.Error(), `version "2"`) {
		t.Errorf("a later version: %v", err)
	}
}

package sqlite

import (
	"database/sql"
	"fmt"
	"io"
	"strings"
	"testing"

	_ "modernc.org/sqlite" // registers "sqlite"
	lib "modernc.org/sqlite/lib"

	"github.com/sluice/sluice/jdbc/internal/dialect"
)

type codeError int

func (e codeError) Error() string { return fmt.Sprint("code ", int(e)) }
func (e codeError) Code() int     { return int(e) }

func wantVerdict(t *testing.T, err error, class dialect.Class, advice string) {
	t.Helper()
	got, known := Dialect{}.Classify(fmt.Errorf("wrapped: %w", err))
	if !known || got.Class != class || !strings.Contains(got.Advice, advice) {
		t.Errorf("%v: got %+v and %t, want class %d and advice with %q", err, got, known, class, advice)
	}
}

func TestErrorsOfStatements(t *testing.T) {
	for _, c := range []struct {
		script string
		class  dialect.Class
		advice string
	}{
		{"CREATE TABLE t (a CHECK (a>0)); INSERT INTO t VALUES (0)", dialect.Rejected, ""},
		{"CREATE TABLE t (a NOT NULL); INSERT INTO t VALUES (NULL)", dialect.Rejected, ""},
		{"CREATE TABLE t (a UNIQUE); INSERT INTO t VALUES (1), (1)", dialect.Rejected, ""},
		{"CREATE TABLE t (a PRIMARY KEY); INSERT INTO t VALUES (1), (1)", dialect.Rejected, ""},
		{"CREATE TABLE t (a); INSERT INTO t (rowid) VALUES (1), (1)", dialect.Rejected, ""},
		{"CREATE TABLE t (a INTEGER PRIMARY KEY); INSERT INTO t VALUES ('x')", dialect.Rejected, ""},
		{"CREATE TABLE t (a INT) STRICT; INSERT INTO t VALUES ('x')", dialect.Rejected, ""},
		{"PRAGMA foreign_keys=1; CREATE TABLE t (a PRIMARY KEY, b REFERENCES t); INSERT INTO t VALUES (1, 2)", dialect.Rejected, ""},
		{"CREATE TABLE t (a); CREATE TRIGGER g BEFORE INSERT ON t BEGIN SELECT RAISE(ABORT, 'no'); END; INSERT INTO t VALUES (1)", dialect.Rejected, ""},
		{"CREATE TABLE t (a); CREATE INDEX i ON t (a->>'b'); INSERT INTO t VALUES ('{')", dialect.Rejected, ""},
		{"CREATE VIRTUAL TABLE t USING rtree(id, low, high); INSERT INTO t VALUES (1, 2, 1)", dialect.Rejected, ""},
		{"CREATE TABLE t (a); INSERT INTO t VALUES (zeroblob(2e9))", dialect.Rejected, ""},
		{"CREATE TABLE t (a); PRAGMA max_page_count=2; INSERT INTO t VALUES (zeroblob(1e5))", dialect.Busy, "max_page_count"},
		{"CREATE TABLE t (a INTEGER PRIMARY KEY AUTOINCREMENT); INSERT INTO t VALUES (9223372036854775807), (NULL)", dialect.Busy, "AUTOINCREMENT"},
		{"CREATE TABLE t (a); PRAGMA query_only=1; INSERT INTO t VALUES (1)", dialect.Fatal, "writable"},
		{"INSERT INTO missing VALUES (1)", dialect.Fatal, ""},
	} {
		db, err := sql.Open("sqlite", ":memory:")
		if err != nil {
			t.Fatal(err)
		}
		_, err = db.ExecContext(t.Context(), c.script)
		wantVerdict(t, fmt.Errorf("%s: %w", c.script, err), c.class, c.advice)
		if err := db.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestExtendedCodes(t *testing.T) {
	for class, codes := range map[dialect.Class][]codeError{
		dialect.Conflict: {
			lib.SQLITE_BUSY, lib.SQLITE_BUSY_RECOVERY, lib.SQLITE_BUSY_SNAPSHOT, lib.SQLITE_BUSY_TIMEOUT,
			lib.SQLITE_LOCKED, lib.SQLITE_LOCKED_SHAREDCACHE, lib.SQLITE_LOCKED_VTAB,
		},
		dialect.Busy:     {lib.SQLITE_PROTOCOL, lib.SQLITE_SCHEMA, lib.SQLITE_NOMEM, lib.SQLITE_IOERR_NOMEM, lib.SQLITE_IOERR_SHMSIZE},
		dialect.Rejected: {lib.SQLITE_CONSTRAINT_FUNCTION, lib.SQLITE_CONSTRAINT_VTAB},
		dialect.Fatal:    {lib.SQLITE_CONSTRAINT_COMMITHOOK, lib.SQLITE_CONSTRAINT_PINNED, lib.SQLITE_IOERR_WRITE, lib.SQLITE_CORRUPT_INDEX},
	} {
		for _, code := range codes {
			wantVerdict(t, code, class, "")
		}
	}
}

func TestUnknownCodeIsFatal(t *testing.T) {
	wantVerdict(t, codeError(99), dialect.Fatal, "")
	wantVerdict(t, codeError(99<<8|lib.SQLITE_CONSTRAINT), dialect.Fatal, "")
	if _, known := (Dialect{}).Classify(io.EOF); known {
		t.Error("took an error that is not SQLite's")
	}
}

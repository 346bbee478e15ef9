package sqlite

import (
	"errors"

	"github.com/sluice/sluice/jdbc/internal/dialect"
)

// driverError is the driver's error by its methods, so that the driver is not imported.
type driverError interface {
	error
	Code() int
}

// Classify implements [dialect.Dialect].
func (Dialect) Classify(err error) (dialect.Verdict, bool) {
	e, ok := errors.AsType[driverError](err)
	if !ok {
		return dialect.Verdict{}, false
	}
	return dialect.Judge(rules, e.Code(), e.Error()), true
}

type codes = []int

// rules is read from the top, and an error that it lacks is Fatal. Its codes are the
// extended ones, under the names that SQLite gives them. The details are the message.
var rules = []dialect.Rule[int]{
	// The record is at fault.
	{Class: dialect.Rejected, Codes: codes{
		18, 20, // TOOBIG; MISMATCH
		275, 787, 1299, 3091, // CONSTRAINT_CHECK, _FOREIGNKEY, _NOTNULL, _DATATYPE
		1555, 2067, 2579, // _PRIMARYKEY, _UNIQUE, _ROWID
		1043, 1811, // _FUNCTION, _TRIGGER
		19, 2323, // CONSTRAINT and _VTAB, both from virtual tables
	}},
	// ERROR, from an expression in an index, a check or a generated column.
	{Class: dialect.Rejected, Codes: codes{1}, If: "malformed JSON"},

	// Others are in the way. Not Busy, as this is also SQLite's answer to a deadlock.
	{Class: dialect.Conflict, Codes: codes{
		5, 261, 517, 773, // BUSY, _RECOVERY, _SNAPSHOT, _TIMEOUT
		6, 262, 518, // LOCKED, _SHAREDCACHE, _VTAB
	}},
	{Class: dialect.Busy, Codes: codes{
		15, 17, // PROTOCOL, a lost race for the log's lock; SCHEMA, which changed under the statement
		7, 3082, // NOMEM; IOERR_NOMEM
	}},
	// FULL, which does not say of what; IOERR_SHMSIZE, where the log's index cannot grow.
	{Class: dialect.Busy, Codes: codes{13, 4874},
		Advice: "free some disk space, unless max_page_count is reached or an AUTOINCREMENT key has run out"},

	// Fatal like the rest, but the message does not say what to do.
	{Class: dialect.Fatal, Codes: codes{8, 264, 520, 776, 1288, 1544}, // READONLY, _RECOVERY, _CANTLOCK, _ROLLBACK, _CANTINIT, _DIRECTORY
		Advice: "the file and its folder must be writable, and the DSN must not ask for reading only"},
	{Class: dialect.Fatal, Codes: codes{1032}, Advice: "the file was moved or deleted while it was open"}, // READONLY_DBMOVED
	{Class: dialect.Fatal, Codes: codes{11, 267, 523, 779}, // CORRUPT, _VTAB, _SEQUENCE, _INDEX
		Advice: "run PRAGMA integrity_check, and repair or restore the file"},
}

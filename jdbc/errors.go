package jdbc

import (
	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/offsets"
	"github.com/sluice/sluice/jdbc/internal/session"
)

var (
	// ErrDSN reports a DSN that cannot be read. It never quotes the DSN, since any
	// part of a malformed one may be the password.
	ErrDSN = dialect.ErrDSN

	// ErrOtherRow is the cause of a bad record that MySQL would have written over another row.
	ErrOtherRow = dialect.ErrOtherRow

	// ErrCommitUnknown reports that the connection broke during COMMIT, so that the
	// transaction may or may not have been stored.
	ErrCommitUnknown = session.ErrCommitUnknown

	// ErrExactlyOnce reports that a database cannot give exactly-once delivery as it
	// is. The message says what would; at-least-once delivery needs none of it.
	ErrExactlyOnce = offsets.ErrExactlyOnce
)

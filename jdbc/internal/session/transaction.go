package session

import (
	"errors"
	"fmt"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/dialects"
)

// ErrCommitUnknown reports that the connection broke during COMMIT, so that the
// transaction may or may not have been stored.
var ErrCommitUnknown = errors.New("jdbc: the connection broke during COMMIT, which may or may not have taken effect")

// CommitError marks an error of COMMIT that leaves its outcome open. Even
// driver.ErrBadConn does, as a wrapped driver may return it after sending.
func CommitError(err error) error {
	if class := dialects.ClassOf(err); class == dialect.Outage || class == dialect.TimedOut {
		return fmt.Errorf("%w: %w", ErrCommitUnknown, err)
	}
	return err
}

// Transact runs fn in a transaction. It sends BEGIN and COMMIT as statements,
// because sql.Tx.Commit watches no context and prepares statements anew.
func (s *Session) Transact(fn func() error) (err error) {
	if !s.begun {
		_, err = s.run(s.settings.Begin) // with no tag, as a proxy may know it by its text
		s.begun = err == nil && s.settings.BeginLasts
	}
	if err == nil {
		err = fn()
	}
	if err == nil {
		_, err = s.Run("COMMIT")
		err = CommitError(err)
	}
	if err != nil {
		s.cleanUp("ROLLBACK")
	}
	return err
}

// TakeTurn makes the transaction wait for those of other processes that take
// turns on a table. It does so only where a deadlock is slow to be found.
func (s *Session) TakeTurn(quotedTable string) error {
	if s.settings.TakeTurn == "" {
		return nil
	}
	_, err := s.Run(s.settings.TakeTurn, quotedTable)
	return err
}

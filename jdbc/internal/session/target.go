package session

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/dialects"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

// A Target is a table that is written, with the latest description of it.
// It is safe for concurrent use.
type Target struct {
	Pool   Pool
	latest atomic.Pointer[schema.Table]
}

// NewTarget returns a target whose latest description is t.
func NewTarget(p Pool, t *schema.Table) *Target {
	target := &Target{Pool: p}
	target.latest.Store(t)
	return target
}

// Latest returns the latest description.
func (t *Target) Latest() *schema.Table { return t.latest.Load() }

// ErrStale reports that a description is out of date.
var ErrStale = errors.New("jdbc: the table has changed")

// Check returns [ErrStale] if the table is no longer as described. With triggers, a
// new trigger is sure to count. A transaction that has locked or written the table keeps
// it from being altered, so there the answer holds until the COMMIT.
func (s *Session) Check(described *schema.Table, triggers bool) error {
	if same, err := s.dialect.Unchanged(s, described, triggers); same || err != nil {
		return err
	}
	return ErrStale
}

// Lock waits for an ALTER TABLE that is under way, and keeps out the next until the
// transaction ends. It reports false if it cannot, as for a user without the privilege.
func (s *Session) Lock(t *schema.Table) (locked bool, err error) {
	_, err = s.Run("SELECT 1 FROM " + dialect.TableName(s.dialect, t) + " LIMIT 0" + s.settings.LockSuffix)
	if dialects.ClassOf(err).Transient() {
		return false, err
	}
	return err == nil, nil
}

// Refresh replaces a stale description. It takes a session of its own from p, since
// inside a transaction MySQL's catalogue may show the table as it was when that began.
func (t *Target) Refresh(ctx context.Context, p Pool, stale *schema.Table) error {
	if t.Latest() != stale {
		return nil
	}
	now := schema.NewTable(stale.Label)
	now.Schema, now.Name = stale.Schema, stale.Name
	err := p.describe(ctx, now)
	if err == nil {
		t.latest.CompareAndSwap(stale, now.Following(stale)) // or another run was first
	}
	return err
}

package session

import (
	"errors"
	"sync/atomic"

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

// ErrStale reports that a description is out of date, and that the target has a later one.
var ErrStale = errors.New("jdbc: the table has changed")

// Check returns [ErrStale] if the table is no longer as described. With triggers, a
// new trigger is sure to count. A transaction that has written to the table keeps
// it from being altered, so there the answer holds until the COMMIT.
func (t *Target) Check(s *Session, described *schema.Table, triggers bool) error {
	if same, err := t.Pool.Dialect.Unchanged(s, described, triggers); same || err != nil {
		return err
	}
	now := schema.NewTable(described.Label)
	now.Schema, now.Name = described.Schema, described.Name
	now, err := t.Pool.describe(s, now)
	if err != nil {
		return err
	}
	t.latest.CompareAndSwap(described, now.Following(described)) // or another session was first
	return ErrStale
}

package writer

import (
	"errors"
	"fmt"
	"time"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/dialects"
	"github.com/sluice/sluice/jdbc/internal/offsets"
	"github.com/sluice/sluice/jdbc/internal/plan"
	"github.com/sluice/sluice/jdbc/internal/session"
)

// errTooMany asks for a transaction with fewer rows.
var errTooMany = errors.New("jdbc: too many rows for one transaction")

// lossesBeforeFewer is how often in a row the same rows may lose their connection. A
// proxy's timeout, or a server that runs out of memory, looks just like that.
const lossesBeforeFewer = 3

// store commits p in one transaction, retrying through transient errors.
func (t *transfer[T]) store(p part[T]) error {
	r, retrier, losses := t.run, t.run.retrier(), 0
	err := retrier.Do(r.ctx, func() error {
		sent, err := t.attempt(p)
		for errors.Is(err, plan.ErrStrategy) {
			sent, err = t.attempt(p)
		}
		class := dialects.ClassOf(err)
		if sent && class == dialect.Outage {
			losses++
		}
		switch unknown := errors.Is(err, session.ErrCommitUnknown); {
		case unknown && r.offsets == nil && p.items[0].Claim() == nil && p.anyInserts():
			return dialect.Stop(fmt.Errorf("%w; its %d rows have no key to upsert by, so a retry could store them twice", err, len(p.rows)))
		case unknown:
			t.doubt, t.doubtful = err, max(t.doubtful, len(p.rows))
		case t.doubtful > 0 && r.offsets == nil && class == dialect.Rejected: // with offsets, the compare-and-set tells
			return dialect.Stop(fmt.Errorf("%w; the retry may have clashed with its own rows: %w", t.doubt, err))
		case sent && (class == dialect.TimedOut || losses >= lossesBeforeFewer) && err != nil && !t.isOneRecord(p) && r.ctx.Err() == nil:
			retrier.Notify(fmt.Errorf("%w; going on with fewer than %d rows at a time", err, len(p.rows)), 0)
			return errTooMany
		case class == dialect.Fatal && !sent: // no row had a part in it
			return dialect.Stop(err)
		}
		return err
	})
	if err == nil {
		r.Counters.stored(p.rows, t.deleted)
		r.Counters.ignore(p.notes, r.Config.Logger(), t.converter.table.Label)
	}
	return err
}

// attempt tries the transaction once. It reports whether it failed while its rows were sent.
func (t *transfer[T]) attempt(p part[T]) (sent bool, err error) {
	r := t.run
	if p.anyFenced() {
		return false, offsets.ErrFenced
	}
	inTurn := r.Config.ByPartition && r.turns.take()
	if inTurn {
		defer r.turns.release()
	}
	var moves ack.Moves
	if r.offsets != nil {
		// Before taking a connection: this waits for the source, which may need one.
		moves = ack.Begin(p.items)
		defer func() { moves.End(err == nil) }()
	}
	err = t.withSession(func(s *session.Session) error {
		err := s.Transact(func() error {
			if inTurn {
				if err := s.TakeTurn(dialect.TableName(r.pool.Dialect, t.converter.table)); err != nil {
					return err
				}
			}
			if err := r.offsets.Move(s, moves); err != nil {
				return err
			}
			err := t.writeRows(s, p)
			sent = err != nil
			return err
		})
		if errors.Is(err, ack.ErrMoved) {
			return r.offsets.Resolve(s, moves, t.doubtful > 0)
		}
		return err
	})
	if dialects.ClassOf(err) == dialect.Conflict {
		r.turns.noteDeadlock()
	}
	return sent, err
}

// writeRows also makes sure that the table is as described, while its lock keeps it so.
func (t *transfer[T]) writeRows(s *session.Session, p part[T]) error {
	r, table := t.run, t.converter.table
	checked := false
	if r.pool.Dialect.Features().MixedEngines {
		locked, err := s.Lock(table)
		if err == nil {
			err = s.Check(table, false)
		}
		if checked = locked; err != nil {
			return err
		}
	}
	out := plan.Sender{Conn: s, Last: r.closed.Load(), Sending: func() {
		r.changed.notify()
		r.Counters.Statements.Add(1)
	}}
	// Where grouping breaks a constraint, splitting restores the order, but a record is never split.
	err := t.executor.Write(&out, t.cells, p.rows, t.isOneRecord(p))
	if !table.Transactional {
		err = session.CommitError(err) // each statement is its own commit
	} else if err == nil && (!checked || out.Regrouped && !table.Triggered) {
		err = s.Check(table, out.Regrouped)
	}
	switch {
	case err != nil:
		return err
	case p.anyFenced(): // while a statement waited for a lock
		return offsets.ErrFenced
	case r.offsets != nil || t.doubtful == 0 || out.Deleted > t.deleted: // a repeat finds no row where the first did
		t.deleted = out.Deleted
	}
	return nil
}

// checkTable returns [session.ErrStale] if the rows were made by a description that is out of date.
// Otherwise it calls then, unless that is nil.
func (t *transfer[T]) checkTable(then func(*session.Session) error) error {
	r := t.run
	err := r.retrier().Do(r.ctx, func() error {
		return t.withSession(func(s *session.Session) error {
			// Apart from the check, since a lock that is refused may spoil its transaction.
			err := s.Transact(func() error { _, err := s.Lock(t.converter.table); return err })
			if err != nil {
				return err
			}
			return s.Transact(func() error {
				if err := s.Check(t.converter.table, true); err != nil || then == nil {
					return err
				}
				return then(s)
			})
		})
	})
	if err != nil {
		return t.failure(err)
	}
	r.Counters.lastError.Store(nil)
	return nil
}

// maxPatience bounds how far the wait for a silent connection grows, as a factor.
const maxPatience = 64

// withSession calls fn with the writer's connection.
func (t *transfer[T]) withSession(fn func(*session.Session) error) (err error) {
	r := t.run
	if t.planned != t.converter {
		t.disconnect()
		t.planned, t.executor = t.converter, plan.NewExecutor(r.pool.Dialect, t.converter.table, t.converter.options)
	}
	if t.session == nil {
		if t.session, err = r.pool.Open(r.ctx); err != nil {
			return err
		}
	}
	t.session.Allow(t.patience)
	start := time.Now()
	err = fn(t.session)
	r.Counters.Busy.Add(int64(time.Since(start)))
	// Where the server cannot be asked, a slow statement looks silent. It must finish all the same.
	if errors.Is(err, dialect.ErrSilent) {
		t.patience = min(2*t.patience, maxPatience)
	} else if err == nil {
		t.patience = 1
	}
	if t.session.Broken() || t.poolIsTight() {
		t.disconnect()
	}
	return err
}

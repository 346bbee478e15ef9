package writer

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/dialects"
	"github.com/sluice/sluice/jdbc/internal/offsets"
	"github.com/sluice/sluice/jdbc/internal/plan"
	"github.com/sluice/sluice/jdbc/internal/session"
	"github.com/sluice/sluice/reactive"
)

// A transfer gets one batch into the table: through outages, and around bad records.
type transfer[T any] struct {
	*connWriter[T]
	cells *plan.Cells
	rest  part[T] // not yet stored, rejected or dropped
}

// storeAll commits the rows in order. When the database rejects a transaction,
// it tries the first half, and so on, until the bad record is alone.
func (t *transfer[T]) storeAll() error {
	r := t.run
	suspects, good := 0, 0 // the rows that hold a failure, and those stored since the last bad record
	for size := len(t.rest.rows); ; {
		if t.dropFenced(); len(t.rest.rows) == 0 {
			return nil
		}
		n := t.cut(size)
		err := t.store(t.rest.slice(0, n))
		switch {
		case err == nil:
			ack.All(t.rest.items[:n])
			suspects, good = suspects-n, good+n
			if suspects > 0 {
				size = (suspects + 1) / 2
			} else {
				size = 2 * n
			}
		case errors.Is(err, offsets.ErrFenced):
			continue
		case r.ctx.Err() != nil:
			return r.ctx.Err()
		case !dialects.ClassOf(err).OfOneRow():
			return fmt.Errorf("jdbc: write to table %q: %w", r.Table.Label, dialects.Classify(err).Explain(err))
		case n > t.cut(1):
			suspects, size = n, n/2
			continue
		case dialects.ClassOf(err) == dialect.Unready:
			return t.rest.items[0].Blame(dialects.Classify(err).Explain(err))
		default:
			if err := r.reject(t.rest.items[:n], 0, dialects.Classify(err).Explain(err)); err != nil {
				return err
			}
			suspects, good, size = 0, 0, max(good, 1) // the next may be as far off
		}
		t.rest = t.rest.slice(n, len(t.rest.rows))
	}
}

// cut returns how many of the remaining rows go into the next transaction:
// about size, and with exactly once never a part of a record.
func (t *transfer[T]) cut(size int) int {
	n := min(size, len(t.rest.rows))
	if !t.run.Table.Transactional && hasInserts(t.rest.rows[:n]) {
		return 1 // a statement that fails halfway would leave rows to be inserted twice
	}
	if t.run.offsets == nil {
		return n
	}
	for n > 0 && recordEnd(t.rest.items, n-1) > n {
		n--
	}
	return max(n, recordEnd(t.rest.items, 0))
}

func hasInserts(rows []plan.Row) bool {
	return slices.ContainsFunc(rows, func(row plan.Row) bool { return row.Statement.Inserts() })
}

func (p part[T]) anyFenced() bool {
	for i := range p.items {
		if p.items[i].Fenced() {
			return true
		}
	}
	return false
}

// dropFenced leaves out the rows that the next owner of their partition will read again.
func (t *transfer[T]) dropFenced() {
	if !t.rest.anyFenced() {
		return
	}
	kept := t.rest.slice(0, 0)
	for i, item := range t.rest.items {
		if item.Fenced() {
			if err := item.GivenUp(); err != nil {
				t.run.givenUp.CompareAndSwap(nil, &err)
			}
			t.run.Discard.Item(item, reactive.Cancelled)
		} else {
			kept = part[T]{append(kept.items, item), append(kept.rows, t.rest.rows[i])}
		}
	}
	t.rest = kept
}

// store commits p in one transaction, retrying through transient errors.
func (t *transfer[T]) store(p part[T]) error {
	r := t.run
	var doubt error // of an earlier try that may have been stored
	err := r.retrier().Do(r.ctx, func() error {
		err := t.attempt(p, doubt != nil)
		for errors.Is(err, plan.ErrStrategy) {
			err = t.attempt(p, doubt != nil)
		}
		switch {
		case r.offsets != nil: // the compare-and-set tells
		case errors.Is(err, session.ErrCommitUnknown) && p.items[0].Claim() == nil && hasInserts(p.rows):
			return dialect.Stop(fmt.Errorf("%w; its %d rows have no key to upsert by, so a retry could store them twice", err, len(p.rows)))
		case doubt != nil && err != nil && dialects.ClassOf(err) == dialect.Rejected:
			return dialect.Stop(fmt.Errorf("%w; the retry may have clashed with its own rows: %w", doubt, err))
		}
		if errors.Is(err, session.ErrCommitUnknown) {
			doubt = err
		}
		return err
	})
	if err == nil {
		deleted := 0
		for _, row := range p.rows {
			if row.Statement.Deletes() {
				deleted++
			}
		}
		r.Counters.Rows.Add(int64(len(p.rows) - deleted))
		r.Counters.Deleted.Add(int64(deleted))
		r.Counters.Batches.Add(1)
		r.Counters.lastError.Store(nil)
	}
	return err
}

func (t *transfer[T]) attempt(p part[T], inDoubt bool) (err error) {
	r := t.run
	if p.anyFenced() {
		return offsets.ErrFenced
	}
	inTurn := r.Config.ByPartition && r.turns.take()
	if inTurn {
		defer r.turns.release()
	}
	var moves ack.Moves
	committed := false
	if r.offsets != nil {
		// Before taking a connection: this waits for the source, which may need one.
		moves = ack.Begin(p.items)
		defer func() { moves.End(committed) }()
	}
	if t.session == nil {
		if t.session, err = r.Pool.Open(r.ctx); err != nil {
			return err
		}
	}
	start := time.Now()
	err = t.session.Transact(func() error {
		if inTurn {
			if err := t.session.TakeTurn(dialect.TableName(r.Pool.Dialect, r.Table)); err != nil {
				return err
			}
		}
		if stored, err := r.offsets.Move(t.session, moves, inDoubt); stored || err != nil {
			return err
		}
		return t.writeRows(p)
	})
	if committed = err == nil; !committed && dialects.ClassOf(err) == dialect.Conflict {
		r.turns.noteDeadlock()
	}
	r.Counters.Busy.Add(int64(time.Since(start)))
	if t.session.Broken() || t.poolIsTight() {
		t.disconnect()
	}
	return err
}

func (t *transfer[T]) writeRows(p part[T]) error {
	r := t.run
	out := plan.Sender{Conn: t.session, Last: r.closed.Load(), Sending: func() {
		r.changed.notify()
		r.Counters.Statements.Add(1)
	}}
	// Where grouping breaks a constraint, splitting restores the order, but a record is never split.
	switch err := t.executor.Write(&out, t.cells, p.rows, recordEnd(p.items, 0) == len(p.items)); {
	case err == nil && p.anyFenced(): // while a statement waited for a lock
		return offsets.ErrFenced
	case !r.Table.Transactional:
		return session.CommitError(err) // each statement is its own commit
	default:
		return err
	}
}

package jdbc

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"time"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/reactive"
)

// A transfer gets one batch into the table: through outages, and around bad records.
type transfer[T any] struct {
	*lane[T]
	cells *cells
	rest  part[T] // not yet stored, rejected or dropped
}

// errFenced rolls back a transaction with rows of a partition that is no longer ours.
var errFenced = errors.New("jdbc: the partition was lost")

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
		case errors.Is(err, errFenced):
			continue
		case r.ctx.Err() != nil:
			return r.ctx.Err()
		case classify(err) != rejected:
			return fmt.Errorf("jdbc: write to table %q: %w", r.table.Name, err)
		case n > t.cut(1):
			suspects, size = n, n/2
			continue
		default:
			if err := r.reject(t.rest.items[:n], 0, explain(err)); err != nil {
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
	if !t.run.table.Transactional && hasInserts(t.rest.rows[:n]) {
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

func hasInserts(rows []batchRow) bool {
	return slices.ContainsFunc(rows, func(row batchRow) bool { return row.shape.op == opInsert })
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
			t.run.discard.Item(item, reactive.Cancelled)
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
	err := r.retrier().do(r.ctx, func() error {
		err := t.attempt(p, doubt != nil)
		for errors.Is(err, errShortcut) {
			err = t.attempt(p, doubt != nil)
		}
		switch {
		case r.offsets != nil: // the compare-and-set tells
		case errors.Is(err, ErrCommitUnknown) && p.items[0].Claim() == nil && hasInserts(p.rows):
			return Stop(fmt.Errorf("%w; its %d rows have no key to upsert by, so a retry could store them twice", err, len(p.rows)))
		case doubt != nil && err != nil && classify(err) == rejected:
			return Stop(fmt.Errorf("%w; the retry may have clashed with its own rows: %w", doubt, err))
		}
		if errors.Is(err, ErrCommitUnknown) {
			doubt = err
		}
		return err
	})
	if err == nil {
		deleted := 0
		for _, row := range p.rows {
			deleted += int(bit(row.shape.op == opDelete))
		}
		r.counters.rows.Add(int64(len(p.rows) - deleted))
		r.counters.deleted.Add(int64(deleted))
		r.counters.batches.Add(1)
		r.counters.lastError.Store(nil)
	}
	return err
}

func (t *transfer[T]) attempt(p part[T], inDoubt bool) (err error) {
	r := t.run
	if p.anyFenced() {
		return errFenced
	}
	inTurn := r.config.byPartition && r.turns.take()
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
		if t.session, err = openSession(r.ctx, r.table.db, r.table.dialect); err != nil {
			return err
		}
	}
	start := time.Now()
	err = t.session.transact(r.ctx, func() error {
		if lock := r.table.dialect.takeTurn; inTurn && lock != "" {
			if _, err := t.session.conn.ExecContext(r.ctx, lock, r.table.quoted()); err != nil {
				return err
			}
		}
		if stored, err := r.offsets.move(r.ctx, t.session, moves, inDoubt); stored || err != nil {
			return err
		}
		return t.writeRows(p)
	})
	if committed = err == nil; !committed && classify(err) == conflict {
		r.turns.noteDeadlock()
	}
	r.counters.busy.Add(int64(time.Since(start)))
	if t.session.broken || t.poolIsTight() {
		t.disconnect()
	}
	return err
}

func (t *transfer[T]) writeRows(p part[T]) error {
	// Where grouping breaks a constraint, splitting restores the order, but a record is never split.
	ordered := t.run.config.ordered || recordEnd(p.items, 0) == len(p.items)
	switch shortcut, err := shorten(t.shortcuts, t.cells, p.rows, ordered, t.writeRuns); {
	case err == nil && p.anyFenced(): // while a statement waited for a lock
		return errFenced
	case err != nil && shortcut != nil && !classify(err).transient():
		shortcut.missed()
		return errShortcut
	case !t.run.table.Transactional:
		return commitError(err) // each statement is its own commit
	default:
		return err
	}
}

func (t *transfer[T]) writeRuns(values *cells, runs [][]batchRow) error {
	for _, rows := range runs {
		for len(rows) > 0 {
			n := t.statementRows(rows[0].shape, len(rows))
			if err := t.writeStatement(values, rows[:n]); err != nil {
				return err
			}
			rows = rows[n:]
		}
	}
	return nil
}

// statementRows returns how many of n rows go into the next statement. Sizes in
// powers of two keep the statements of a shape few, for as long as more can come.
// Rows in strict order make many short runs, whose sizes soon repeat anyway.
func (t *transfer[T]) statementRows(shape *shape, n int) int {
	if n >= shape.maxRows || shape.arrays || t.run.closed.Load() || t.run.config.ordered && n < 32 {
		return min(n, shape.maxRows)
	}
	return 1 << (bits.Len(uint(n)) - 1)
}

func (t *transfer[T]) writeStatement(values *cells, rows []batchRow) error {
	ctx, shape := t.run.ctx, rows[0].shape
	name, bind := statementKey{shape.name, len(rows)}, t.binder.bind
	if shape.arrays {
		name.rows, bind = 0, t.binder.bindArrays
	}
	var args []driver.NamedValue
	if len(shape.merged) > 0 {
		name.name, args = "merge "+name.name, withLists(bind, values, rows)
	} else {
		args = bind(values, rows)
	}
	t.run.changed.ring()
	t.run.counters.statements.Add(1)
	affected, err := t.session.exec(ctx, name, func() string { return shape.statement(len(rows)) }, args)
	if shape.op != opUpdate || affected > 0 || err != nil {
		return err
	}
	// MySQL counts a row as affected only if it changed, so look for it.
	var key []any
	for _, arg := range args[len(shape.columns):] {
		key = append(key, arg.Value)
	}
	query := "SELECT 1 FROM " + shape.table.quoted() + " WHERE " + shape.keyCondition(&numbering{dialect: shape.table.dialect})
	if err := t.session.conn.QueryRowContext(ctx, query, key...).Scan(new(int)); !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	_, err = t.session.exec(ctx, statementKey{"insert " + shape.name, 1}, func() string { return shape.insert(1) }, args[:len(shape.columns)])
	return err
}

package writer

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/dialects"
	"github.com/sluice/sluice/jdbc/internal/plan"
	"github.com/sluice/sluice/jdbc/internal/session"
	"github.com/sluice/sluice/reactive"
)

// rejectRefused gives up the rows that were refused as they were converted, now that
// the description is known to hold. If one ends the run, the rows before it remain.
func (t *transfer[T]) rejectRefused() {
	r, rest := t.run, t.rest
	for i := 0; i < len(rest.rows); {
		end := r.recordEnd(rest.items, i)
		if rest.rows[i].Statement == nil {
			culprit := slices.IndexFunc(rest.notes[i:end], func(n *note) bool { return n != nil })
			if rest.items[i].Fenced() {
				t.drop(rest.items[i:end])
			} else if err := r.reject(rest.items[i:end], culprit, rest.notes[i+culprit].refusal); err != nil {
				t.result = err
				r.close(&r.intakeErr, err)
				r.Discard.Items(rest.items[i:], ReasonOf(r.ctx))
				rest = rest.upTo(i)
			}
		}
		i = end
	}
	t.rest = rest.keep(func(i int) bool { return rest.rows[i].Statement != nil })
}

// rejectAlone deals with one record that the database has refused. It ends the
// run there unless the fault is known to be the record's own.
func (t *transfer[T]) rejectAlone(p part[T], err error) error {
	table, verdict := t.converter.table, dialects.Classify(err)
	var omitted []int
	for column := range table.Columns {
		if slices.ContainsFunc(p.rows, func(row plan.Row) bool { return !row.Statement.Deletes() && !row.Statement.Sets(column) }) {
			omitted = append(omitted, column)
		}
	}
	var generated string
	checkErr := t.checkTable(func(s *session.Session) (lookErr error) {
		generated, lookErr = t.run.pool.Dialect.BlameGenerated(s, err, table, omitted)
		return lookErr
	})
	switch {
	case errors.Is(checkErr, session.ErrStale), checkErr != nil && verdict.Class == dialect.Rejected:
		return checkErr
	case generated != "":
		verdict = dialect.Verdict{Advice: fmt.Sprintf("the database generates %q, so the record is not at fault: "+
			"move its sequence or counter past the values in use, or widen the column if it has too few", generated)}
	case verdict.Class == dialect.Rejected:
		return t.run.reject(p.items, 0, verdict.Explain(err))
	}
	return p.items[0].Blame(t.failure(verdict.Explain(err)))
}

// reject gives up the copies of one record as bad, because of the one at index.
// If it returns an error, they are still the caller's.
func (r *Run[T]) reject(copies []ack.Envelope[T], index int, cause error) error {
	e := copies[index]
	if dialect.IsStop(cause) {
		return e.Blame(cause)
	}
	r.Counters.BadRecords.Add(1)
	handle, bad := r.BadRecord(e, cause)
	if handle == nil {
		if err := e.Reject(bad); err != nil {
			return err
		}
	} else {
		defer e.Working()()
		r.handling.Lock()
		defer r.handling.Unlock()
		if err := reactive.Try(func() error { return handle(r.ctx) }); errors.Is(err, bad) {
			return e.Blame(err)
		} else if err != nil {
			return e.Blame(fmt.Errorf("%w; its handler failed too: %w", bad, err))
		}
	}
	ack.All(copies)
	return nil
}

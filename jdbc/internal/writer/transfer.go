package writer

import (
	"errors"
	"fmt"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/offsets"
	"github.com/sluice/sluice/jdbc/internal/plan"
	"github.com/sluice/sluice/jdbc/internal/session"
	"github.com/sluice/sluice/reactive"
)

// A transfer gets one batch into the table: through outages, around bad records,
// and across changes of the table.
type transfer[T any] struct {
	*connWriter[T]
	converter *converter[T] // that made the rows
	cells     *plan.Cells
	rest      part[T] // not yet stored, rejected or dropped
	result    error   // of a row after those, at which the run ends

	doubt    error // of a COMMIT that may have taken effect
	doubtful int   // the rows at the start of rest that it was for
	deleted  int64 // rows that the deletes before the latest COMMIT found
}

// A search finds a bad record by halves.
type search struct {
	size     int // of the next transaction
	suspects int // rows that hold a failure
	good     int // rows stored since the last bad record
}

func (s *search) stored(n int) {
	if s.suspects, s.good, s.size = s.suspects-n, s.good+n, 2*n; s.suspects > 0 {
		s.size = (s.suspects + 1) / 2
	}
}

func (s *search) failed(n int) { s.suspects, s.size = n, n/2 }

// found expects the next bad record to be as far off as this one was.
func (s *search) found() { *s = search{size: max(s.good, 1)} }

// storeAll settles the rows in order.
func (t *transfer[T]) storeAll() error {
	r, s := t.run, search{size: len(t.rest.rows)}
	for t.dropFenced(); len(t.rest.rows) > 0; t.dropFenced() {
		var err error
		switch {
		case t.converter.table != r.Target.Latest():
			if err = t.reconvert(); err != nil {
				err = t.failure(err)
			}
		case t.rest.anyRefused():
			if err = t.checkTable(nil); err == nil {
				t.rejectRefused()
			}
		default:
			err = t.storeNext(&s)
		}
		if errors.Is(err, session.ErrStale) {
			t.disconnect() // the pool may have no other
			if err = r.refresh(r.ctx, t.converter.table); err != nil {
				err = t.failure(err)
			}
		}
		switch {
		case err == nil, errors.Is(err, offsets.ErrFenced):
		case r.ctx.Err() != nil:
			return r.ctx.Err()
		default:
			return err
		}
	}
	return t.result
}

// storeNext makes one transaction. If the database refuses it, the next has half
// of its rows, and so on until the record that it refuses is alone.
func (t *transfer[T]) storeNext(s *search) error {
	p := t.rest.upTo(t.cut(t.limit.cap(s.size)))
	n := len(p.rows)
	switch err := t.store(p); {
	case err == nil:
		ack.All(p.items)
		s.stored(n)
		t.limit.stored(n)
	case errors.Is(err, errTooMany):
		t.limit.failed(n)
		return nil
	case errors.Is(err, session.ErrStale), errors.Is(err, offsets.ErrFenced), t.run.ctx.Err() != nil:
		return err
	case dialect.IsStop(err):
		return t.failure(err)
	case !t.isOneRecord(p), s.suspects <= 0 && p.rows[0].Statement.LooksFirst():
		s.failed(n)
		return nil
	default:
		if err := t.rejectAlone(p, err); err != nil {
			return err
		}
		s.found()
	}
	t.rest, t.doubtful = t.rest.from(n), max(t.doubtful-n, 0)
	return nil
}

func (t *transfer[T]) failure(err error) error {
	return fmt.Errorf("jdbc: write to table %q: %w", t.converter.table.Label, err)
}

func (t *transfer[T]) isOneRecord(p part[T]) bool { return t.run.recordEnd(p.items, 0) == len(p.items) }

// cut returns how many of the remaining rows go into the next transaction:
// about size, and with exactly once never a part of a record.
func (t *transfer[T]) cut(size int) int {
	n := min(size, len(t.rest.rows))
	if !t.converter.table.Transactional && t.rest.upTo(n).anyInserts() {
		return 1 // a statement that fails halfway would leave rows to be inserted twice
	}
	for n > 0 && t.run.recordEnd(t.rest.items, n-1) > n {
		n--
	}
	return max(n, t.run.recordEnd(t.rest.items, 0))
}

// dropFenced leaves out the rows that the next owner of their partition will read again.
func (t *transfer[T]) dropFenced() {
	if !t.rest.anyFenced() {
		return
	}
	t.rest = t.rest.keep(func(i int) bool {
		fenced := t.rest.items[i].Fenced()
		if fenced {
			t.drop(t.rest.items[i : i+1])
		}
		return !fenced
	})
}

func (t *transfer[T]) drop(fenced []ack.Envelope[T]) {
	if err := fenced[0].GivenUp(); err != nil {
		t.run.givenUp.CompareAndSwap(nil, &err)
	}
	t.run.Discard.Items(fenced, reactive.Cancelled)
}

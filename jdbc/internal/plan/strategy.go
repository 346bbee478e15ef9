package plan

import (
	"errors"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/dialects"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

// A Strategy is a way to write a batch. It must leave the table as the rows would,
// written one by one. If the database refuses it, the transaction is rolled back
// and tried again with the next strategy, so it may act on a guess.
type Strategy interface {
	// Write sends the whole batch, or else nothing and reports that it was not taken.
	Write(out *Sender, b Batch) (taken bool, err error)
}

// A Batch is the rows of one transaction.
type Batch struct {
	Cells   *Cells
	Rows    []Row   // in the stream's order
	Groups  [][]Row // the same rows, by statement
	Ordered bool    // no row may pass another
}

// plain is the [Strategy] that suits every batch: a statement for each group.
type plain struct{}

func (plain) Write(out *Sender, b Batch) (bool, error) { return true, out.Send(b.Cells, b.Groups) }

// pauseAfterRefusal is how many batches go without a strategy that was refused.
const pauseAfterRefusal = 8

// ErrStrategy asks for the transaction to be rolled back, and tried again at once.
var ErrStrategy = errors.New("jdbc: the rows cannot share a statement")

// An Executor writes the batches of one connection.
type Executor struct {
	options    Options
	strategies []Strategy // the fastest first
	pauses     []int      // for each, in batches
	binder     binder
}

// NewExecutor returns an executor for the rows of a table.
func NewExecutor(d dialect.Dialect, t *schema.Table, options Options) *Executor {
	strategies := append(widenings(d, t, options), plain{})
	return &Executor{options: options, strategies: strategies, pauses: make([]int, len(strategies))}
}

// Write sends rows by the first strategy that takes them. With inOrder, no row passes another.
func (e *Executor) Write(out *Sender, cells *Cells, rows []Row, inOrder bool) error {
	out.binder, out.ordered = &e.binder, e.options.Ordered
	defer e.binder.forget()
	b := Batch{Cells: cells, Rows: rows, Ordered: inOrder || e.options.Ordered}
	b.Groups = group(rows, b.Ordered)
	out.Regrouped = len(b.Groups) > 1
	for i, strategy := range e.strategies {
		if e.pauses[i] = max(e.pauses[i]-1, 0); e.pauses[i] > 0 {
			continue
		}
		taken, err := strategy.Write(out, b)
		if err != nil && i < len(e.strategies)-1 && !dialects.ClassOf(err).Transient() {
			e.pauses[i] = pauseAfterRefusal + 1
			return ErrStrategy
		}
		if taken {
			return err
		}
	}
	panic("jdbc: the plain strategy takes every batch")
}

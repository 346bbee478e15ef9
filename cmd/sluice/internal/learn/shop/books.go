package shop

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/cmd/sluice/internal/learn/lab"
)

// The strip of offsets moves on a row at a time.
const stripRow, stripCells = 12, 36

// books is a tally of the rows in a table. Only the goroutine that makes frames uses it.
type books struct {
	db       *sql.DB
	rowID    int64 // the last that was read
	stored   map[int64]bool
	latest   map[string]int64 // by customer
	next     int64            // one past the highest id
	gap      int64            // the lowest id that is missing
	repeated int
	overtook int // rows that came after a later order of their customer
}

func (b *books) catchUp(ctx context.Context) error {
	rows, err := b.db.QueryContext(ctx, "SELECT rowid, id, customer FROM orders WHERE rowid > ? ORDER BY rowid", b.rowID)
	if err != nil {
		return err
	}
	defer rows.Close()
	if b.stored == nil {
		b.stored, b.latest = map[int64]bool{}, map[string]int64{}
	}
	for rows.Next() {
		var order Order
		if err := rows.Scan(&b.rowID, &order.ID, &order.Customer); err != nil {
			return err
		}
		if b.stored[order.ID] {
			b.repeated++
		} else if order.ID < b.latest[order.Customer] {
			b.overtook++
		}
		b.stored[order.ID], b.next = true, max(b.next, order.ID+1)
		b.latest[order.Customer] = max(b.latest[order.Customer], order.ID)
	}
	for b.stored[b.gap] {
		b.gap++
	}
	return rows.Err()
}

// amend adds what the broker, the table and the journal say.
func (p *Process) amend(ctx context.Context, view *lab.LaneView, slow Bottleneck) {
	b := &p.books
	end, committed := p.shop.offsets(p.group)
	journalled, err := p.journal.Load().offsets(ctx)
	// The last rows still count once the lane has ended.
	if err := errors.Join(err, b.catchUp(context.WithoutCancel(ctx))); err != nil && ctx.Err() == nil {
		view.Note, view.Alarm = err.Error(), true
	}
	view.Origin = fmt.Sprintf("committed %d of %d", committed, end)
	if consumer := p.consumer.Load(); consumer != nil {
		view.Stages[0].Queued = consumer.Stats().Queued // fetched ahead of demand
	}
	harm := func(name string, n int) lab.Figure { return lab.Figure{Name: name, Value: n, Alarm: n > 0} }
	view.Figures = []lab.Figure{{Name: "stored", Value: len(b.stored)}, harm("repeated", b.repeated)}
	if slow == SlowTable { // which writes in order, so a gap is a loss
		view.Lag, view.Figures = float64(max(0, end-b.next)), append(view.Figures, harm("lost", int(b.next)-len(b.stored)))
		return
	}
	view.Lag, view.Figures = float64(max(0, int(end)-len(b.stored))), append(view.Figures, harm("out of key order", b.overtook))
	first := max(0, min(b.gap, committed)-1) / stripRow * stripRow
	for id := first; id < first+stripCells; id++ {
		cell := lab.Cell{
			Label: fmt.Sprint(id), Note: customerOf(id), State: lab.Idle,
			Committed: id < committed, Journalled: slices.Contains(journalled, id),
		}
		if _, working := p.handling.Load(id); working {
			cell.State = lab.Working
		} else if b.stored[id] {
			cell.State = lab.Done
		}
		view.Cells = append(view.Cells, cell)
	}
}

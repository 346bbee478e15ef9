package writer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/offsets"
	"github.com/sluice/sluice/jdbc/internal/plan"
	"github.com/sluice/sluice/jdbc/internal/schema"
	"github.com/sluice/sluice/jdbc/internal/value"
	"github.com/sluice/sluice/reactive"
)

// A converter turns items into rows, by one description of the table. When the table
// changes, the run gets a new one, and converts again all the items that it holds.
// Only its drafts and its planner change, under the run's converting lock.
type converter[T any] struct {
	table       *schema.Table
	options     plan.Options
	fill        func(*value.Row, T) error
	planner     *plan.Planner
	round       bool
	unknownSize int     // what an item is taken to hold if its row function gives up
	drafts      []draft // for the copies of one record
	ignored     *note   // the last that was made, as the next row is likely to ignore the same
}

// A draft is a row that is not yet in a batch.
type draft struct {
	plan.Row // with no statement if it is skipped or refused
	values   *value.Row
	note     *note
	keyed    bool // Key is known
	size     int  // 0 if it is skipped
}

// A note is what only some rows have. It never changes.
type note struct {
	// A refused row waits in its batch, as the description that refused it may be out of date.
	refusal error
	ignored []string
}

// refusedSize is about what a refused row holds, beside its values.
const refusedSize = 256

func (r *Run[T]) newConverter(table *schema.Table) (*converter[T], error) {
	if table.Unwritable != "" {
		return nil, fmt.Errorf("jdbc: cannot write to %q: %s", table.Label, table.Unwritable)
	}
	if r.Config.ExactlyOnce {
		if err := offsets.CheckDurable(table); err != nil {
			return nil, err
		}
	}
	fill, err := r.Bind(table)
	if err != nil {
		return nil, err
	}
	options := r.Config.optionsFor(table)
	return &converter[T]{
		table: table, options: options, fill: fill, planner: plan.NewPlanner(r.pool.Dialect, table, options), round: r.Config.Round, ignored: new(note),
		unknownSize: r.Config.BatchBytes / 64,
	}, nil
}

// convert returns a draft for each copy of one record, valid until the next call.
// If one is refused, none has a statement.
func (c *converter[T]) convert(copies []ack.Envelope[T]) []draft {
	for len(c.drafts) < len(copies) {
		row := value.NewRow(c.table)
		row.Round = c.round
		c.drafts = append(c.drafts, draft{values: row})
	}
	drafts := c.drafts[:len(copies)]
	for i := range drafts {
		if cause := c.draft(&drafts[i], copies[i].Value); cause != nil {
			c.refuse(drafts, i, cause)
			break
		}
	}
	return drafts
}

func (c *converter[T]) draft(d *draft, item T) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = dialect.Stop(reactive.Recovered(p))
		}
	}()
	d.values.Reset()
	d.Statement, d.note, d.keyed, d.size = nil, nil, false, 0
	if err := c.fill(d.values, item); err != nil || d.values.Skip {
		return err
	}
	if d.values.Err != nil {
		return d.values.Err
	}
	if d.Row, d.size, err = c.planner.Plan(d.values); err != nil {
		return err
	}
	if d.keyed = d.Statement.Keyed; len(d.values.Ignored) > 0 {
		if !slices.Equal(c.ignored.ignored, d.values.Ignored) {
			c.ignored = &note{ignored: slices.Clone(d.values.Ignored)}
		}
		d.note = c.ignored
	}
	return nil
}

func (c *converter[T]) refuse(drafts []draft, culprit int, cause error) {
	for i := range drafts {
		drafts[i] = draft{values: drafts[i].values, size: refusedSize}
	}
	d := &drafts[culprit]
	d.note, d.size = &note{refusal: cause}, refusedSize+len(d.values.Text)+d.values.RefusedBytes
	if d.values.Err == nil {
		d.size += c.unknownSize
	}
	if d.keyed = d.values.HasKey(); d.keyed {
		d.Key = c.planner.Key(d.values)
	}
}

// errRerouted ends a run that can no longer keep the order of each key.
var errRerouted = errors.New("its keys changed while several writers shared the rows by key, so their order could not be kept: run it again")

func (r *Run[T]) refresh(ctx context.Context, stale *schema.Table) error {
	return r.retrier().Do(ctx, func() error { return r.Target.Refresh(ctx, r.pool, stale) })
}

// follow gives the run a converter for the latest description. The caller holds the converting lock.
func (r *Run[T]) follow() (*converter[T], error) {
	table := r.Target.Latest()
	if c := r.converter.Load(); c.table == table {
		return c, nil
	}
	if r.routesByKey() && r.Config.dependent(table) {
		return nil, errRerouted
	}
	c, err := r.newConverter(table)
	if err == nil {
		r.Config.Logger().Info("jdbc: the table has changed; going on by its new description", "table", table.Label)
		r.converter.Store(c)
	}
	return c, err
}

// reconvert replaces the rest of the batch by rows of the latest description.
func (t *transfer[T]) reconvert() error {
	r := t.run
	t.disconnect() // its statements are out of date, and a row function may need the connection
	r.converting.Lock()
	defer r.converting.Unlock()
	c, err := r.follow()
	if err != nil {
		return err
	}
	fresh := &batch[T]{converter: c}
	for len(t.rest.items) > 0 {
		copies := t.rest.items[:r.recordEnd(t.rest.items, 0)]
		drafts := c.convert(copies)
		if r.routesByKey() && drafts[0].keyed && r.writerOfKey(drafts[0].Key) != t.connWriter {
			err = errRerouted
		}
		fresh.add(copies, drafts)
		r.discardSkipped(copies, drafts)
		t.rest = t.rest.from(len(copies))
	}
	t.converter, t.cells, t.rest = c, &fresh.cells, fresh.part
	return err
}

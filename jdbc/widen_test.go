package jdbc

import (
	"fmt"
	"slices"
	"testing"

	"github.com/sluice/sluice/ack"
)

func TestShortcutsWidenALargeBatchInSteps(t *testing.T) {
	const columns, count = 800, 2000
	table := newTable(nil, sqliteDialect(), "t")
	for i := range columns {
		table.addColumn(Column{Name: fmt.Sprint("c", i), Kind: Integer, max: count, Nullable: i > 0})
	}
	table.Key = []int{0}
	c := newConfig(nil)
	shapes, d := newShapes(table, c), draft{Row: table.NewRow()}
	var b batch[int]
	for id := range count {
		d.Reset()
		d.At(0).Int(int64(id))
		d.At(1 + id%(columns-1)).Int(1)
		if err := shapes.finish(&d); err != nil {
			t.Fatal(err)
		}
		b.add(ack.Envelope[int]{}, &d)
	}
	var next uint64
	used, err := shorten(newShortcuts(table, c), &b.cells, b.rows, false, func(widened *cells, runs [][]batchRow) error {
		if len(widened.values) > maxWidened {
			return fmt.Errorf("%d values at once", len(widened.values))
		}
		for _, row := range slices.Concat(runs...) {
			if id := widened.values[row.first].bits; id != next {
				return fmt.Errorf("row %d came in place of %d", id, next)
			}
			next++
		}
		return nil
	})
	if used == nil || err != nil || next != count {
		t.Fatal(used != nil, err, next)
	}
}

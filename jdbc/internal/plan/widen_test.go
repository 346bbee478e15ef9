package plan

import (
	"database/sql/driver"
	"fmt"
	"slices"
	"testing"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/dialect/sqlite"
	"github.com/sluice/sluice/jdbc/internal/schema"
	"github.com/sluice/sluice/jdbc/internal/session"
	"github.com/sluice/sluice/jdbc/internal/value"
)

// recorder keeps the first argument of each row that is sent.
type recorder struct {
	dialect.Querier
	statements int
	widest     int
	ids        []int64
}

func (r *recorder) Exec(key session.Key, _ func() string, args []driver.NamedValue) (int64, error) {
	r.statements++
	r.widest = max(r.widest, len(args)/key.Rows)
	for row := range slices.Chunk(args, len(args)/key.Rows) {
		r.ids = append(r.ids, row[0].Value.(int64))
	}
	return 0, nil
}

func TestALargeBatchIsWidenedInSteps(t *testing.T) {
	const columns, count = 800, 2000
	table := schema.NewTable("t")
	for i := range columns {
		table.Add(schema.Column{Name: fmt.Sprint("c", i), Kind: schema.Integer, Max: count, Nullable: i > 0})
	}
	table.Key = []int{0}
	options := Options{BatchRows: 1000}
	planner, values := NewPlanner(sqlite.Dialect{}, table, options), value.NewRow(table)
	var cells Cells
	var rows []Row
	var ids []int64
	for id := range count {
		values.Reset()
		values.At(0).Int(int64(id))
		values.At(1 + id%(columns-1)).Int(1)
		planned, _, err := planner.Plan(values)
		if err != nil {
			t.Fatal(err)
		}
		rows, ids = append(rows, cells.Add(planned, values)), append(ids, int64(id))
	}
	conn, executor := new(recorder), NewExecutor(sqlite.Dialect{}, table, options)
	err := executor.Write(&Sender{Conn: conn, Sending: func() {}}, &cells, rows, false)
	if err != nil || !slices.Equal(conn.ids, ids) || conn.statements > count/10 {
		t.Fatalf("%d rows in %d statements: %v", len(conn.ids), conn.statements, err)
	}
	if conn.widest > maxWidened/columns+1 {
		t.Fatalf("a row was widened to %d columns, which is not what one step's rows set", conn.widest)
	}
}

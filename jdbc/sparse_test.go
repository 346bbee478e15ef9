package jdbc_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/jdbc"
)

func optionalColumns(n int) string {
	return "id BIGINT PRIMARY KEY, d INT DEFAULT 7, " + strings.Join(numbered(n, "c%d INT"), ", ")
}

// sparse returns a put of id that sets each of n optional columns at random.
func sparse(random *rand.Rand, id, n int) string {
	change := fmt.Sprint("id=", id)
	for c := range n {
		if random.IntN(2) == 0 {
			change += fmt.Sprintf(" c%d=%d", c, random.IntN(100))
		}
	}
	return change
}

// Batches of new keys, and then of old ones, against one row at a time.
func TestSparseRowsEndAsIfWrittenOneByOne(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		random := rand.New(rand.NewPCG(1, 2))
		var changes []string
		for i := range 240 {
			switch change := sparse(random, i%150, 6); random.IntN(12) {
			case 0:
				changes = append(changes, change, fmt.Sprint("delete id=", i%150))
			case 1:
				changes = append(changes, change, sparse(random, i%150, 6))
			case 2:
				changes = append(changes, change+" d=NULL")
			default:
				changes = append(changes, change)
			}
		}
		table := create(t, db, optionalColumns(6))
		const all = "SELECT * FROM t ORDER BY id"
		wantEqual(t, "bad records", len(apply(t, table, changes, jdbc.BatchRows(10))), 0) // too few for a guess
		want := db.Rows(t, all)
		db.Exec(t, "DELETE FROM t")
		wantEqual(t, "bad records", len(apply(t, table, changes, jdbc.BatchRows(60))), 0)
		wantRows(t, db, all, want...)
	})
}

func BenchmarkSparseUpserts(b *testing.B) {
	random, changes := rand.New(rand.NewPCG(1, 2)), make([]string, 5000)
	for i := range changes {
		changes[i] = sparse(random, i, 16)
	}
	for _, kind := range testenv.Kinds() {
		for _, keys := range []string{"new", "old"} {
			b.Run(kind+"/"+keys, func(b *testing.B) {
				db := testenv.Shared().Database(b, kind)
				table := create(b, db, optionalColumns(16))
				apply(b, table, changes)
				for b.Loop() {
					if keys == "new" {
						db.Exec(b, "DELETE FROM t")
					}
					apply(b, table, changes)
				}
				b.ReportMetric(float64(len(changes)*b.N)/b.Elapsed().Seconds(), "rows/s")
			})
		}
	}
}

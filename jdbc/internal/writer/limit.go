package writer

import "cmp"

// growAfter is how many full transactions must pass before a limit doubles.
const growAfter = 32

// A limit is the most rows in a transaction, for a database that cannot finish more in
// time. The zero value is no limit.
type limit struct{ rows, passed int }

func (l *limit) cap(rows int) int { return min(rows, cmp.Or(l.rows, rows)) }

// failed notes that so many rows were too many.
func (l *limit) failed(rows int) { *l = limit{rows: max(rows/2, 1)} }

// stored lets the limit grow, since what held the database up may have gone.
func (l *limit) stored(rows int) {
	if l.rows > 0 && rows > l.rows/2 {
		if l.passed++; l.passed == growAfter {
			*l = limit{rows: 2 * l.rows}
		}
	}
}

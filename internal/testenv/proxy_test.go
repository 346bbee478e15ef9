//go:build servers

package testenv

import "testing"

func TestProxyCutsCommitOnTheChosenSide(t *testing.T) {
	EachDatabase(t, func(t *testing.T, db *Database) {
		db.Exec(t, "CREATE TABLE marks (id INT)")
		proxy := NewProxy(t, db.Addr)
		driver := "mysql"
		if db.Kind == Postgres {
			driver = "pgx"
		}
		proxied := open(t, driver, db.Via(proxy))
		for wantRows, where := range []Cut{BeforeRequest, BeforeReply} {
			tx, err := proxied.BeginTx(t.Context(), nil)
			must(t, err)
			_, err = tx.ExecContext(t.Context(), "INSERT INTO marks VALUES (1)")
			must(t, err)
			cut := proxy.CutNextCommit(where)
			if tx.Commit() == nil {
				t.Fatal("COMMIT was answered")
			}
			<-cut
			if got := db.Int(t, "SELECT COUNT(*) FROM marks"); got != int64(wantRows) {
				t.Errorf("cut %d left %d rows, want %d", where, got, wantRows)
			}
		}
	})
}

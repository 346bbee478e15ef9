package dialects

import (
	"database/sql"
	"runtime"
	"sync"
	"weak"

	"github.com/sluice/sluice/jdbc/internal/dialect"
)

// addresses has the server's address for each weak.Pointer to a pool from Open, since a *sql.DB does not tell.
var addresses sync.Map

// Open returns a pool for a DSN of any dialect.
func Open(dsn string, create bool) (dialect.Opened, error) {
	for _, d := range all {
		opened, err := d.Open(dsn, create)
		if err != nil {
			return opened, err
		}
		if opened.DB != nil {
			pool := weak.Make(opened.DB)
			addresses.Store(pool, opened.Address)
			runtime.AddCleanup(opened.DB, func(pool weak.Pointer[sql.DB]) { addresses.Delete(pool) }, pool)
			return opened, nil
		}
	}
	return dialect.Opened{}, dialect.ErrDSN
}

// AddressOf returns the address that a pool from [Open] connects to, and "" for any other.
func AddressOf(db *sql.DB) string {
	address, _ := addresses.Load(weak.Make(db))
	text, _ := address.(string)
	return text
}

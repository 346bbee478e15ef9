package embedded

import (
	"crypto/rand"
	"database/sql/driver"
	"fmt"
	"sync"

	"modernc.org/sqlite"
)

// hooks holds the triggers' functions by name. The driver has one list of functions
// for the whole process and never shortens it, so one entry there serves them all.
var hooks sync.Map

func init() {
	sqlite.MustRegisterScalarFunction("sluice_hook", 2, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		hook, found := hooks.Load(args[0])
		if id, ok := args[1].(int64); found && ok {
			return nil, hook.(func(int64) error)(id)
		}
		return nil, nil
	})
}

// Trigger returns a statement that has SQLite call hook with the id of every nth
// new row of the table orders. The INSERT waits for hook, as it would for a busy
// server, and fails if hook does.
func (w *World) Trigger(n int, hook func(id int64) error) string {
	name := rand.Text()
	hooks.Store(name, hook)
	w.OnClose(func() error { hooks.Delete(name); return nil })
	return fmt.Sprintf("CREATE TRIGGER hook AFTER INSERT ON orders WHEN NEW.rowid %% %d = 0 BEGIN SELECT sluice_hook('%s', NEW.id); END", n, name)
}

package mysql

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/sluice/sluice/jdbc/internal/dialect"
)

func classify(t *testing.T, number uint16, state, message string) dialect.Verdict {
	t.Helper()
	err := &mysql.MySQLError{Number: number, SQLState: [5]byte([]byte(state)), Message: message}
	verdict, known := Dialect{}.Classify(fmt.Errorf("wrapped: %w", err))
	if !known {
		t.Errorf("%v is not known as MySQL's", err)
	}
	return verdict
}

func TestServerErrors(t *testing.T) {
	for _, c := range []struct {
		number         uint16
		state, message string
		class          dialect.Class
		advice         string
	}{
		{1062, "23000", "Duplicate entry '1' for key 'PRIMARY'", dialect.Rejected, ""},
		{1369, "HY000", "CHECK OPTION failed 'd.v'", dialect.Rejected, ""},
		{3908, "HY000", "Cannot store an array or an object in a scalar key part of the index 'i'.", dialect.Rejected, ""},
		{167, "22003", "Out of range value for column 'id' at row 1", dialect.Unready, "widen"},
		{1467, "HY000", "Failed to read auto-increment value from storage engine", dialect.Unready, "widen"},
		{1526, "HY000", "Table has no partition for value 9", dialect.Unready, "add a partition"},
		{1197, "HY000", "Multi-statement transaction required more than 'max_binlog_cache_size' bytes", dialect.Unready, "raise"},
		{1213, "40001", "Deadlock found when trying to get lock", dialect.Conflict, ""},
		{1205, "HY000", "Lock wait timeout exceeded", dialect.Busy, ""},
		{1969, "70100", "Query execution was interrupted (max_statement_time exceeded)", dialect.TimedOut, ""},
		{3024, "HY000", "Query execution was interrupted, maximum statement execution time exceeded", dialect.TimedOut, ""},
		{1461, "42000", "Can't create more than max_prepared_stmt_count statements", dialect.Outage, "raise"},
		{1047, "08S01", "WSREP has not yet prepared node for application use", dialect.Outage, ""},
		{9001, "HY000", "Max connect timeout reached while reaching hostgroup 0 after 10000ms", dialect.Outage, ""},

		// A SIGNAL, whatever its number.
		{1644, "HY000", "no", dialect.Rejected, ""},
		{30001, "45000", "no", dialect.Rejected, ""},
		{1213, "45000", "no", dialect.Rejected, ""},
		{1526, "45000", "no", dialect.Rejected, ""},

		// One number, several meanings.
		{4025, "23000", "CONSTRAINT `c` failed for `d`.`t`", dialect.Rejected, ""},
		{4025, "HY000", "AUTOEXTEND_SIZE value should be between 4M and 64M", dialect.Fatal, ""},
		{4031, "HY000", "The client was disconnected by the server because of inactivity.", dialect.Outage, ""},
		{4031, "HY000", "Referenced trigger 'g' for the given action time and event type does not exist", dialect.Fatal, ""},
		{4035, "HY000", "Broken JSON string in argument 1 to function 'json_extract' at position 2", dialect.Rejected, ""},
		{4035, "HY000", "Keyring reload failed.", dialect.Fatal, ""},
		{4049, "HY000", "Incorrect GeoJSON format - too few points for linestring specified.", dialect.Rejected, ""},
		{4049, "HY000", "This operation cannot be performed on a Group Replication secondary member", dialect.Fatal, ""},
		{4084, "HY000", "Sequence 'd.s' has run out", dialect.Unready, "sequence"},
		{4084, "HY000", "This function 'f' has the same name as a loadable function (UDF).", dialect.Fatal, ""},
		{9003, "HY000", "TiKV server is busy", dialect.Outage, ""},
		{9003, "HY000", "Command not supported", dialect.Fatal, ""},
		{9006, "HY000", "GC life time is shorter than transaction duration", dialect.TimedOut, ""},
		{9006, "Y0000", "ProxySQL Error: connection is locked to hostgroup 0 but trying to reach hostgroup 1", dialect.Fatal, "writer"},
		{1105, "HY000", "Parameter of prepared statement which is set through mysql_send_long_data() is longer", dialect.Rejected, ""},
		{1105, "HY000", "Maximum writeset size exceeded", dialect.Unready, "raise"},
		{1105, "HY000", "target: k.-.primary: primary is not serving", dialect.Outage, ""},
		{1105, "HY000", "Unknown error", dialect.Fatal, ""},
		{1180, "HY000", "wsrep_max_ws_rows exceeded", dialect.Unready, "raise"},
		{1180, "HY000", "Got error 5 during COMMIT", dialect.Outage, "log"},
		{1030, "HY000", "Got error 28 - 'No space left on device' from storage engine", dialect.Outage, "space"},
		{1030, "HY000", "Got error 168 - 'Unknown (generic) error from engine' from storage engine", dialect.Fatal, ""},
		{1235, "42000", "This version of MySQL doesn't yet support 'CAST-ing JSON OBJECT type to array'", dialect.Rejected, ""},
		{1235, "42000", "This version of MySQL doesn't yet support 'LIMIT & IN/ALL/ANY/SOME subquery'", dialect.Fatal, ""},
		{1267, "HY000", "Illegal mix of collations (latin1_bin,IMPLICIT) and (utf8mb4_bin,COERCIBLE)", dialect.Rejected, ""},
		{1267, "HY000", "Illegal mix of collations (latin1_bin,IMPLICIT) and (greek_bin,IMPLICIT)", dialect.Unready, "triggers"},
	} {
		got := classify(t, c.number, c.state, c.message)
		if got.Class != c.class || !strings.Contains(got.Advice, c.advice) {
			t.Errorf("%d (%s) %s: got %+v, want class %d and advice with %q", c.number, c.state, c.message, got, c.class, c.advice)
		}
	}
}

func TestUnknownCodeIsFatal(t *testing.T) {
	for _, state := range []string{"HY000", "22003", "23000", "40001", "08S01", "\x00\x00\x00\x00\x00"} {
		if got := classify(t, 60000, state, "new"); got != (dialect.Verdict{}) {
			t.Errorf("state %q: got %+v", state, got)
		}
	}
}

func TestOnlyTheGuardBlamesAnotherRow(t *testing.T) {
	if got := classify(t, errOtherRow, "21000", ""); got.Class != dialect.Rejected || !errors.Is(got.Cause, dialect.ErrOtherRow) {
		t.Errorf("the guard: got %+v", got)
	}
	if got := classify(t, errOtherRow, "45000", ""); got != (dialect.Verdict{Class: dialect.Rejected}) {
		t.Errorf("a SIGNAL with its number: got %+v", got)
	}
}

func TestDriverErrors(t *testing.T) {
	for err, want := range map[error]dialect.Class{mysql.ErrPktTooLarge: dialect.Rejected, mysql.ErrInvalidConn: dialect.Outage} {
		if got, known := (Dialect{}).Classify(err); !known || got.Class != want {
			t.Errorf("%v: got %+v and %t, want class %d", err, got, known, want)
		}
	}
	if _, known := (Dialect{}).Classify(io.EOF); known {
		t.Error("took an error that is not MySQL's")
	}
}

func TestNoRuleHidesAnother(t *testing.T) {
	for i, r := range rules {
		for _, code := range r.Codes {
			for _, above := range rules[:i] {
				if slices.Contains(above.Codes, code) && strings.Contains(r.If, above.If) {
					t.Errorf("%d with %q is never reached", code, r.If)
				}
			}
		}
	}
}

package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sluice/sluice/jdbc/internal/dialect"
)

// otherError is the error of a driver that shows no routine.
type otherError struct{ state, message string }

func (e otherError) Error() string    { return "other: " + e.message }
func (e otherError) SQLState() string { return e.state }

func wantVerdict(t *testing.T, err error, class dialect.Class, advice string) {
	t.Helper()
	got, known := Dialect{}.Classify(fmt.Errorf("wrapped: %w", err))
	if !known || got.Class != class || !strings.Contains(got.Advice, advice) {
		t.Errorf("%v: got %+v and %t, want class %d and advice with %q", err, got, known, class, advice)
	}
}

func TestServerErrorsByRoutineOrByMessage(t *testing.T) {
	for _, c := range []struct {
		state, routine, message string
		class                   dialect.Class
		advice                  string
	}{
		{"54000", "GetNewTransactionId", "database is not accepting commands to avoid wraparound data loss", dialect.Busy, "VACUUM"},
		{"54000", "GetNewTransactionId", "database is not accepting commands that assign new transaction IDs to avoid wraparound", dialect.Busy, "VACUUM"},
		{"54000", "GetNewMultiXactId", "database is not accepting commands that generate new MultiXactIds to avoid wraparound", dialect.Busy, "VACUUM"},
		{"54000", "GetNewMultiXactId", `multixact "members" limit exceeded`, dialect.Busy, "VACUUM"},
		{"54000", "_bt_check_third_page", "index row size 4016 exceeds btree version 4 maximum 2704", dialect.Rejected, ""},
		{"54000", "index_form_tuple_context", "index row requires 40016 bytes, maximum size is 8191", dialect.Rejected, ""},
		{"54000", "RelationGetBufferForTuple", "row is too big: size 9024, maximum size 8160", dialect.Rejected, ""},
		{"54000", "make_tsvector", "string is too long for tsvector", dialect.Rejected, ""},
		{"54000", "mdextend", "cannot extend file beyond 4294967295 blocks", dialect.Fatal, ""},
		{"23514", "ExecFindPartition", `no partition of relation "t" found for row`, dialect.Unready, "add a partition"},
		{"23514", "ExecPartitionCheckEmitError", `new row for relation "p" violates partition constraint`, dialect.Unready, "partitioned table"},
		{"23514", "ExecConstraints", `new row for relation "t" violates check constraint "c"`, dialect.Rejected, ""},
		{"23514", "domain_check_input", `value for domain d violates check constraint "c"`, dialect.Rejected, ""},
		{"22023", "DecodeDateTime", `time zone "mars/x" not recognized`, dialect.Rejected, ""},
		{"22023", "call_string_check_hook", `invalid value for parameter "TimeZone": "x"`, dialect.Fatal, ""},
		{"21000", "ExecOnConflictUpdate", "ON CONFLICT DO UPDATE command cannot affect row a second time", dialect.Rejected, ""},
		{"21000", "ExecScanSubPlan", "more than one row returned by a subquery used as an expression", dialect.Unready, "triggers"},
		{"42501", "ExecWithCheckOptions", `new row violates row-level security policy for table "t"`, dialect.Unready, "policy"},
		{"42501", "aclcheck_error", "permission denied for table t", dialect.Fatal, ""},
		{"42601", "scanner_yyerror", `syntax error at or near "x"`, dialect.Fatal, ""},
		{"2200H", "nextval_internal", "nextval: reached maximum value of sequence", dialect.Unready, "sequence"},
		{"54001", "check_stack_depth", "stack depth limit exceeded", dialect.Unready, "triggers"},
		{"23505", "_bt_check_unique", "duplicate key value violates unique constraint", dialect.Rejected, ""},
		{"P0001", "exec_stmt_raise", "no", dialect.Rejected, ""},
		{"45000", "exec_stmt_raise", "no", dialect.Rejected, ""},
		{"44000", "ExecWithCheckOptions", `new row violates check option for view "v"`, dialect.Rejected, ""},
		{"40P01", "DeadLockReport", "deadlock detected", dialect.Conflict, ""},
		{"55P03", "ProcessInterrupts", "canceling statement due to lock timeout", dialect.Busy, ""},
		{"57014", "ProcessInterrupts", "canceling statement due to statement timeout", dialect.TimedOut, ""},
		{"25P04", "ProcessInterrupts", "terminating connection due to transaction timeout", dialect.TimedOut, ""},
		{"25006", "PreventCommandIfReadOnly", "cannot execute INSERT in a read-only transaction", dialect.Outage, ""},
		{"53100", "mdextend", "could not extend file", dialect.Outage, "space"},
		{"08P01", "pq_getmsgend", "invalid message format", dialect.Fatal, ""},
	} {
		wantVerdict(t, &pgconn.PgError{Code: c.state, Routine: c.routine, Message: "translated"}, c.class, c.advice)
		wantVerdict(t, otherError{c.state, c.message}, c.class, c.advice)
	}
}

func TestCodeOfSeveralMeaningsIsNotRejectedWithoutASign(t *testing.T) {
	for state, class := range map[string]dialect.Class{"54000": dialect.Fatal, "23514": dialect.Unready, "21000": dialect.Unready} {
		wantVerdict(t, otherError{state, "translated"}, class, "")
	}
}

func TestUnknownCodeIsFatal(t *testing.T) {
	for _, state := range []string{"22ZZZ", "23ZZZ", "08ZZZ", "53ZZZ", "XX000", ""} {
		wantVerdict(t, &pgconn.PgError{Code: state, Routine: "new"}, dialect.Fatal, "")
		wantVerdict(t, otherError{state, "new"}, dialect.Fatal, "")
	}
}

func TestPoolerErrors(t *testing.T) {
	for message, class := range map[string]dialect.Class{
		"query timeout": dialect.TimedOut, "query_timeout": dialect.TimedOut,
		"query_wait_timeout": dialect.Outage, "server conn crashed?": dialect.Outage,
	} {
		wantVerdict(t, &pgconn.PgError{Code: "08P01", Message: message}, class, "")
		wantVerdict(t, otherError{"08P01", message}, class, "")
	}
	wantVerdict(t, &pgconn.PgError{Code: "08P01", Message: "anything else"}, dialect.Outage, "")
}

// failToConnect returns what pgx makes of hosts that fail with these errors, in order.
func failToConnect(t *testing.T, errs ...error) error {
	t.Helper()
	config, err := pgconn.ParseConfig("sslmode=disable host=127.0.0.1" + strings.Repeat(",127.0.0.1", len(errs)-1))
	if err != nil {
		t.Fatal(err)
	}
	config.DialFunc = func(context.Context, string, string) (net.Conn, error) {
		err := errs[0]
		errs = errs[1:]
		return nil, err
	}
	_, err = pgconn.ConnectConfig(t.Context(), config)
	return err
}

func TestConnectWeighsEveryHost(t *testing.T) {
	server := func(state string) error { return &pgconn.PgError{Code: state, Routine: "some"} }
	refused, readOnly, starting, barred := errors.New("refused"), pgconn.ErrReadOnlyConnection, server("57P03"), server("28000")
	for class, cases := range map[dialect.Class][][]error{
		dialect.Outage: {
			{refused}, {readOnly}, {context.DeadlineExceeded}, {server("57014")},
			{readOnly, refused, starting},
			{readOnly, barred}, {barred, pgconn.ErrStandbyConnection}, {server("53300"), barred},
		},
		dialect.Fatal: {
			{barred}, {refused, barred},
			{starting, server("28P01")}, {readOnly, server("3D000")},
			{server("22023")}, {server("P0001")}, // a bad setting and a login trigger are no record's fault
		},
	} {
		for _, errs := range cases {
			wantVerdict(t, failToConnect(t, errs...), class, "")
		}
	}
}

func TestConnectionErrors(t *testing.T) {
	config, err := pgconn.ParseConfig("host=127.0.0.1")
	if err != nil {
		t.Fatal(err)
	}
	// On a broken connection, pgx dials to cancel its query.
	config.DialFunc = func(context.Context, string, string) (net.Conn, error) { return nil, net.ErrClosed }
	client, server := net.Pipe()
	defer server.Close()
	go func() { _, _ = io.Copy(io.Discard, server) }()
	conn, err := pgconn.Construct(&pgconn.HijackedConn{Conn: client, Config: config})
	if err != nil {
		t.Fatal(err)
	}
	expired, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	timedOut := conn.Exec(expired, "").Close()
	unanswered := conn.Exec(t.Context(), "")
	busy := conn.Exec(t.Context(), "").Close()
	server.Close()
	_ = unanswered.Close()
	closed := conn.Exec(t.Context(), "").Close()
	<-conn.CleanupDone()
	for _, err := range []error{timedOut, busy, closed, pgconn.ErrConnClosed} {
		wantVerdict(t, err, dialect.Outage, "")
	}
	if _, known := (Dialect{}).Classify(io.EOF); known {
		t.Error("took an error that is not PostgreSQL's")
	}
}

func TestNoRuleHidesAnother(t *testing.T) {
	for i, r := range rules {
		for _, code := range r.Codes {
			for _, above := range rules[:i] {
				if slices.Contains(above.Codes, code) && strings.Contains(r.If, above.If) {
					t.Errorf("%s with %q is never reached", code, r.If)
				}
			}
		}
	}
}

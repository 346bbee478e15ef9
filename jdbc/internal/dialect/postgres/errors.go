package postgres

import (
	"cmp"
	"errors"
	"regexp"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sluice/sluice/jdbc/internal/dialect"
)

// The errors of any driver, by their methods.
type (
	serverError interface {
		error
		SQLState() string
	}
	// A connectionError is how pgx reports a connection that is closed, busy, lost or timed out.
	connectionError interface {
		error
		SafeToRetry() bool
	}
)

// Classify implements [dialect.Dialect].
func (Dialect) Classify(err error) (dialect.Verdict, bool) {
	if e, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return judgeConnect(e), true
	}
	if e, ok := errors.AsType[serverError](err); ok {
		return judge(e), true
	}
	_, lost := errors.AsType[connectionError](err)
	return dialect.Verdict{Class: dialect.Outage}, lost || errors.Is(err, pgconn.ErrConnClosed)
}

// noRoutine stands in the details of an error that a pooler made up: a server always names its routine.
const noRoutine = "(no routine)"

// ownCode matches the classes of error that PostgreSQL leaves to applications.
var ownCode = regexp.MustCompile(`^[I-OQ-WYZ]`)

func judge(err serverError) dialect.Verdict {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		if e.Routine == "exec_stmt_raise" && ownCode.MatchString(e.Code) { // a trigger's refusal
			return dialect.Verdict{Class: dialect.Rejected}
		}
		return dialect.Judge(rules, e.Code, cmp.Or(e.Routine, noRoutine)+": "+e.Message)
	}
	return dialect.Judge(rules, err.SQLState(), err.Error())
}

// judgeConnect weighs the answers of all the hosts that were tried. No record had a part in them.
func judgeConnect(err error) dialect.Verdict {
	passing := errors.Is(err, pgconn.ErrReadOnlyConnection) || errors.Is(err, pgconn.ErrStandbyConnection)
	barred := false
	for _, e := range serverErrors(err) {
		switch {
		case judge(e).Class.Transient(), e.SQLState() == "55000": // ALLOW_CONNECTIONS is off, as for maintenance
			passing = true
		case e.SQLState() == "28000":
			// With sslmode=prefer a host is tried again without TLS, which pg_hba.conf may
			// bar. That says nothing against the try that got further.
			barred = true
		default:
			return dialect.Verdict{}
		}
	}
	if barred && !passing {
		return dialect.Verdict{}
	}
	return dialect.Verdict{Class: dialect.Outage}
}

// serverErrors returns all that err wraps, where errors.As finds only the first.
func serverErrors(err error) (found []serverError) {
	switch e := err.(type) { //nolint:errorlint // this is the unwrapping
	case serverError:
		return []serverError{e}
	case interface{ Unwrap() error }:
		return serverErrors(e.Unwrap())
	case interface{ Unwrap() []error }:
		for _, inner := range e.Unwrap() {
			found = append(found, serverErrors(inner)...)
		}
	}
	return found
}

type (
	rule  = dialect.Rule[string]
	codes = []string
)

// line returns r once for each of the signs, of which the details must have one, or as it is without any.
func line(r rule, signs ...string) []rule {
	if len(signs) == 0 {
		return []rule{r}
	}
	copies := slices.Repeat([]rule{r}, len(signs))
	for i, sign := range signs {
		copies[i].If = sign
	}
	return copies
}

// rules is read from the top, and an error that it lacks is Fatal. The details are the
// server's routine and its message. Signs come from both, since the message may be
// translated, while only pgx shows the routine. Where a code has several meanings,
// it is Rejected only by a sign.
var rules = slices.Concat(
	// 54000 is any limit: that of transaction and multixact ids, or that of a value's size.
	line(rule{Class: dialect.Busy, Codes: codes{"54000"},
		Advice: "the server is near wraparound: end old transactions, drop stale replication slots, and VACUUM the database"},
		"GetNewTransactionId", "GetNewMultiXactId", "to avoid wraparound", `multixact "members"`),
	line(rule{Class: dialect.Rejected, Codes: codes{"54000"}},
		"RelationGetBufferForTuple", "row is too big",
		"index_form_tuple", "_bt_check_third_page", "_hash_doinsert", "GinFormTuple", "gistSplit", "spgdoinsert",
		"brin_doinsert", "brin_doupdate", "index row size", "index row requires",
		"tsvectorin", "make_tsvector", "too long for tsvector", "word is too long",
		"ArrayCount", "ArrayCheckBounds", "number of array dimensions", "array size exceeds", "array lower bound is too large",
		"too long to represent as jsonb", "number of jsonb", "total size of jsonb", "bit string length exceeds"),

	// 23514 is a row without a partition, or one that fails the CHECK of a table, a domain or a trigger.
	line(rule{Class: dialect.Unready, Codes: codes{"23514"}, Advice: "add a partition that takes this row, or a DEFAULT one"},
		"ExecFindPartition", "no partition of relation"),
	line(rule{Class: dialect.Unready, Codes: codes{"23514"}, Advice: "write to the partitioned table, not to one of its partitions"},
		"ExecPartitionCheckEmitError", "violates partition constraint"),
	line(rule{Class: dialect.Rejected, Codes: codes{"23514"}},
		"ExecConstraints", "ExecEvalConstraintCheck", "domain_check_input", "exec_stmt_raise", "violates check constraint"),
	line(rule{Class: dialect.Unready, Codes: codes{"23514"},
		Advice: "this may be a CHECK or a missing partition: use the driver pgx, or English lc_messages, to have them told apart"}),

	// 22023 is an invalid value: of a setting, or else, further down, of the record.
	line(rule{Class: dialect.Fatal, Codes: codes{"22023"}}, "_check_hook", "parse_and_validate_value", "for parameter"),

	// The record is at fault.
	line(rule{Class: dialect.Rejected, Codes: codes{
		"P0001", "45000", "44000", // refused by a trigger; by a view's check
		"23000", "23001", "23502", "23503", "23505", "23P01", // any constraint; RESTRICT; NOT NULL; foreign key; unique; exclusion
		"22000", "22004", "22018", "22023", "22P02", // not a value of the type
		"22001", "22026", "22003", "22P01", // of the wrong length; out of range
		"22007", "22008", "22009", "22015", // a date, a time, a zone or an interval
		"22021", "22P05", // not in the encoding
		"22011", "22012", "2201E", "2201F", "2201G", "2202E", // no result: substring, division, logarithm, power, bucket, subscript
		"2200L", "2200M", "2200N", "2200S", "2200T", // invalid XML
		"22030", "22032", "22037", "2203D", "2203E", // JSON that is invalid, or too large
		"22031", "22033", "22034", "22035", "22036", "22038", "22039", // JSON without what a path takes from it
		"2203A", "2203B", "2203C", "2203F", "2203G", // likewise
	}}),
	// These types call a bad value a syntax error.
	line(rule{Class: dialect.Rejected, Codes: codes{"42601"}}, "syntax error in tsvector", "syntax error in tsquery", "of jsonpath input",
		"ltree syntax error", "parse_ltree", "parse_hstore", "in hstore"),
	line(rule{Class: dialect.Rejected, Codes: codes{"XX000"}}, "parse_hstore:", "get_val:"), // hstore's, before PostgreSQL 16
	// A key comes twice in one statement.
	line(rule{Class: dialect.Rejected, Codes: codes{"21000"}}, "ExecOnConflictUpdate", "cannot affect row a second time"),

	// The table cannot take a record that may be sound.
	line(rule{Class: dialect.Unready, Codes: codes{"2200H"},
		Advice: "the generated values have run out: widen the column and its sequence, or restart the sequence"}),
	line(rule{Class: dialect.Unready, Advice: "look at the table's triggers, checks and generated columns", Codes: codes{
		"21000", "P0002", "P0003", // a query in a trigger finds several rows, or none
		"20000", "P0004", "27000", // it has no CASE for the row, fails an ASSERT, or changes the row behind the statement
		"2201B", "22025", // an invalid pattern
		"54001", // too deep, as when a trigger fires itself
	}}),
	line(rule{Class: dialect.Unready, Codes: codes{"42501"}, Advice: "give the user a policy that admits this row"},
		"ExecWithCheckOptions", "row-level security policy"),
	line(rule{Class: dialect.Unready, Codes: codes{"53400"}, Advice: "even this row alone is over a limit in the server's settings: raise it"}),

	// Others are in the way, or it took too long.
	line(rule{Class: dialect.Conflict, Codes: codes{"40001", "40P01"}}), // not serializable; a deadlock
	line(rule{Class: dialect.Busy, Codes: codes{"55P03"}}),              // lock_timeout
	line(rule{Class: dialect.TimedOut, Codes: codes{"57014", "25P04"}}), // statement_timeout or a cancel; transaction_timeout

	// 08P01 is all of PgBouncer's own errors. From a server it is a breach of the protocol, which would come again.
	line(rule{Class: dialect.TimedOut, Codes: codes{"08P01"}}, "query timeout", "query_timeout"),
	line(rule{Class: dialect.Outage, Codes: codes{"08P01"}, Advice: "set PgBouncer's pool_mode to session or transaction"},
		"statement pooling mode"),
	line(rule{Class: dialect.Outage, Codes: codes{"08P01"}},
		noRoutine, "query_wait_timeout", "server conn crashed", "server_login_retry", "max_client_conn"),

	// The server is away, or takes no writes.
	line(rule{Class: dialect.Outage, Codes: codes{
		"08000", "08001", "08003", "08004", "08006", // no connection
		"08007", "40003", // nor word of the outcome
		"57P01", "57P02", "57P03", // stopping; crashed; starting
		"25P03", "57P05", // idle for too long
		"25006",                   // read-only, as during a failover
		"53000", "53200", "53300", // out of files, memory or connections
	}}),
	line(rule{Class: dialect.Outage, Codes: codes{"53100"}, Advice: "free some space on the server"}),

	// Fatal like the rest: a prepared statement is missing, or is there already.
	line(rule{Class: dialect.Fatal, Codes: codes{"26000", "42P05"},
		Advice: "a pooler in between must keep prepared statements: with PgBouncer, set max_prepared_statements, or pool by session"}),
)

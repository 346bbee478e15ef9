package jdbc

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// A class says what to do about an error of the database.
type class uint8

const (
	fatal    class = iota // stop: neither time nor another record will help
	outage                // retry, on a new connection
	conflict              // retry: the transaction lost against another
	busy                  // retry: a lock was not freed in time
	rejected              // a row is at fault
)

func (c class) transient() bool { return c == outage || c == conflict || c == busy }

// The other drivers' errors, by their methods, so that neither is imported.
type (
	postgresError interface {
		error
		SQLState() string
	}
	sqliteError interface {
		error
		Code() int
	}
	postgresConnError interface {
		error
		SafeToRetry() bool
	}
)

func classify(err error) class {
	if _, ok := errors.AsType[stopError](err); ok {
		return fatal
	}
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return classifyMySQL(e)
	}
	if e, ok := errors.AsType[postgresError](err); ok {
		return classifyPostgres(e.SQLState())
	}
	if e, ok := errors.AsType[sqliteError](err); ok {
		return classifySQLite(e.Code())
	}
	if errors.Is(err, mysql.ErrPktTooLarge) {
		return rejected
	}
	_, network := errors.AsType[net.Error](err)
	_, closed := errors.AsType[postgresConnError](err)
	for _, lost := range []error{driver.ErrBadConn, sql.ErrConnDone, mysql.ErrInvalidConn, io.EOF, io.ErrUnexpectedEOF} {
		closed = closed || errors.Is(err, lost)
	}
	if network || closed {
		return outage
	}
	return fatal
}

func classifyMySQL(e *mysql.MySQLError) class {
	switch e.Number {
	case 1213, 1020, 3101: // deadlock; changed since the snapshot; lost in group replication
		return conflict
	case 1205, 1412, 1615, 3572: // lock wait; the table changed under the statement
		return busy
	case 1040, 1203, 1226, // too many connections
		1047, 1053, 1152, 1158, 1159, 1160, 1161, 1184, 3032, // starting, stopping, network
		1317, 1927, 1969, 3024, 3169, 4031, // killed, timed out
		1290, 1792, 1836, // read-only, as during a failover
		1021, 1114: // full
		return outage
	case 1048, 1062, 1586, 1264, 1265, 1292, 1364, 1366, 1367, 1406, 1411, 1416, 1451, 1452, 1690, 3819, 4025,
		1267, 1270, 1271, 1300, 3854, 3988, // not in the column's character set
		3140, 3157, // JSON
		1118, 1153, 1301, 1390, // too large
		1526, 1644, errMySQLOtherRow: // no partition for it; a trigger's SIGNAL
		return rejected
	case 1105:
		if strings.Contains(e.Message, "max_allowed_packet") || strings.Contains(e.Message, "max_long_data_size") {
			return rejected
		}
	}
	if string(e.SQLState[:2]) == "22" {
		return rejected
	}
	return fatal
}

func classifyPostgres(state string) class {
	switch state {
	case "40001", "40P01":
		return conflict
	case "55P03", "57014": // lock or statement timeout
		return busy
	case "25006", "25P03", "25P04", "57P01", "57P02", "57P03", "57P05": // read-only, timed out, restarting
		return outage
	case "21000", "54000", "54001", "P0001", "44000": // a key twice; too large or deep; a trigger's RAISE; a view's check
		return rejected
	case "08P01": // a protocol violation would come again
		return fatal
	}
	switch state[:min(2, len(state))] {
	case "08", "53":
		return outage
	case "22", "23":
		return rejected
	}
	return fatal
}

func classifySQLite(code int) class {
	const (
		codeBusy, codeLocked, codeFull           = 5, 6, 13
		codeTooBig, codeConstraint, codeMismatch = 18, 19, 20
	)
	switch code & 0xff {
	case codeBusy, codeLocked: // also its answer to a deadlock
		return conflict
	case codeFull:
		return busy
	case codeTooBig, codeConstraint, codeMismatch:
		return rejected
	}
	return fatal
}

// explain puts the error that mysqlUpsert provokes into words.
func explain(cause error) error {
	if e, ok := errors.AsType[*mysql.MySQLError](cause); ok && e.Number == errMySQLOtherRow {
		return ErrOtherRow
	}
	return cause
}

// ErrOtherRow is the cause of a bad record that MySQL would have written over another row.
var ErrOtherRow = errors.New("clashes with a row that has another primary key: they share a unique key, " +
	"or their keys differ only in case, accents or trailing spaces, which the column's collation ignores")

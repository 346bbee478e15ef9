package mysql

import (
	"errors"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/sluice/sluice/jdbc/internal/dialect"
)

// Classify implements [dialect.Dialect].
func (Dialect) Classify(err error) (dialect.Verdict, bool) {
	switch e, ok := errors.AsType[*mysql.MySQLError](err); {
	case ok && e.Number == errOtherRow:
		return dialect.Verdict{Class: dialect.Rejected, Cause: dialect.ErrOtherRow}, true
	case ok:
		return dialect.Verdict{Class: classOf(e)}, true
	case errors.Is(err, mysql.ErrPktTooLarge):
		return dialect.Verdict{Class: dialect.Rejected}, true
	}
	return dialect.Verdict{Class: dialect.Outage}, errors.Is(err, mysql.ErrInvalidConn)
}

func classOf(e *mysql.MySQLError) dialect.Class {
	switch e.Number {
	case 1213, 1020, 3101: // deadlock; changed since the snapshot; lost in group replication
		return dialect.Conflict
	case 1205, 1412, 1615, 3572: // lock wait; the table changed under the statement
		return dialect.Busy
	case 1040, 1203, 1226, // too many connections
		1047, 1053, 1152, 1158, 1159, 1160, 1161, 1184, 3032, // starting, stopping, network
		1317, 1927, 1969, 3024, 3169, 4031, // killed, timed out
		1290, 1792, 1836, // read-only, as during a failover
		1021, 1114: // full
		return dialect.Outage
	case 1048, 1062, 1586, 1264, 1265, 1292, 1364, 1366, 1367, 1406, 1411, 1416, 1451, 1452, 1690, 3819, 4025,
		1267, 1270, 1271, 1300, 3854, 3988, // not in the column's character set
		3140, 3157, // JSON
		1118, 1153, 1301, 1390, // too large
		1526, 1644: // no partition for it; a trigger's SIGNAL
		return dialect.Rejected
	case 1105:
		if strings.Contains(e.Message, "max_allowed_packet") || strings.Contains(e.Message, "max_long_data_size") {
			return dialect.Rejected
		}
	}
	if string(e.SQLState[:2]) == "22" {
		return dialect.Rejected
	}
	return dialect.Fatal
}

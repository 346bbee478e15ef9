package mysql

import (
	"errors"

	"github.com/go-sql-driver/mysql"

	"github.com/sluice/sluice/jdbc/internal/dialect"
)

// Classify implements [dialect.Dialect].
func (Dialect) Classify(err error) (dialect.Verdict, bool) {
	switch e, ok := errors.AsType[*mysql.MySQLError](err); {
	case ok && string(e.SQLState[:]) == "45000": // only SIGNAL has this state, and it may pick any number
		return dialect.Judge(rules, errSignal, ""), true
	case ok:
		return dialect.Judge(rules, e.Number, e.Error()), true
	case errors.Is(err, mysql.ErrPktTooLarge):
		return dialect.Verdict{Class: dialect.Rejected}, true
	}
	return dialect.Verdict{Class: dialect.Outage}, errors.Is(err, mysql.ErrInvalidConn)
}

const errSignal = 1644

type codes = []uint16

const (
	freeSpace   = "free some space on the server, or raise the table's size limit"
	widenKey    = "the generated values have run out: widen the column, or restart its sequence"
	raiseLimit  = "even this row alone is over the server's limit for a transaction: raise that limit"
	mendTrigger = "look at the table's triggers, checks and generated columns"
)

// rules is read from the top, and an error that it lacks is Fatal. The details are the
// SQLSTATE in brackets and the message. They tell apart the numbers that MySQL, MariaDB,
// TiDB and ProxySQL each use in a sense of their own.
var rules = []dialect.Rule[uint16]{
	// The record is at fault.
	{Class: dialect.Rejected, Codes: codes{errOtherRow}, Cause: dialect.ErrOtherRow},
	{Class: dialect.Rejected, Codes: codes{
		errSignal, 1369, 3819, // refused by a trigger; by a view's check; by MySQL's CHECK
		1048, 3673, 1364, 1423, // NULL, or no value, where one is needed
		1022, 1062, 1169, 1586, 1859, // a duplicate key
		1216, 1217, 1451, 1452, 1761, 1762, // a foreign key
		1264, 1265, 1406, // out of range; cut short; too long
		1292, 1366, 1367, 1411, 1525, // not a value of the type
		1365, 1441, 1690, 3020, 6527, // no result in an expression: division by zero, overflow, logarithm
		1916, 1917, 1918, 1919, 1958, // MariaDB cannot convert it, or read it as dynamic columns or base64
		1300, 1977, 3854, 3988, // not in the character set
		3069, 3140, 3141, 3150, 3151, 3157, 3158, 8129, // JSON that is invalid, too large or too deep
		3155, 3156, 3853, 3966, 3967, // JSON without the value that an expression takes from it
		3751, 3752, 3903, 3904, 3905, 3906, 3907, 3908, // it does not fit a functional or multi-valued index
		1416, 3037, 3055, 3516, 3070, 3071, 3072, 3073, // not a geometry of the type, or not GeoJSON
		3548, 3643, 3616, 3617, 3731, 3732, // a wrong SRID; a longitude or latitude out of range
		6136, 6137, 6138, // not a vector, or too long a one
		1118, 1153, 1162, 1301, 8025, // too large for a page, a packet, or an entry of TiDB
	}},
	{Class: dialect.Rejected, Codes: codes{4025}, If: "(23000)"},                            // MariaDB's CHECK
	{Class: dialect.Rejected, Codes: codes{4035, 4036, 4037, 4038, 4039, 4040}, If: "JSON"}, // invalid, to MariaDB
	{Class: dialect.Rejected, Codes: codes{4048, 4049, 4050, 4076}, If: "GeoJSON"},          // likewise
	{Class: dialect.Rejected, Codes: codes{1235}, If: "CAST-ing JSON"},                      // an object for a multi-valued index
	{Class: dialect.Rejected, Codes: codes{1105}, If: "mysql_send_long_data"},               // a value over max_allowed_packet
	// A mix of collations: with a parameter in it, text that the column's character set lacks.
	{Class: dialect.Rejected, Codes: codes{1267, 1270}, If: "COERCIBLE"},

	// The table cannot take a record that may be sound.
	{Class: dialect.Unready, Codes: codes{167, 1467, 8059}, Advice: widenKey},               // AUTO_INCREMENT; TiDB's AUTO_RANDOM
	{Class: dialect.Unready, Codes: codes{4084, 4135}, If: "has run out", Advice: widenKey}, // a sequence of MariaDB; of TiDB
	{Class: dialect.Unready, Codes: codes{1526, 1591, 1748}, Advice: "add a partition that takes this row"},
	{Class: dialect.Unready, Advice: mendTrigger, Codes: codes{
		1267, 1270, 1271, // any other mix of collations
		1172, 1329, 1339, 1643, // a trigger finds several rows, or none, or no CASE, or signals "not found"
		1436, 1456, 3699, // it nests too deep; a regular expression takes too long
	}},
	{Class: dialect.Unready, Codes: codes{
		1713, 3008, // too much to undo for one row; too deep a cascade
		1869, // an update meets a key that the same statement generates
	}},
	// Fewer rows may pass, but one row's size is hardly to blame.
	{Class: dialect.Unready, Advice: raiseLimit, Codes: codes{
		1197, 1534, 1705, // the binary log's cache
		1206, 1390, 3170, // locks; placeholders; the parser's memory
		3231,             // group replication's write set
		8001, 8004, 8175, // TiDB's memory, and its size of a transaction
	}},
	{Class: dialect.Unready, Codes: codes{4082}, If: "memory limit", Advice: raiseLimit},                // MySQL's, for a connection
	{Class: dialect.Unready, Codes: codes{1180}, If: "wsrep_max_ws_rows", Advice: raiseLimit},           // Galera
	{Class: dialect.Unready, Codes: codes{1105, 1180}, If: "Maximum writeset size", Advice: raiseLimit}, // Galera

	// Others are in the way.
	{Class: dialect.Conflict, Codes: codes{
		1213, 3058, // a deadlock, as Galera also calls a lost certification; one of named locks
		1020, 3101, // changed since the snapshot; lost in group replication
		8002, 8005, 8022, 8028, 9007, // TiDB rolled back for another write, or a change of the schema
	}},
	{Class: dialect.Busy, Codes: codes{
		1205, 1689, 3177, 3572, 8020, // a lock is not free
		1412, 1615, // the table changed under the statement
		1297, 1637, // an engine's passing fault; too many transactions
	}},

	// It took too long.
	{Class: dialect.TimedOut, Codes: codes{1969, 3024, 8229}},         // for MariaDB; MySQL; TiDB
	{Class: dialect.TimedOut, Codes: codes{9006}, If: "GC life time"}, // for TiDB's old versions of rows

	// The server is away, or takes no writes.
	{Class: dialect.Outage, Codes: codes{
		1040, 1203, 1226, // too many connections, or a user's quota
		1047, 1053, 1077, 1080, 3032, 3168, 6400, // not ready, as Galera without a quorum; stopping; offline
		1042, 1152, 1154, 1155, 1156, 1157, 1158, 1159, 1160, 1161, 1184, // the network
		1317, 1927, 3169, // killed
		1036, 1290, 1792, 1836, 1874, 3989, // read-only, as during a failover
		5, 1037, 1041, 1135, 3015, 3950, 3985, // out of memory or threads
		3781, 3782, 3783, 3796, 3797, 3798, // group replication elects a primary, or this member has left
		1243, 2002, 2003, 2006, 2013, // a proxy has lost its server, or the statement prepared there
		9001, 9002, 9004, // ProxySQL reaches no server, or TiDB no store
		8027, 8120, 8252, 9008, 9010, // TiDB is cut off, throttled or between leaders
	}},
	{Class: dialect.Outage, Codes: codes{4031}, If: "inactivity"},                       // MySQL's wait_timeout
	{Class: dialect.Outage, Codes: codes{4081}, If: "memory limit"},                     // MySQL's, for all connections
	{Class: dialect.Outage, Codes: codes{4094}, If: "group_replication_set_as_primary"}, // a switchover
	{Class: dialect.Outage, Codes: codes{9003}, If: "TiKV"},                             // is busy
	{Class: dialect.Outage, Codes: codes{9005}, If: "Region"},                           // of TiKV, is unavailable
	// Vitess has no numbers for its failovers.
	{Class: dialect.Outage, Codes: codes{1105}, If: "primary is not serving"},
	{Class: dialect.Outage, Codes: codes{1105}, If: "keyspace is being resharded"},
	{Class: dialect.Outage, Codes: codes{1105}, If: "no healthy tablet available"},
	{Class: dialect.Outage, Codes: codes{1105}, If: "found no available tablet"},
	{Class: dialect.Outage, Codes: codes{1105}, If: "operation not allowed in state"},
	// A disk, a table, the undo log or an index file is full.
	{Class: dialect.Outage, Codes: codes{1021, 1114, 1878, 3019, 3675}, Advice: freeSpace},
	{Class: dialect.Outage, Codes: codes{3, 1004, 1026, 1030}, If: "No space left", Advice: freeSpace},
	{Class: dialect.Outage, Codes: codes{4139}, If: "is full", Advice: freeSpace},
	// Not Busy, as giving up the connection frees our own share of the prepared statements.
	{Class: dialect.Outage, Codes: codes{1461}, Advice: "raise max_prepared_stmt_count, or find the client that leaks statements"},
	// An engine or a replication plugin failed the commit, which leaves its outcome open.
	{Class: dialect.Outage, Codes: codes{1180, 3100},
		Advice: "the server's log says why: it may have left its cluster, or the batch may be over the cluster's size limit"},

	// Fatal like the rest, but the message does not say what to do.
	{Class: dialect.Fatal, Codes: codes{3098}, Advice: "group replication needs an InnoDB table with a primary key"},
	{Class: dialect.Fatal, Codes: codes{9006}, If: "locked to hostgroup", Advice: "let ProxySQL send all of this user's statements to the writer"},
}
